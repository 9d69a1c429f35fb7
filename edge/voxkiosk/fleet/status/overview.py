"""`fleet status` as a table, and as JSON."""

import collections
import hashlib
import json
from datetime import datetime

from voxkiosk.fleet.status.attention import Triaged
from voxkiosk.terminal import plain

HEADER = (
    "DEVICE",
    "SITE",
    "STATE",
    "LAST RESULT",
    "BACKLOG",
    "MICROPHONE",
    "TEMP",
    "PACK",
    "VERSION",
    "MODELS",
    "SETTINGS",
)
MAX_CELL_CHARS = 64
NAMED_SETTINGS = 2


def as_json(entry: Triaged) -> str:
    device = entry.device
    status, health = device.status, device.health
    summary = {
        "device": device.name,
        "state": device.state,
        "attention": entry.reasons,
        "differing_settings": entry.differing,
        "seq": status and status.seq,
        "site": device.site,
        "groups": device.groups,
    }
    fields = {"last_result", "backlog", "microphone", "temperature_c", "pack", "versions"}
    known = health.model_dump(mode="json", include=fields) if health else dict.fromkeys(sorted(fields))
    return json.dumps(summary | known | device.as_sent())


def table(triaged: list[Triaged], now: datetime) -> list[str]:
    rows = [(*HEADER, "ATTENTION"), *((*_cells(v, now), plain("; ".join(v.reasons))) for v in triaged)]
    widths = [max(len(row[column]) for row in rows) for column in range(len(HEADER))]
    return ["  ".join(map(str.ljust, row, [*widths, 0])).rstrip() for row in rows]


def summary(triaged: list[Triaged]) -> str:
    states = collections.Counter(entry.device.state for entry in triaged)
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    troubled = sum(bool(entry.reasons) for entry in triaged)
    differing = sum(bool(entry.differing) for entry in triaged)
    line = f"Devices: {len(triaged)} ({counts}). In need of attention: {troubled}."
    return (
        line + f" With other settings than most: {differing}." * bool(differing) if triaged else "No devices."
    )


def _cells(entry: Triaged, now: datetime) -> list[str]:
    device = entry.device
    cells = [device.name, device.site or "-", device.state, _last_result(entry, now)]
    if health := device.health:
        models = sorted(item for item in health.versions.items() if item[0] != "voxkiosk")
        cells += [
            str(health.backlog),
            health.microphone,
            "-" if health.temperature_c is None else f"{health.temperature_c:.0f} C",
            health.pack,
            health.versions.get("voxkiosk", "-"),
            hashlib.sha256(repr(models).encode()).hexdigest()[:6] if models else "-",
            _settings(entry, health.settings.digest) if health.settings else "-",
        ]
    return [plain(cell)[:MAX_CELL_CHARS] for cell in cells] + ["-"] * (len(HEADER) - len(cells))


def _settings(entry: Triaged, digest: str) -> str:
    named, more = entry.differing[:NAMED_SETTINGS], len(entry.differing) - NAMED_SETTINGS
    return f"{digest} ({', '.join(named)}{f' +{more}' * (more > 0)})" if named else digest


def _last_result(entry: Triaged, now: datetime) -> str:
    status, health = entry.device.status, entry.device.health
    # A will has the number from when the kiosk connected.
    parts = [f"#{status.seq}{'+' * (status.state == 'lost')}"] if status and status.seq else []
    if health and health.last_result and health.clock_synced:
        parts.append(_ago((now - health.last_result).total_seconds()))
    return " ".join(parts) or "-"


def _ago(seconds: float) -> str:
    size, unit = next((u for u in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= u[0]), (1, "s"))
    return f"{max(0, int(seconds // size))} {unit} ago"
