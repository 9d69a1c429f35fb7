"""The daemon's model set: it uses two cores, and trades a little time for a low peak of memory."""

import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from voxkiosk.errors import ModelError
from voxkiosk.inference.cache import checksum
from voxkiosk.inference.memory import map_large_blocks, release_memory
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Graph

# Each graph's input size for a window of about 6 s. The grader's pieces and nearly all answers are shorter.
_USUAL_INPUT_SIZES = {"encoder": 420_000, "phones": 380_000, "reading_frames": 380_000, "decoder": 1_500_000}
_LONG_TAKE_S = 9
_TWO_THREADS = ("encoder", "decoder", "shortlist", "text")  # the others are too small to gain


class LowMemoryModelSet(ModelSet):
    """Keeps only the graphs of one job, and lets only one at a time keep the memory of a long window.

    A graph that was unloaded loads itself when it is next used.
    """

    def __init__(self, folder: Path | None) -> None:
        map_large_blocks()
        super().__init__(folder)
        self._files: dict[str, _HeldFile] = {}
        self._job: str | None = None
        self._used_by: defaultdict[str | None, set[str]] = defaultdict(set)

    def graph(self, name: str) -> Graph:
        loaded = super().graph(name)
        self._used_by[self._job].add(name)
        if name not in self._files:
            self._files[name] = _HeldFile(self.folder_of(name) / f"{name}.tflite")
            self._release()
        if name in _USUAL_INPUT_SIZES and (others := self._oversized(keep=name)):
            self._unload(others)
        return loaded

    def _threads(self, name: str) -> int:
        return min(2, len(os.sched_getaffinity(0))) if name in _TWO_THREADS else 1

    def begin(self, job: str | None) -> None:
        """Unloads the graphs that this job has never used. With no job, that is all of them."""
        with self.lock:
            self._job = job
            self._used_by[None].clear()
            self._unload(self._files.keys() - self._used_by[job])

    def get_ready(self) -> None:
        """Gives back the memory of the last analysis, and loads what the job's next one will need."""
        with self.lock:
            self._unload(self._oversized(keep=None))
            for name in self._used_by[self._job]:
                self._graphs[name].load()

    def make_room(self, seconds: float) -> None:
        if seconds > _LONG_TAKE_S:
            self._unload(n for n in _USUAL_INPUT_SIZES if n in self._files and self._graphs[n].most_values)

    def _unload(self, names: Iterable[str]) -> None:
        for name in names:
            self._graphs[name].unload(partial(self._reloading, name))
        self._release()

    @contextmanager
    def _reloading(self, name: str) -> Iterator[Path]:
        self._used_by[self._job].add(name)
        yield self._files[name].checked_path()
        self._release()

    def _release(self) -> None:
        """The files' pages can be dropped too, since loading a graph repacks its weights."""
        release_memory(self.folder, self._stock_folder)

    def _oversized(self, keep: str | None) -> list[str]:
        limits = (
            (name, most) for name, most in _USUAL_INPUT_SIZES.items() if name != keep and name in self._files
        )
        return [name for name, most in limits if self._graphs[name].most_values > most]


class _HeldFile:
    """Held open, so that an upgrade under a running daemon cannot swap in a file that was not checked."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._checksum = checksum(self._file)

    def checked_path(self) -> Path:
        self._file.seek(0)
        if checksum(self._file) != self._checksum:
            raise ModelError(f"{self._path} is damaged: it has changed since the kiosk started")
        return Path(f"/proc/self/fd/{self._file.fileno()}")
