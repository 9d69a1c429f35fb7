"""Keeps on disk what a short command would otherwise work out again from the models at each start.

It never holds anything that was said or typed as an answer. A cache that is damaged, missing or read-only
costs only time.
"""

import contextlib
import hashlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference import runtime

MAX_BYTES, MAX_ENTRIES = 48 << 20, 500
_ROW_WORDS, _CHUNK_BYTES = 512, 256 << 10  # a chunk stays in the processor's cache while it is summed
_DIGEST_BYTES = 32
_SUFFIX = ".voxkiosk-cache"  # no other file in the folder is ever removed
_PROCESSOR_FIELDS = ("model name", "flags", "Features", "CPU part")

Arrays = Sequence[NDArray[Any]]


class Cache:
    """This one keeps nothing."""

    def value(self, key: object, make: Callable[[], bytes]) -> bytes:
        """What `make` returns. `repr(key)` must name all the data on which that depends."""
        return make()

    def arrays(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        """As `value`."""
        return make()

    def check(self, key: object, run: Callable[[], object], file: Path | None = None) -> None:
        """Runs a check that raises a fault, unless it has passed for this key and this state of the file."""
        run()


class DiskCache(Cache):
    """A file for each key. Another release, numpy, TFLite runtime or processor shares none of them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        package, library = Path(__file__).parent.parent, runtime.Interpreter.__init__.__code__.co_filename
        installed = [*sorted(_file_states(str(package))), _state(os.stat(library)), np.__version__]
        self._system = hashlib.sha256(repr([installed, _processor()]).encode()).digest()

    def value(self, key: object, make: Callable[[], bytes]) -> bytes:
        name = hashlib.sha256(self._system + ascii(key).encode()).hexdigest() + _SUFFIX
        with contextlib.suppress(OSError), open(self._folder / name, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if status.st_uid == os.geteuid() and status.st_size <= MAX_BYTES:
                digest, content = file.read(_DIGEST_BYTES), file.readall()
                if digest == checksum(io.BytesIO(content), name):
                    return content
        content = make()
        with contextlib.suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            # No draft is needed: the checksum shows that a file is half written.
            (self._folder / name).unlink(missing_ok=True)
            with open(self._folder / name, "xb") as new:
                new.writelines([checksum(io.BytesIO(content), name), content])
            self._remove_oldest()
        return content

    def arrays(self, key: object, make: Callable[[], Arrays]) -> Arrays:
        def saved() -> bytes:
            stream = io.BytesIO()
            for array in make():
                np.save(stream, array, allow_pickle=False)
            return stream.getvalue()

        stream, arrays = io.BytesIO(content := self.value(key, saved)), []
        while stream.tell() < len(content):
            arrays.append(np.load(stream, allow_pickle=False))
        return arrays

    def check(self, key: object, run: Callable[[], object], file: Path | None = None) -> None:
        def passed() -> bytes:
            run()
            return b""

        if file is None:
            self.value(key, passed)
        elif not file.is_file():
            run()
        else:  # It is still read to its end, since a failing card changes bytes and no time stamp.
            with file.open("rb", buffering=0) as stream:
                state = _state(os.fstat(stream.fileno())), checksum(stream)
            self.value((key, state), passed)

    def _remove_oldest(self) -> None:
        entries = [entry for entry in os.scandir(self._folder) if entry.name.endswith(_SUFFIX)]
        size = 0
        for count, entry in enumerate(sorted(entries, key=lambda entry: -entry.stat().st_mtime_ns), 1):
            if (size := size + entry.stat().st_size) > MAX_BYTES or count > MAX_ENTRIES:
                os.unlink(entry)


def user_cache() -> Cache:
    """In the folder `$VOXKIOSK_CACHE`, or none if that is empty. By default it is `~/.cache/voxkiosk`."""
    usual = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "voxkiosk")
    folder = os.environ.get("VOXKIOSK_CACHE", usual if os.path.isabs(usual) else "")
    return DiskCache(Path(folder)) if folder else Cache()


def checksum(stream: io.BytesIO | io.FileIO, salt: str = "") -> bytes:
    """Shows accidental damage, at several times the speed of SHA-256. It is no proof against a forger.

    The bytes are taken as a table of 64-bit words, and only the sums of its rows and columns are hashed.
    """
    digest, chunk = hashlib.sha256(salt.encode()), np.empty(_CHUNK_BYTES, np.uint8)
    while size := stream.readinto(chunk.data):
        whole = size - size % (8 * _ROW_WORDS)
        words = chunk[:whole].view(np.uint64).reshape(-1, _ROW_WORDS)
        for part in (words.sum(axis=1), words.sum(axis=0), chunk[whole:size]):
            digest.update(part.data)
    return digest.digest()


def _state(status: os.stat_result) -> tuple[int, ...]:
    """Any write changes `st_ctime_ns`, even one that puts the old `st_mtime_ns` back."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_states(folder: str) -> Iterator[tuple[int, ...]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".so")):
            yield _state(entry.stat())
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _file_states(entry.path)


def _processor() -> list[str]:
    """It decides which kernels TFLite runs, and a card can be moved to another board."""
    with contextlib.suppress(OSError), open("/proc/cpuinfo") as file:
        first = file.read(4096).partition("\n\n")[0]
        return [line for line in first.splitlines() if line.startswith(_PROCESSOR_FIELDS)]
    return []
