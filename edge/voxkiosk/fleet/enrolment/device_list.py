"""The CSV of devices, sites and groups that an operator enrols."""

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from voxkiosk.config import Config
from voxkiosk.config.fields import table_of
from voxkiosk.errors import ConfigError
from voxkiosk.packs import built_in_packs
from voxkiosk.settings_file import first_fault
from voxkiosk.tables import Row, read_rows

COLUMNS = ("device", "site", "groups", "group", "pack", "proxy", "software", "microphone", "screen")
HARDWARE = ("microphone", "screen", "panel")
"""The tables in which a column, such as `screen.rotate`, can give a device a setting of its own."""
_YES_NO = {"yes": True, "true": True, "no": False, "false": False, "none": False}


@dataclass(frozen=True)
class Listed:
    row: Row
    device: str
    site: str
    groups: tuple[str, ...]
    pack: str
    proxy: str | None
    """Empty for a direct connection, and None for the fleet's."""
    software: str
    """Its group in the apt repository, or empty for the fleet's."""
    hardware: dict[str, dict[str, Any] | None]
    """Its own settings, by table. None takes the template's table away."""


def read_device_list(path: Path) -> list[Listed]:
    listed: dict[str, Listed] = {}
    for row in read_rows(path, ("device", "site")):
        entry = _listed(row)
        # Ids that differ only in letter case would share a folder on Windows and macOS.
        if earlier := listed.get(entry.device.lower()):
            raise row.fault(f"{entry.device} is also on line {earlier.row.line}")
        listed[entry.device.lower()] = entry
    return list(listed.values())


def ignored_columns(listed: list[Listed]) -> list[str]:
    return sorted(
        {name for entry in listed for name in entry.row.cells if name and not _is_hardware(name)}
        - set(COLUMNS)
    )


def named_pack(text: str) -> str:
    """A path, or a built-in pack. A kiosk with a mistyped one does not start, so cannot be told another."""
    if not text or {".", "/"} & set(text):
        return text
    if (name := text.lower()) not in (built_in := built_in_packs()):
        raise ConfigError(f"there is no built-in pack {name!r}: give {', '.join(built_in)} or a file's path")
    return name


def named_proxy(text: str | None) -> str | None:
    """`none` asks for a direct connection."""
    return "" if text and text.lower() == "none" else text or None


def _is_hardware(column: str) -> bool:
    table, _, key = column.partition(".")
    return table in HARDWARE and bool(key)


def _hardware(row: Row) -> dict[str, dict[str, Any] | None]:
    """`microphone` is short for `microphone.name`, and `screen` says whether the device has one."""
    cells = {"microphone.name": row["microphone"]} | {c: text for c, text in row.cells.items() if text}
    tables: dict[str, dict[str, Any]] = {}
    for column, text in cells.items():
        if text and _is_hardware(column):
            table, _, key = column.partition(".")
            tables.setdefault(table, {})[key] = _typed(table, key, text)
    if not row["screen"]:
        return {**tables}
    if (has_screen := _YES_NO.get(row["screen"].lower())) is None:
        raise ConfigError(f"screen: write yes or no, not {row['screen']!r}")
    return {**tables, "screen": tables.get("screen", {}) if has_screen else None}


def _typed(table: str, key: str, text: str) -> Any:
    """A cell as kiosk.toml would have it. An unknown key is left for the configuration to name."""
    shape = table_of(Config.model_fields[table])
    field = shape.model_fields.get(key) if shape else None
    if not field or field.annotation in (str, str | None):
        return text
    if isinstance(field.default, tuple):
        return _names(text)
    with suppress(tomllib.TOMLDecodeError):
        return _YES_NO[text.lower()] if text.lower() in _YES_NO else tomllib.loads(f"value = {text}")["value"]
    return text


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split(r"[,;|\n]", text)))))


def _listed(row: Row) -> Listed:
    if blank := [column for column in ("device", "site") if not row[column]]:
        raise row.fault(f"no {blank[0]} is given")
    if row["device"].lower() == "device" and row["site"].lower() == "site":
        raise row.fault("the header is repeated")
    if not re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9_.-]*)?", row["software"]):
        raise row.fault(f"software: {row['software']!r} is not the name of one group in the apt repository")
    groups = _names(f"{row['groups']},{row['group']}")
    try:
        entry = Listed(
            row,
            row["device"],
            " ".join(row["site"].split()),
            groups,
            named_pack(row["pack"]),
            named_proxy(row["proxy"]),
            row["software"],
            _hardware(row),
        )
        Config(pack="any", device=entry.device, site=entry.site, groups=groups)
    except ConfigError as error:
        raise row.fault(str(error)) from error
    except ValidationError as error:
        match error.errors()[0]["loc"]:
            case ("groups", int(place)):
                cause = (
                    f"the group {groups[place]!r}: use letters, digits, '-', '_' and '.', and commas between"
                )
            case _:
                cause = first_fault(error)
        raise row.fault(cause) from error
    return entry
