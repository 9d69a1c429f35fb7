"""Which devices need attention, and why."""

import collections
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from voxkiosk.config.digest import differing
from voxkiosk.fleet.roster import Device
from voxkiosk.mqtt.messages import TROUBLED, BoardStatus, Health
from voxkiosk.storage.pseudonyms import canonical

HOT_C = 80  # a Raspberry Pi slows itself from here
BACKLOG = 10  # a visit's results are in a healthy kiosk's backlog for a moment
SILENT_AFTER_S = 600


class Urgency(IntEnum):
    LOST = 0
    BROKEN = 1
    """It cannot serve people, or keep their results."""
    DEGRADED = 2
    STOPPED = 3
    NONE = 4


@dataclass(frozen=True)
class Triaged:
    device: Device
    urgency: Urgency
    reasons: tuple[str, ...]
    differing: tuple[str, ...] = ()
    """The settings in which it differs from the fleet's commonest configuration. That may be meant."""


def triage(devices: list[Device], now: datetime, health_s: float) -> list[Triaged]:
    """The most urgent first, then by name. `health_s` is how often the kiosks report."""
    keys = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    for device in devices:
        if device.health and device.site:
            keys[canonical(device.site)][device.health.site_key] += 1
    settings = [device.health.settings for device in devices if device.health and device.health.settings]
    counts = collections.Counter(each.digest for each in settings)
    usual = max(settings, key=lambda each: (counts[each.digest], each.digest), default=None)
    triaged = []
    for device in devices:
        found = _of_state(device, now, max(SILENT_AFTER_S, 3 * health_s))
        if health := device.health:
            found += _of_health(health)
            at_site = keys[canonical(device.site or "")]
            if len(at_site) > 1 and 2 * at_site[health.site_key] <= at_site.total():
                found.append((Urgency.DEGRADED, "its site key differs from others at its site"))
        found.sort(key=lambda finding: finding[0])
        own = health and health.settings
        other = differing(own.keys, usual.keys) if own and usual and own.digest != usual.digest else []
        urgency = found[0][0] if found else Urgency.NONE
        triaged.append(Triaged(device, urgency, tuple(reason for _, reason in found), tuple(other)))
    return sorted(triaged, key=lambda entry: (entry.urgency, entry.device.name))


def _of_state(device: Device, now: datetime, silent_after_s: float) -> list[tuple[Urgency, str]]:
    found = [(Urgency.DEGRADED, fault) for fault in device.unreadable]
    found += [
        (Urgency.DEGRADED, _clash(other)) for other in (device.status.other_boards if device.status else ())
    ]
    health = device.health
    if device.state == "lost":
        found.append((Urgency.LOST, "lost"))
    elif device.state == "stopped":
        found.append((Urgency.STOPPED, "stopped"))
    elif health and health.clock_synced and (now - health.time).total_seconds() > silent_after_s:
        # A broker that crashed publishes no will for the kiosks that do not come back.
        found.append((Urgency.LOST, f"silent since {health.time.isoformat(' ', 'minutes')}"))
    elif not (device.status_json or device.health_json):
        found.append((Urgency.LOST, "never connected"))
    elif not device.status_json:
        found.append((Urgency.DEGRADED, "it has sent no status"))
    return found


def _clash(other: BoardStatus) -> str:
    if other.state == "online":
        return f"two boards share this name: board {other.board} is online too"
    return f"two boards share this name, unless board {other.board} ({other.state}) was replaced"


def _of_health(health: Health) -> list[tuple[Urgency, str]]:
    checks = [
        (health.store == "failing", Urgency.BROKEN, "store failing"),
        (health.microphone in ("silent", "unavailable"), Urgency.BROKEN, f"microphone {health.microphone}"),
        (health.panel == "unavailable", Urgency.BROKEN, "panel unavailable"),
        (health.screen == "detached", Urgency.BROKEN, "no browser shows its screen"),
        (health.backlog >= BACKLOG, Urgency.DEGRADED, "results are waiting"),
        ((health.temperature_c or 0) >= HOT_C, Urgency.DEGRADED, "hot"),
        (not health.clock_synced, Urgency.DEGRADED, "clock not synchronised"),
        *((True, Urgency.DEGRADED, fault) for fault in health.faults),
        *((update.state in TROUBLED, Urgency.DEGRADED, update.sentence) for update in health.updates),
    ]
    return [(urgency, reason) for holds, urgency, reason in checks if holds]
