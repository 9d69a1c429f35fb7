"""What a kiosk says of its own state."""

import contextlib
import os
from datetime import UTC, datetime

from voxkiosk.daemon.components import Components
from voxkiosk.hardware import host
from voxkiosk.mqtt.messages import Health
from voxkiosk.storage.outbox import damaged_files
from voxkiosk.storage.state_dir import LOW_DISK_MB
from voxkiosk.storage.store import Store, StoreError
from voxkiosk.updates.keys import fingerprint


def condition(components: Components) -> object:
    """Cheap to take. Health is sent anew whenever it differs."""
    return (
        faults(components),
        components.microphone and components.microphone.state,
        components.panel and components.panel.connected,
        components.screen and components.screen.attached,
        components.outbox.replacements,
        components.maintenance and components.maintenance.installed.state.reports,
    )


def faults(components: Components) -> list[str]:
    """Of the running components."""
    found = [worker.fault for worker in components.workers]
    found += [components.writer.fault, components.writer.recordings_fault]
    found += [components.microphone.speaker_fault] if components.microphone else []
    return [fault for fault in found if fault]


def health(components: Components, uptime_s: float) -> Health:
    config, counters, microphone = components.config, components.conductor.counters, components.microphone
    backlog, free_mb, found = (
        components.outbox.numbers().backlog,
        host.disk_free_mb(config.state_dir),
        faults(components),
    )
    found += [f"store: a damaged database is kept as {path.name}" for path in damaged_files(config.state_dir)]
    found += [f"disk: only {free_mb} MB are free"] if free_mb < LOW_DISK_MB else []
    found += components.maintenance.faults if components.maintenance else []
    latencies = sorted(counters.latencies_ms)
    return Health(
        device=components.device,
        time=datetime.now(UTC),
        clock_synced=host.clock_synced(),
        uptime_s=round(uptime_s),
        microphone=microphone.state if microphone else "ok",
        panel="none" if not components.panel else "ok" if components.panel.connected else "unavailable",
        screen="none" if not components.screen else "attached" if components.screen.attached else "detached",
        site=config.site,
        groups=config.groups,
        store="failing" if components.writer.fault else "ok",
        faults=found,
        backlog=backlog + len(components.conductor.unstored),
        last_result=_last_result(components),
        erased_visits=_erased_visits(components),
        takes=counters.takes,
        refused_takes=counters.refused,
        nomatch_takes=counters.nomatch,
        noise_floor_db=None if counters.noise_floor_db is None else round(counters.noise_floor_db, 1),
        latency_ms=round(latencies[int(0.95 * len(latencies))]) if latencies else None,
        memory_mb=host.memory_mb(os.getpid(), microphone.pid if microphone else None),
        disk_free_mb=free_mb,
        temperature_c=host.temperature_c(),
        pack=components.conductor.pack.name,
        packs=tuple(sorted(components.active.library)),
        site_key=components.key.fingerprint,
        versions=components.models.versions,
        update_keys=tuple(map(fingerprint, config.updates.keys)),
        settings=components.maintenance.digest if components.maintenance else None,
        updates=components.maintenance.installed.state.shown_reports if components.maintenance else (),
    )


def _erased_visits(components: Components) -> int | None:
    with contextlib.suppress(StoreError):
        return components.outbox.use(Store.extent)[1]
    return None


def _last_result(components: Components) -> datetime | None:
    with contextlib.suppress(StoreError):
        if row := components.outbox.use(Store.last):
            return row.record.time
    return None
