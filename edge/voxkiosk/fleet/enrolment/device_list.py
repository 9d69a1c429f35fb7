"""The CSV of devices, sites and groups that an operator enrols."""

import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from voxkiosk.config import Config
from voxkiosk.errors import ConfigError
from voxkiosk.packs import built_in_packs
from voxkiosk.settings_file import first_fault
from voxkiosk.tables import Row, read_rows

COLUMNS = ("device", "site", "groups", "group", "pack", "proxy")


@dataclass(frozen=True)
class Listed:
    row: Row
    device: str
    site: str
    groups: tuple[str, ...]
    pack: str
    proxy: str | None
    """Empty for a direct connection, and None for the fleet's."""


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
    return sorted({name for entry in listed for name in entry.row.cells if name} - set(COLUMNS))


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


def _listed(row: Row) -> Listed:
    if blank := [column for column in ("device", "site") if not row[column]]:
        raise row.fault(f"no {blank[0]} is given")
    if row["device"].lower() == "device" and row["site"].lower() == "site":
        raise row.fault("the header is repeated")
    names = (name.strip() for name in re.split(r"[,;|\n]", f"{row['groups']},{row['group']}"))
    groups = tuple(dict.fromkeys(filter(None, names)))
    try:
        entry = Listed(
            row,
            row["device"],
            " ".join(row["site"].split()),
            groups,
            named_pack(row["pack"]),
            named_proxy(row["proxy"]),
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
