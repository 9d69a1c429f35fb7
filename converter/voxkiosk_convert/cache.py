"""Keeps the results of a build's slow steps, so that a build which was interrupted can go on."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from voxkiosk.durable import replacing
from voxkiosk.inference.modelset import ModelSet

T = TypeVar("T")


def cached(folder: Path, name: str, make: Callable[[], T]) -> T:
    """What `make` gives, made once for each name. The cache knows nothing of changes to code or data."""
    path = folder / f"{name}.pickle"
    if path.exists():
        with path.open("rb") as stream:
            kept: T = pickle.load(stream)
        return kept
    made = make()
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        pickle.dump(made, stream)
    return made


def versions(models: ModelSet, *names: str) -> str:
    """For the name of a result that these models made, so that it is made again when one of them changes."""
    return "-".join(map(models.version, names))
