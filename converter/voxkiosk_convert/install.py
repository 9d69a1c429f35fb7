"""Converts a module, checks it against its float original, and only then puts it in a model set."""

import fcntl
import io
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from voxkiosk.durable import replacing
from voxkiosk.errors import ModelError
from voxkiosk.inference import input_versions
from voxkiosk.inference.manifest import FILE_NAME, Entry, Manifest, Probe, Reference, file_hash, read_manifest
from voxkiosk.inference.modelset import ModelSet, shipped_folder
from voxkiosk.inference.runtime import Graph
from voxkiosk_convert.tflite import to_tflite

Inputs = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Candidate:
    """A trained module, and all that goes into a set with it."""

    name: str
    module: torch.nn.Module
    """`forward` takes float tensors by name and returns a dict of them."""
    example: Inputs
    """A small, typical input to trace with."""
    checks: Sequence[Inputs]
    """Real inputs on which the converted model must follow the module."""
    source: str
    licence: str
    free: Collection[int] = ()
    """See `to_tflite`, as for `min_int8_weights`."""
    min_int8_weights: int | None = 1024
    max_drift: float = 0.1
    built_on: Collection[str] = ()
    """The models, or single files such as `text.steps.npy`, whose output it was trained on."""
    inputs: Collection[str] = ()
    """The hand-written inputs that it was trained on: keys of `input_versions.INPUTS`."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Read on the device with `ModelSet.table`."""
    extras: Mapping[str, bytes] = field(default_factory=dict)
    """Other files by suffix, read on the device with `ModelSet.file`."""


def start_set(folder: Path, base: Path | None = None) -> None:
    """Starts a set with `base`'s own models, if any, unless the folder holds a set already."""
    if not (folder / FILE_NAME).exists():
        models = ModelSet(base)
        folder.mkdir(parents=True, exist_ok=True)
        for name, entry in models.own.items():
            for file in entry.files:
                shutil.copyfile(models.file(name, file.removeprefix(f"{name}.")), folder / file)
        _write_manifest(Manifest(models=models.own), folder)


def drift(module: torch.nn.Module, graph: Graph, checks: Iterable[Inputs]) -> float:
    """The relative error of the graph's worst output over all the checks."""
    errors: dict[str, NDArray[np.float64]] = {}
    for inputs in checks:
        with torch.no_grad():
            wanted = module(**{name: torch.from_numpy(np.array(value)) for name, value in inputs.items()})
        for name, got in graph(**inputs).items():
            want = wanted[name].numpy()
            errors[name] = errors.get(name, 0) + np.array([np.sum((got - want) ** 2), np.sum(want**2)])
    return float(np.max([np.sqrt(error / (size + 1e-12)) for error, size in errors.values()]))


def install(candidate: Candidate, folder: Path) -> Entry:
    """Adds or replaces one model of the set in the folder. A model that drifted leaves the set untouched."""
    name, module = candidate.name, candidate.module.eval()
    content = to_tflite(
        module, candidate.example, free=candidate.free, min_int8_weights=candidate.min_int8_weights
    )
    graph = Graph(content)
    drifted = drift(module, graph, candidate.checks)
    if not drifted <= candidate.max_drift:
        raise ModelError(
            f"the converted {name} model is refused: it drifts from its float original by {drifted:.1%}, "
            f"and the limit is {candidate.max_drift:.1%}"
        )
    files = {"tflite": content, **candidate.extras}
    for table, values in candidate.tables.items():
        np.save(buffer := io.BytesIO(), values, allow_pickle=False)
        files[f"{table}.npy"] = buffer.getvalue()
    return put(
        name,
        files,
        candidate.example,
        folder,
        candidate.built_on,
        inputs=input_versions.current(candidate.inputs),
        source=candidate.source,
        licence=candidate.licence,
        quantization="float32" if candidate.min_int8_weights is None else "dynamic int8",
        drift=round(drifted, 4),
        settings=dict(candidate.settings),
    )


def put(
    name: str,
    files: Mapping[str, bytes],
    example: Inputs,
    folder: Path,
    built_on: Iterable[str],
    **fields: Any,
) -> Entry:
    """Writes a checked model's files, given by suffix, and its entry. `fields` are the rest of an `Entry`."""
    reference = _reference(Graph(files["tflite"]), example)
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two trainings may end at once
        start_set(folder)
        manifest, models = read_manifest(folder), ModelSet(folder)
        entry = Entry(
            built_on={base: models.version(base) for base in built_on},
            files={f"{name}.{end}": _replace(folder / f"{name}.{end}", data) for end, data in files.items()},
            reference=reference,
            **fields,
        )
        stock = {other: version for other, version in manifest.stock.items() if other != name}
        if folder.samefile(shipped_folder()):
            stock[name] = entry.version
        _write_manifest(Manifest(stock=stock, models={**manifest.models, name: entry}), folder)
    finally:
        os.close(lock)
    return entry


def add_settings(name: str, folder: Path, **settings: Any) -> None:
    """For what is measured after a model is installed. Its version stays the same."""
    manifest = read_manifest(folder)
    manifest.models[name].settings.update(settings)
    _write_manifest(manifest, folder)


def _write_manifest(manifest: Manifest, folder: Path) -> None:
    text = manifest.model_dump_json(indent=1)
    one_line_lists = re.sub(r"\[[-+.,\de\s]+\]", lambda numbers: "".join(numbers[0].split()), text)
    _replace(folder / FILE_NAME, f"{one_line_lists}\n".encode())


def _reference(graph: Graph, example: Inputs) -> Reference:
    probes = {
        name: Probe(shape=v.shape, mean=round(float(v.mean()), 3), deviation=round(float(v.std()), 3))
        for name, v in example.items()
    }
    outputs = Reference(inputs=probes).outputs_of(graph)
    return Reference(inputs=probes, outputs={k: [float(f"{x:.4g}") for x in v] for k, v in outputs.items()})


def _replace(path: Path, data: bytes) -> str:
    """Swaps the file in whole, since a running program may have the old one mapped. Returns its hash."""
    with replacing(path) as file:
        file.write(data)
    return file_hash(path)
