"""Which packs and models a kiosk runs: its configuration's, but for what an operator has sent or chosen."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from voxkiosk.config import Config
from voxkiosk.inference.manifest import file_hash
from voxkiosk.inference.modelset import shipped_folder
from voxkiosk.lessons.library import Library, Revision
from voxkiosk.packs import Pack, built_in_packs, load_pack
from voxkiosk.updates.format import MODELS, PACK, PACK_FILE
from voxkiosk.updates.installed import Basis, InstalledUpdates, Selection


@dataclass(frozen=True)
class ActiveContent:
    models: Path
    first: str
    """The name of the pack that runs when nobody picks one."""
    others: tuple[str, ...]
    """What the screen's menu offers besides."""
    library: dict[str, str]
    """Every pack that can be chosen, by name, as `load_pack` takes it."""
    basis: Basis
    own_names: tuple[str, ...] = ()
    """Of the configuration's packs, which no added lesson can replace."""
    lessons_revision: Revision = ()
    """Of the lessons that staff have added, when they were read."""
    sent_first: str | None = None
    sent_others: tuple[str, ...] | None = None
    """The names that sent settings give as `pack` and as `screen.packs`."""

    @classmethod
    def configured(cls, config: Config) -> Self:
        in_force, config = config, config.own
        sources = [config.pack, *(config.screen.packs if config.screen else ())]
        names = [load_pack(source).name for source in sources]
        own = dict(reversed(list(zip(names, sources, strict=True))))
        files = {
            name: Path(source).resolve() for name, source in own.items() if source not in built_in_packs()
        }
        basis = Basis(
            pack=str(files.get(names[0], config.pack)),
            models=str(config.models.resolve()) if config.models else None,
            pack_files={name: file_hash(path) for name, path in files.items()},
        )
        lessons = Library(config.state_dir)
        revision, (sound, _) = lessons.revision(), lessons.lessons()
        added = {name: source for name, source in lessons.sources().items() if name in sound.keys() - own}
        library = {name: name for name in built_in_packs()} | own | added
        models = config.models or shipped_folder()
        content = cls(models, names[0], (*names[1:], *added), library, basis, tuple(names), revision)
        return content.with_menu_of(in_force)

    def with_menu_of(self, config: Config) -> Self:
        return replace(
            self,
            sent_first=config.pack if "pack" in config.origins else None,
            sent_others=config.screen.packs if config.screen and "screen.packs" in config.origins else None,
        )

    def updated(
        self,
        installed: InstalledUpdates,
        without: Collection[str] = (),
        choice: str | None = None,
        selection: Selection | None = None,
    ) -> Self:
        """With the installed updates, less those in `without`. The last two stand in for the stored ones."""
        selection = (selection or installed.state.selection).on(self.basis)
        models = selection.models and MODELS not in without and installed.place(selection.models, MODELS)
        selection = Selection() if PACK in without else selection
        sent = {name: str(installed.place(id, PACK) / PACK_FILE) for name, id in selection.packs.items()}
        library = self.library | sent
        names = choice, selection.choice, self.sent_first, self.first
        first = next(name for name in names if name and name in library)
        lessons = [name for name in self.others if name not in self.own_names]
        listed = (
            self.others if self.sent_others is None else tuple(dict.fromkeys([*self.sent_others, *lessons]))
        )
        others = tuple(name for name in listed if name in library and (name != first or first == self.first))
        return replace(self, models=models or self.models, first=first, others=others, library=library)

    @property
    def absent(self) -> list[str]:
        """Packs that sent settings name, and that this kiosk lacks."""
        return [
            name for name in (self.sent_first, *(self.sent_others or ())) if name and name not in self.library
        ]

    def menu(self) -> list[Pack]:
        return [load_pack(self.library[name]) for name in (self.first, *self.others)]
