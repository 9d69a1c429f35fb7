"""Short hashes of a configuration, by which an operator compares kiosks. No credential enters them."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voxkiosk.config.fields import PerDevice, values_of
from voxkiosk.config.kiosk import SETTING_MARKS, Config
from voxkiosk.settings_file import MAX_BYTES


def hashes(config: Config, *, per_device: bool = False) -> dict[str, str]:
    """By dotted key. Defaults are left out, so that a release which adds a setting changes no digest."""
    values = dict(values_of(config))
    if config.updates.keys:
        values["updates.keys"] = sorted(config.updates.keys)
    return {
        key: digest(_portable(value))
        for key, value in sorted(values.items())
        if (PerDevice in SETTING_MARKS.get(key, ())) == per_device
    }


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:8]


def differing(one: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    return sorted({key for key, _ in one.items() ^ other.items()})


def _portable(value: Any) -> Any:
    """A file counts by its content: the same one lies in other places when it was enrolled and when sent."""
    if isinstance(value, tuple | list):
        return list(map(_portable, value))
    if isinstance(value, Path) or (isinstance(value, str) and value.startswith("/")):
        with contextlib.suppress(OSError, ValueError):
            if Path(value).is_file():
                with open(value, "rb") as file:
                    return hashlib.sha256(file.read(MAX_BYTES)).hexdigest()
    return value
