"""What a kiosk has been sent, and which of it is in use.

Each update has a folder that is never changed once it is complete. One small file, replaced whole,
says which folders count: every switch, and every way back, is that one step.
"""

import contextlib
import logging
import shutil
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from voxkiosk.config import Config
from voxkiosk.config.sent import UPDATES_FOLDER, Layer, Sent, Stored, own_authority, state_file, update_folder
from voxkiosk.durable import replacing, sync
from voxkiosk.mqtt.messages import UpdateReport
from voxkiosk.settings_file import first_fault
from voxkiosk.updates.credentials import opened
from voxkiosk.updates.format import KEYS, MODELS, PACK, SETTINGS, Update, pack_slot, settings_slot
from voxkiosk.updates.keys import UpdateError

log = logging.getLogger(__name__)

FOLDER_NAME = UPDATES_FOLDER
KEPT_TRIALS = 3
KEPT_REPORTS = 32
SHOWN_REPORTS = 8
SETTLED = ("installed", "failed", "outdated")
"""States in which an update is never looked at again."""


class Basis(Stored):
    """What the kiosk's own configuration says."""

    pack: str
    models: str | None
    pack_files: dict[str, str]
    """The hash of each of its pack files, by the pack's name."""


class Selection(Stored):
    """What overrides the configuration. `models` and the values of `packs` are ids of updates."""

    models: str | None = None
    packs: dict[str, str] = {}
    choice: str | None = None
    """The name of the pack to run."""
    choice_serial: int = 0
    basis: Basis | None = None
    sent: Sent = Sent()

    @property
    def folders(self) -> set[tuple[str, str]]:
        return {
            *((id, PACK) for id in self.packs.values()),
            *([(self.models, MODELS)] if self.models else []),
            *((layer.id, SETTINGS) for layer in self.sent.layers),
        }

    @property
    def ids(self) -> set[str]:
        return {id for id, _ in self.folders} | self.sent.ids

    def on(self, basis: Basis) -> Self:
        """Without what an edit on the kiosk has since overruled: the later act wins."""
        was = self.basis or basis
        edited = {name for name, digest in basis.pack_files.items() if was.pack_files.get(name) != digest}
        return self.but(
            models=self.models if was.models == basis.models else None,
            packs={name: id for name, id in self.packs.items() if name not in edited},
            choice=self.choice if was.pack == basis.pack else None,
            basis=basis,
        )


class Trial(Stored):
    """An update that is in use, with the way back."""

    report: UpdateReport
    pack: str | None
    before: Selection
    starts: int = 0
    passed: bool = False
    must_work: tuple[str, ...] = ()
    """The parts whose settings it changes, and that worked before, such as `broker`."""


class State(Stored):
    format: Literal[1, 2] = 1
    """2 once anything was `sent`: an earlier release would drop that, and keep its serials."""
    serials: dict[str, int] = {}
    """By slot, the highest that was ever tried. Going back does not lower it."""
    selection: Selection = Selection()
    trials: tuple[Trial, ...] = ()
    """The latest is last. If a crash is blamed on the wrong update, the next crash undoes the one before."""
    arriving: str | None = None
    reports: tuple[UpdateReport, ...] = ()
    """The latest is last."""

    @property
    def trial(self) -> Trial | None:
        return self.trials[-1] if self.trials else None

    def report_of(self, id: str) -> UpdateReport | None:
        return next((report for report in self.reports if report.id == id), None)

    def newer_slots(self, update: Update) -> list[str]:
        return [slot for slot in update.slots if update.serial > self.serials.get(slot, 0)]

    def newer_parts(self, update: Update) -> list[str]:
        slots = update.slots
        return sorted({slots[slot] for slot in self.newer_slots(update)})

    def selection_with(self, id: str, update: Update, own: Config | None, *, in_menu: bool) -> Selection:
        """Once the update is in use. A pack that is `in_menu` is replaced where it stands.

        Settings and credentials need `own`, the site's configuration, to note what they replace.
        """
        selection, slots, parts = self.selection, self.newer_slots(update), self.newer_parts(update)
        sent, chooses = selection.sent, update.serial > selection.choice_serial
        if MODELS in parts:
            selection = selection.but(models=id)
        if PACK in parts:
            selection = selection.but(packs=selection.packs | {update.pack or "": id})
            if chooses and not (update.standby or in_menu):
                selection = selection.but(choice=update.pack, choice_serial=update.serial)
        if SETTINGS in parts:
            targets = tuple(target for target in update.targets if settings_slot(target) in slots)
            authority = own_authority(own) if own else None
            layer = Layer(id=id, targets=targets, values=update.settings or {}, own_authority=authority)
            sent = sent.with_layer(layer)
            if chooses and "pack" in layer.values:
                selection = selection.but(choice=None, choice_serial=update.serial)
        if KEYS in parts and (keys := update.keys):
            sent = sent.but(
                added_keys=sent.added_keys | {(key, keys.signer) for key in keys.add},
                retired_keys=sent.retired_keys.union(keys.retire),
                key_updates=sent.key_updates | {id},
            )
        credentials = opened(id, update, own) if own and update.credentials else {}
        newer = {name: credential for name, credential in credentials.items() if name in parts}
        return selection.but(sent=sent.but(credentials=sent.credentials | newer))

    def reporting(self, report: UpdateReport) -> Self:
        reports = (*(earlier for earlier in self.reports if earlier.id != report.id), report)
        return self.but(reports=self._latest(reports, KEPT_REPORTS))

    @property
    def faults(self) -> list[str]:
        """A failure counts until a later update is installed."""
        tried = [report for report in self.reports if report.state in ("installed", "failed")][-1:]
        unsettled = [report for report in self.shown_reports if report.state in ("stalled", "refused")]
        return [report.sentence for report in (*tried, *unsettled) if report.state != "installed"]

    @property
    def shown_reports(self) -> tuple[UpdateReport, ...]:
        return self._latest(self.reports, SHOWN_REPORTS)

    def _latest(self, reports: tuple[UpdateReport, ...], count: int) -> tuple[UpdateReport, ...]:
        return (
            *(report for report in reports[:-count] if report.id in self.selection.ids),
            *reports[-count:],
        )


class InstalledUpdates:
    """Anyone may read it. Only the daemon, which holds the state folder's lock, changes it."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / FOLDER_NAME
        self.state = State()
        self.damage: str | None = None
        """Without the serials an old update could be replayed, so none is taken while this is set."""
        self._state_dir, self._path = state_dir, state_file(state_dir)
        self._lock = threading.RLock()
        try:
            self.state = State.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except (OSError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else first_fault(error)
            self.damage = f"{self._path} cannot be read ({cause}), so no update is used or taken"

    @classmethod
    def taken_over(cls, state_dir: Path) -> Self:
        """For the daemon: without the folders that a power cut left behind."""
        installed = cls(state_dir)
        with contextlib.suppress(OSError):
            sync(installed.folder)
            if not installed.damage:
                installed._tidy()
        return installed

    def place(self, id: str, part: str = "") -> Path:
        return update_folder(self._state_dir, id) / part

    def follow(self, basis: Basis) -> None:
        """Notes the configuration that the kiosk has started with."""
        with self._lock:
            overrides = self.state.selection.folders or self.state.selection.choice
            state = self.state.but(selection=self.state.selection.on(basis))
            if overrides:
                self._try_to_keep(state)
            self.state = state

    def choose(self, name: str) -> None:
        with self._lock:
            trials = tuple(trial.but(before=trial.before.but(choice=name)) for trial in self.state.trials)
            self._keep(self.state.but(selection=self.state.selection.but(choice=name), trials=trials))

    def restore(self, backed_up: State) -> None:
        """Takes a backup's state, but for any part of which this kiosk has since had a later update."""
        own, old = self.state, backed_up.selection
        later = {slot for slot, serial in own.serials.items() if serial > backed_up.serials.get(slot, 0)}
        packs = {name: id for name, id in own.selection.packs.items() if pack_slot(name) in later}
        chooser = (
            own.selection
            if own.selection.choice_serial > old.choice_serial or not (old.choice or old.choice_serial)
            else old
        )
        # With no basis, the configuration of a new card does not count as an edit that overrules them.
        selection = Selection(
            models=(own.selection.models if MODELS in later else None) or old.models,
            packs=old.packs | packs,
            choice=chooser.choice,
            choice_serial=chooser.choice_serial,
            sent=_joined(old.sent, own.selection.sent, later),
        )
        reports = {
            report.id: report for report in (*own.reports, *backed_up.reports) if report.state in SETTLED
        }
        serials = backed_up.serials | {slot: own.serials[slot] for slot in later}
        self.damage = None
        self._keep(State(serials=serials, selection=selection, reports=tuple(reports.values())))

    def tell(self, report: UpdateReport) -> None:
        with self._lock:
            if report != self.state.report_of(report.id):
                log.info("%s", report.sentence)
                self._try_to_keep(self.state.reporting(report))

    def forget_all_but(self, offered: Collection[str], withdrawn: Collection[str]) -> None:
        """Drops the reports of unfinished updates. Their files stay, for a broker that is only away."""
        with self._lock:
            state = self.state
            current = {*offered, *(trial.report.id for trial in state.trials)}
            reports = tuple(r for r in state.reports if r.state in SETTLED or r.id in current)
            gone = state.arriving in withdrawn and state.arriving not in offered
            self._try_to_keep(state.but(reports=reports, arriving=None if gone else state.arriving))

    def reserve(self, id: str) -> None:
        """Keeps this update's folder while it arrives, and gives up any other unfinished one."""
        with self._lock:
            self._keep(self.state.but(arriving=id))

    def switch(
        self,
        report: UpdateReport,
        update: Update,
        *,
        in_menu: bool,
        own: Config | None = None,
        must_work: Collection[str] = (),
    ) -> None:
        """Puts a complete update in use, on trial."""
        with self._lock:
            state = self.state
            if state.arriving != report.id:
                raise FileNotFoundError("its files have made way for another update's")
            selection = state.selection_with(report.id, update, own, in_menu=in_menu)
            serials = state.serials | dict.fromkeys(state.newer_slots(update), update.serial)
            trial = Trial(report=report, pack=update.pack, before=state.selection, must_work=tuple(must_work))
            trials = (*state.trials, trial)[-KEPT_TRIALS:]
            self._keep(state.but(serials=serials, selection=selection, trials=trials, arriving=None))

    def count_start(self, trial: Trial) -> None:
        with self._lock:
            self._keep(self.state.but(trials=(*self.state.trials[:-1], trial.but(starts=trial.starts + 1))))

    def approve(self, trial: Trial, note: str = "") -> None:
        self._conclude(
            trial.report.now("installed", note), trials=(*self.state.trials[:-1], trial.but(passed=True))
        )

    def go_back(self, trial: Trial, cause: str) -> None:
        self._conclude(
            trial.report.now("failed", cause), trials=self.state.trials[:-1], selection=trial.before
        )

    def end_trials(self) -> None:
        with self._lock:
            self._try_to_keep(self.state.but(trials=()))

    def _conclude(self, report: UpdateReport, **changes: Any) -> None:
        log.info("%s", report.sentence)
        with self._lock:
            self._try_to_keep(self.state.but(**changes).reporting(report))

    def _try_to_keep(self, state: State) -> None:
        """For a change that must hold in this run even on a full disk, and that the next run would redo."""
        try:
            self._keep(state)
        except (OSError, UpdateError) as error:
            log.warning("updates: %s", error)
            self.state = state

    def _keep(self, state: State) -> None:
        if state == self.state:
            return
        if self.damage:
            raise UpdateError(self.damage)
        state = state.but(format=1 if state.selection.sent == Sent() else 2)
        self.folder.mkdir(exist_ok=True)
        sync(self.folder.parent)
        with replacing(self._path) as file:
            file.write(state.model_dump_json().encode())
        self.state = state
        self._tidy()

    def _tidy(self) -> None:
        """Only once the state is on the disk: the earlier one may need what this one does not."""
        state = self.state
        needed = state.selection.folders.union(*(trial.before.folders for trial in state.trials))
        for folder in list(self.place("").glob("*")):
            if folder.name != state.arriving:
                for part in (MODELS, PACK, SETTINGS):
                    if (folder.name, part) not in needed:
                        shutil.rmtree(folder / part, ignore_errors=True)
                with contextlib.suppress(OSError):
                    folder.rmdir()


def _joined(sent: Sent, other: Sent, later: Collection[str]) -> Sent:
    """With the keys of both, and with the rest of `other` in the slots where that is `later`."""
    for layer in other.layers:
        sent = sent.with_layer(
            layer.but(targets=tuple(t for t in layer.targets if settings_slot(t) in later))
        )
    return sent.but(
        added_keys=sent.added_keys | other.added_keys,
        retired_keys=sent.retired_keys | other.retired_keys,
        key_updates=sent.key_updates | other.key_updates,
        credentials=sent.credentials
        | {name: each for name, each in other.credentials.items() if name in later},
    )
