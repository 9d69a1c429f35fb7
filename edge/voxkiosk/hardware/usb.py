"""Finds the USB sticks that are plugged in."""

import contextlib
import os
import re
from pathlib import Path

MOUNTS = Path("/proc/self/mountinfo")
_DEPTH = 2  # a desktop mounts a stick at /media/USER/NAME


def sticks(drives: Path) -> list[Path]:
    """The mount points at or just below `drives`, the latest first. A mere folder is on the kiosk's card."""
    drives = drives.resolve()
    points = dict.fromkeys(_unescaped(line.split()[4]) for line in MOUNTS.read_bytes().splitlines()[::-1])
    return [point for point in points if drives in (point, *point.parents[:_DEPTH])]


def writable_sticks(drives: Path) -> list[Path]:
    return [stick for stick in sticks(drives) if os.access(stick, os.W_OK)]


def writable_stick(drives: Path) -> Path | None:
    """The one that was plugged in last: a person's own, and not one that stays in for backups."""
    return next(iter(writable_sticks(drives)), None)


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    """At the folder's top. Hidden files are left out, such as the ._NAME that macOS puts beside each file."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")
    return sorted(filter(Path.is_file, named))


def files_on_sticks(drives: Path, *suffixes: str) -> list[Path]:
    found: list[Path] = []
    for stick in sticks(drives):
        with contextlib.suppress(OSError):  # it was pulled out, or is another user's
            found += files_in(stick, *suffixes)
    return found


def _unescaped(field: bytes) -> Path:
    """The kernel writes a space in a path as \\040."""
    return Path(os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field)))
