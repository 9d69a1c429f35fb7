"""Returns unused memory to the system."""

import ctypes
import mmap
from pathlib import Path

_M_MMAP_THRESHOLD = -3  # mallopt(3)
_libc = ctypes.CDLL(None)


def map_large_blocks() -> None:
    """Has large arrays go back to the system when they are freed. glibc would keep them on the heap.

    A threshold of 512 kB makes an answer a sixth quicker, but the peak of memory then reaches 200 MB.
    """
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_MMAP_THRESHOLD, 128 << 10)


def release_memory(*folders: Path) -> None:
    """Gives back the free part of the heap, and the pages of files mapped read-only from the folders.

    Such a page is read again if it is needed.
    """
    within = tuple(f"{folder.resolve()}/" for folder in folders)
    for mapping in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        addresses, permissions, *_, name = mapping.split(maxsplit=5)
        if name.startswith(within) and permissions.startswith("r--"):
            start, end = (int(address, 16) for address in addresses.split("-"))
            _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
    if hasattr(_libc, "malloc_trim"):  # glibc only
        _libc.malloc_trim(0)
