"""The models to run: a folder's own, and the installed release's for the rest."""

import logging
import threading
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import voxkiosk_models
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from voxkiosk.errors import ModelError
from voxkiosk.inference.cache import Cache
from voxkiosk.inference.input_versions import unsupported
from voxkiosk.inference.manifest import Entry, check_file, is_user_model, read_manifest
from voxkiosk.inference.rows import Rows
from voxkiosk.inference.runtime import RUNTIME, Graph
from voxkiosk.settings_file import first_fault

log = logging.getLogger(__name__)
Settings = TypeVar("Settings", bound=BaseModel)


def shipped_folder() -> Path:
    return Path(voxkiosk_models.__file__).parent


class ModelSet:
    """Each model is checked and loaded once, when it is first used. Hold `lock` to run one.

    Give one set to a grader and a tagger, and they share its encoder.
    """

    def __init__(self, folder: Path | str | None = None, cache: Cache | None = None) -> None:
        self.cache = cache or Cache()
        self.folder = shipped_folder() if folder is None else Path(folder)
        self._stock_folder = shipped_folder()
        stock = read_manifest(self._stock_folder)
        self._stock, self.own = stock.models, {} if folder is None else _own_models(self.folder, stock.models)
        self.manifest = stock.model_copy(update={"models": self._stock | self.own})
        self._graphs: dict[str, Graph] = {}
        self.lock = threading.RLock()

    @classmethod
    def of(cls, models: Self | Path | str | None) -> Self:
        return cls(models) if isinstance(models, Path | str | None) else models

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.models

    @property
    def versions(self) -> dict[str, str]:
        """Of the models that run, wherever they come from."""
        return {name: entry.version for name, entry in self.manifest.models.items()}

    def version(self, base: str) -> str:
        """Of a model, or of one of a model's files: what `built_on` holds."""
        name, is_file, _ = base.partition(".")
        return self.entry(name).files.get(base, "")[:12] if is_file else self.entry(name).version

    def folder_of(self, name: str) -> Path:
        return self.folder if name in self.own else self._stock_folder

    def entry(self, name: str) -> Entry:
        """Once it is known that the model can be given what it was trained on."""
        if name not in self:
            raise ModelError(f"the model set in {self.folder} has no {name} model")
        entry, model = self.manifest.models[name], f"the {name} model in {self.folder_of(name)}"
        if other := unsupported(entry.inputs):
            raise ModelError(
                f"{model} was trained on version {entry.inputs[other[0]]} of the input {other[0]}, "
                "which this release does not compute"
            )
        for base, version in entry.built_on.items():
            if self.version(base) != version and (name in self.own or not self._is_rebuilt(base)):
                raise ModelError(f"{model} was trained on another {base} model")
        return entry

    def _is_rebuilt(self, name: str) -> bool:
        """Whether `voxkiosk-convert build` remade a stock model. Its outputs then mean the same."""
        return name in self.own and name in self._stock and self.own[name].source == self._stock[name].source

    def settings(self, name: str, kind: type[Settings], key: str | None = None) -> Settings:
        """A model's settings, or those under one key, as the type that its reader needs."""
        settings = self.entry(name).settings
        try:
            return kind.model_validate(settings.get(key) if key else settings)
        except ValidationError as error:
            raise ModelError(
                f"the {name} model in {self.folder_of(name)} cannot be used: {first_fault(error)}"
            ) from error

    def file(self, name: str, suffix: str) -> Path:
        """The file `<name>.<suffix>`, once its hash has been checked."""
        path = self.folder_of(name) / f"{name}.{suffix}"
        sha256 = self.entry(name).files.get(path.name)
        self.cache.check(("hash", sha256), lambda: check_file(path, sha256), path)
        return path

    def table(self, name: str, table: str) -> NDArray[Any]:
        """One of a model's arrays."""
        return np.asarray(np.load(self.file(name, f"{table}.npy"), allow_pickle=False))

    def rows(self, name: str, table: str, common: int) -> Rows:
        """A matrix that is too large to keep in memory."""
        return Rows(self.file(name, f"{table}.npy"), common)

    def make_room(self, seconds: float) -> None:
        """Called before that much audio is analysed, so that `LowMemoryModelSet` can free memory first."""

    def _threads(self, name: str) -> int:
        return 1

    def graph(self, name: str) -> Graph:
        if name not in self._graphs:
            path, entry = self.file(name, "tflite"), self.entry(name)

            def check() -> None:
                if not entry.reference.matches(graph):
                    raise ModelError(f"{path} does not give its reference output under {RUNTIME}")

            try:
                graph = Graph(path, self._threads(name))
                self.cache.check((entry.version, entry.reference), check)
            except (ValueError, RuntimeError, KeyError) as error:
                raise ModelError(f"{RUNTIME} cannot run {path}: {' '.join(str(error).split())}") from error
            self._graphs[name] = graph
        return self._graphs[name]


def _own_models(folder: Path, stock: dict[str, Entry]) -> dict[str, Entry]:
    """Leaves out copies of any release's stock models, and rebuilt ones that this release cannot run."""
    own = read_manifest(folder).own_models
    outdated = [
        name
        for name, entry in own.items()
        if not is_user_model(name)
        and (unsupported(entry.inputs) or not entry.files.keys() >= stock.get(name, entry).files.keys())
    ]
    if outdated:
        log.warning(
            "%s: %s were built for another release, so this release's own are used",
            folder,
            ", ".join(outdated),
        )
    return {name: entry for name, entry in own.items() if name not in outdated}
