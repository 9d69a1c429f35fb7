"""The collector's metrics for Prometheus. They say nothing about a person, or about what anyone said."""

import collections
import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector as Source

from voxkiosk.errors import ConfigError
from voxkiosk.fleet.collector.service import Collector
from voxkiosk.fleet.roster import Device
from voxkiosk.mqtt.messages import TROUBLED, Health
from voxkiosk.terminal import plain

DEFAULT_ADDRESS = "127.0.0.1:9478"
MAX_LABEL_CHARS = 100
LARGEST = 1e18  # a device can send an integer that no float holds

# A name that ends in _total is a counter.
_OF_HEALTH: dict[str, tuple[str, Callable[[Health], float | None]]] = {
    "backlog": ("Results that the broker has not acknowledged", lambda h: h.backlog),
    "takes_total": ("Takes since the kiosk started", lambda h: h.takes),
    "refused_takes_total": ("Voice takes that could not be graded", lambda h: h.refused_takes),
    "nomatch_takes_total": ("Answers that matched no label", lambda h: h.nomatch_takes),
    "noise_floor_dbfs": ("The noise floor of the last take", lambda h: h.noise_floor_db),
    "microphone_ok": ("0 if it is silent or unavailable", lambda h: h.microphone in ("ok", "starting")),
    "store_ok": ("0 if results cannot be stored", lambda h: h.store == "ok"),
    "faults": ("Faults that the kiosk reports", lambda h: len(h.faults)),
    "troubled_updates": ("Stalled, failed or refused", lambda h: sum(u.state in TROUBLED for u in h.updates)),
    "temperature_celsius": ("Of the processor", lambda h: h.temperature_c),
    "disk_free_bytes": ("Where results are stored", lambda h: h.disk_free_mb * 2**20),
    "memory_bytes": ("Of the daemon", lambda h: h.memory_mb * 2**20),
    "latency_seconds": ("Of answers, 95th percentile", lambda h: h.latency_ms and h.latency_ms / 1000),
    "health_timestamp_seconds": (
        "Absent on an unset clock",
        lambda h: h.time.timestamp() if h.clock_synced else None,
    ),
}
_OF_COLLECTOR = {
    "stored_total": "Results stored",
    "repeated_total": "Results that came again, and were dropped",
    "set_aside_total": "Malformed messages",
    "asked_total": "Requests to send results again",
    "expired_total": "Results deleted by retention",
    "database_up": "Whether the database works",
    "receiving": "Whether it is subscribed to results",
    "leading": "Whether this collector looks for what is missing",
}


class _Metrics(Source):
    def __init__(self, collector: Collector) -> None:
        self._collector = collector

    def collect(self) -> Iterator[Metric]:
        counters, roster = self._collector.counters, self._collector.watch.roster
        for name, meaning in _OF_COLLECTOR.items():
            yield _family(
                f"collector_{name}", meaning, (), {(): getattr(counters, name.removesuffix("_total"))}
            )
        yield _family("collector_watching", "Whether it hears status and health", (), {(): bool(roster)})
        expiry = self._collector.watch.certificate_expiry
        name = "collector_broker_certificate_expiry_timestamp_seconds"
        yield _family(name, "Absent without TLS", (), {(): expiry.timestamp() if expiry else None})
        devices = roster.devices() if roster else []
        yield from _of_devices(devices)
        if counters.leading and counters.visits is not None:
            visits = {_labels(device): counters.visits.get(device.name, 0) for device in devices}
            yield _family("device_visits_last_day", "Ended in the last 24 hours", ("device", "site"), visits)
        if counters.leading:
            gaps = [
                ("missing", "Known of, and still to be fetched"),
                ("unrecoverable", "Deleted, or malformed"),
            ]
            for name, meaning in gaps:
                counts = collections.Counter[str]()
                for (device, _), count in getattr(counters, name).items():
                    counts[device] += count
                values = {_labels(device): counts[device.name] for device in devices}
                yield _family(f"device_{name}_results", meaning, ("device", "site"), values)


def _of_devices(devices: list[Device]) -> Iterator[Metric]:
    states = collections.Counter((device.state,) for device in devices)
    counts = {(state,): states[state,] for state in ("online", "stopped", "lost", "unknown")}
    yield _family("devices", "Devices in each state", ("state",), counts)
    labelled = [(_labels(device), device) for device in devices]
    states_of = {(*labels, device.state): 1 for labels, device in labelled}
    yield _family("device_state", "1, for its present state", ("device", "site", "state"), states_of)
    # The health that a device left behind would hold its alerts for as long as it is away.
    live = [(labels, d.health) for labels, d in labelled if d.health and d.state not in ("lost", "stopped")]
    for name, (meaning, read) in _OF_HEALTH.items():
        yield _family(f"device_{name}", meaning, ("device", "site"), {k: read(health) for k, health in live})
    runs = {(*k, _label(h.pack), _label(h.versions.get("voxkiosk", ""))): 1 for k, h in live}
    yield _family("device_info", "1, with what it runs", ("device", "site", "pack", "version"), runs)


def _family(name: str, meaning: str, labels: tuple[str, ...], values: Mapping[Any, float | None]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"voxkiosk_{name}", meaning, labels=labels)
    for key, value in values.items():
        if value is not None:
            family.add_metric(key, float(max(-LARGEST, min(value, LARGEST))))
    return family


def _labels(device: Device) -> tuple[str, str]:
    return _label(device.name), _label(device.site or "")


def _label(text: str) -> str:
    return plain(text[:MAX_LABEL_CHARS])


@contextlib.contextmanager
def serving(collector: Collector, address: str) -> Iterator[None]:
    """`address` is HOST:PORT. With no host it is loopback."""
    host, _, port = address.rpartition(":")
    registry = CollectorRegistry()
    registry.register(_Metrics(collector))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(int(port), host.strip("[]") or "127.0.0.1", registry)
    except (ValueError, OverflowError) as error:
        raise ConfigError(f"metrics: {address!r} is not HOST:PORT, PORT or off") from error
    except OSError as error:
        raise ConfigError(
            f"metrics at {address}: {error.strerror}; give --metrics another, or off"
        ) from error
    with server:
        try:
            yield
        finally:
            server.shutdown()
