"""The daemon's main loop: it hands the components' events to the conductor on one thread."""

import contextlib
import logging
import math
import queue
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from voxkiosk.config import Config
from voxkiosk.daemon import health
from voxkiosk.daemon.components import Components
from voxkiosk.daemon.fault_log import FaultLog
from voxkiosk.daemon.maintenance import Maintenance
from voxkiosk.errors import VoxkioskError
from voxkiosk.hardware import systemd
from voxkiosk.hardware.replay import Replay
from voxkiosk.mqtt.messages import TROUBLED
from voxkiosk.records import Record
from voxkiosk.updates.active import ActiveContent
from voxkiosk.visit.events import Event
from voxkiosk.visit.views import Display

log = logging.getLogger(__name__)

TICK_S = 0.5
TIDY_EVERY_S = 3600
DRAIN_S = 10  # after a replay, how long a backlog may stand still before it is left for the next run


class Kiosk:
    """The caller holds the state folder's lock. Without `maintenance`, it never updates or restarts."""

    def __init__(
        self,
        config: Config,
        replay: Sequence[Path] = (),
        *,
        active: ActiveContent | None = None,
        maintenance: Maintenance | None = None,
        displays: Sequence[Display] = (),
        on_record: Callable[[Record], None] = lambda record: None,
        fault_log: FaultLog | None = None,
    ) -> None:
        self.stopping = False
        self._on_record, self._fault_log = on_record, fault_log
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._began = self._tidied_at = time.monotonic()
        self._watchdog_at = self._health_at = 0.0
        self._condition: object = None
        active = active or ActiveContent.configured(config)
        self.components = Components(
            config, active, replay, displays, maintenance, self.post, self._stored, fault_log
        )

    def post(self, event: Event | None) -> None:
        """For any thread. None only wakes the loop."""
        self._events.put(event)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self.stopping = True
        self.post(None)

    def run(self) -> None:
        """Until `stop`, the end of the replay, or the maintenance's call for a restart."""
        components = self.components
        with contextlib.ExitStack() as running:
            running.callback(components.outbox.close)
            components.writer.close_cut_off_visit()
            components.writer.tidy(0)
            for worker in components.workers:
                running.enter_context(worker)
            log.info("%s is running the pack %r", components.device, components.conductor.pack.name)
            systemd.ready()
            try:
                self._loop()
            finally:
                if (
                    self.stopping or not components.maintenance
                ):  # after this word, systemd would not let it restart
                    systemd.notify("STOPPING=1")
                components.conductor.close()
                components.writer.tidy(time.monotonic() - self._tidied_at)
            if isinstance(components.source, Replay):
                self._drain()
        if unstored := len(components.conductor.unstored):
            raise VoxkioskError(
                f"{unstored} results could not be stored and are lost; {components.writer.fault}"
            )

    def _loop(self) -> None:
        conductor, maintenance = self.components.conductor, self.components.maintenance
        replay = self.components.source if isinstance(self.components.source, Replay) else None
        conductor.handle()
        while not (self.stopping or (replay and replay.finished) or (maintenance and maintenance.successor)):
            event = replay.pull() if replay and self._events.empty() else None
            if event is None and not (replay and replay.finished):
                with contextlib.suppress(queue.Empty):
                    event = self._events.get(timeout=TICK_S)
            conductor.handle(event)
            self._do_housekeeping()
            if maintenance:
                self._attend(maintenance)

    def _attend(self, maintenance: Maintenance) -> None:
        components = self.components
        if (
            components.conductor.at_rest
            and (not components.screen or components.screen.at_rest)
            and self._events.empty()
        ):
            maintenance.attend(
                components.models, components.conductor.counters.takes, lambda: health.faults(components)
            )
            if maintenance.upgrading:
                self.stop()
        while components.uplink and maintenance.replies:
            components.uplink.send(maintenance.replies.pop(0))

    def _drain(self) -> None:
        uplink, backlog, moved_at = self.components.uplink, math.inf, time.monotonic()
        while uplink and not self.stopping and (left := self.components.outbox.numbers().backlog):
            if left < backlog:
                backlog, moved_at = left, time.monotonic()
            elif time.monotonic() - moved_at > DRAIN_S:
                raise VoxkioskError(
                    f"{left} results are stored, and will be sent by the next run; {uplink.fault}"
                )
            time.sleep(0.02)

    def _do_housekeeping(self) -> None:
        components, now = self.components, time.monotonic()
        if now >= self._watchdog_at:
            if stalled := [type(worker).__name__ for worker in components.workers if not worker.progressing]:
                raise RuntimeError(f"the {stalled[0]} thread has stopped making progress")
            systemd.notify("WATCHDOG=1")
            self._watchdog_at = now + (systemd.watchdog_interval_s() or TICK_S)
        components.models.rest(view.question if (view := components.conductor.view) else None)
        if now - self._tidied_at >= TIDY_EVERY_S:
            components.writer.tidy(now - self._tidied_at)
            self._tidied_at = now
        condition = health.condition(components)
        if condition != self._condition or now >= self._health_at:
            current = health.health(components, now - self._began)
            systemd.notify(f"STATUS={' '.join('; '.join(current.faults).split()) or 'Working'}")
            if components.uplink:
                components.uplink.tell(current)
            if self._fault_log:
                self._fault_log.observe(
                    [*current.faults, *(u.sentence for u in current.updates if u.state in TROUBLED)]
                )
            self._condition = condition
            self._health_at = now + (components.config.mqtt.health_s if components.config.mqtt else 60)

    def _stored(self, record: Record) -> None:
        if self.components.uplink:
            self.components.uplink.wake()
        try:
            self._on_record(record)
        except BrokenPipeError:
            self.stop()
        except OSError as error:  # were it to pass, the result would count as unstored, and be stored twice
            log.warning("result %d could not be printed: %s", record.seq, error.strerror)
