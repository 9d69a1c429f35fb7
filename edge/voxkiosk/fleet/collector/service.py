"""The collector: stores what comes. The leader also looks after gaps, retention and abandoned queues."""

import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from voxkiosk.fleet.collector import retention
from voxkiosk.fleet.collector.arrivals import Malformed, judge
from voxkiosk.fleet.collector.database import Database, StreamKey, open_configured
from voxkiosk.fleet.collector.engines import DatabaseError
from voxkiosk.fleet.collector.gaps import Gaps
from voxkiosk.fleet.collector.intake import CAUGHT_UP_BELOW, Intake
from voxkiosk.fleet.collector.leader_election import LeaderElection
from voxkiosk.fleet.collector.lost_erasures import LostErasures
from voxkiosk.fleet.collector.visits import visits_in_last_day
from voxkiosk.fleet.roster import sender
from voxkiosk.fleet.settings import FleetConfig
from voxkiosk.fleet.watch import RETRY_S, Watch
from voxkiosk.mqtt.connection import Broker, BrokerError, RefusedError
from voxkiosk.storage.archive import DAY_S, StillReadError
from voxkiosk.terminal import plain

log = logging.getLogger(__name__)

TICK_S = 1.0
WATCH_WITHIN_S = 30
DATABASE_ANSWERS_WITHIN_S = 120
LONGEST_ROUND_S = 600  # a fleet so busy that there is never a pause is still asked
COUNT_TIME_EVERY_S = 60
VISIT_COUNT_SHARE = 0.01  # of the leader's time, at most


@dataclass
class Counters:
    """For the metrics. The counts are since the start."""

    stored: int = 0
    repeated: int = 0
    set_aside: int = 0
    asked: int = 0
    expired: int = 0
    database_up: bool = False
    receiving: bool = False
    leading: bool = False
    missing: dict[StreamKey, int] = field(default_factory=dict)
    unrecoverable: dict[StreamKey, int] = field(default_factory=dict)
    visits: dict[str, int] | None = None
    """Of the last day, by device."""


class Collector:
    def __init__(self, fleet: FleetConfig) -> None:
        fleet.require_account("collector", "read results")
        self._fleet = fleet
        self._broker = Broker(fleet.mqtt, fleet)
        self.watch = Watch(fleet, commanding=True)
        self.counters = Counters()
        self._stopping = False
        self._fault: str | None = None

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        """Until `stop`. It outlasts any outage, but a wrong database or login at the start ends it."""
        opened = joined = False
        with self.watch:
            while not self._stopping:
                try:
                    with contextlib.closing(self._open()) as database:
                        opened = True
                        database.engine.expect_load()
                        election = LeaderElection(database.engine)
                        with contextlib.closing(Intake(self._broker, database, election.member)) as intake:
                            intake.join()
                            joined = True
                            self._collect(database, election, intake)
                except (DatabaseError, BrokerError) as error:
                    if not opened or (isinstance(error, RefusedError) and not joined):
                        raise
                    self.counters.database_up = not isinstance(error, DatabaseError)
                    self.counters.receiving = self.counters.leading = False
                    if str(error) != self._fault:
                        log.warning("%s; nothing is acknowledged until it works again", error)
                    self._fault = str(error)
                    time.sleep(RETRY_S)

    def _open(self) -> Database:
        return open_configured(self._fleet, create=not self._fault, timeout_s=DATABASE_ANSWERS_WITHIN_S)

    def _collect(self, database: Database, election: LeaderElection, intake: Intake) -> None:
        if not self._fault:
            log.info(
                "collecting from %s into %s, as collector %d",
                self._broker,
                database.engine.name,
                election.member,
            )
            for shortfall in intake.shortfalls:
                log.warning("%s %s", self._broker, shortfall)
        self.watch.names = {device for device, _ in database.streams()}
        self.watch.wake()
        tick_s = min(TICK_S, self._fleet.collector.ask_after_s)
        duties, tick_at = self._lead(database, election), 0.0
        while not self._stopping:
            caught_up = self._take(database, intake, tick_s) < CAUGHT_UP_BELOW
            self.counters.database_up = self.counters.receiving = True
            if self._fault:
                log.info("working again, as collector %d", election.member)
                self._fault = None
            if time.monotonic() >= tick_at:
                if caught_up:
                    election.note_caught_up()
                if election.lead():
                    next(duties)
                tick_at = time.monotonic() + tick_s

    def _take(self, database: Database, intake: Intake, wait_s: float) -> int:
        """Stores one batch, and gives its size."""
        if batch := intake.batch(wait_s):
            messages = [judge(sender(message.topic)[0], bytes(message.payload)) for message in batch]
            new = database.store(messages, time.time())
            intake.acknowledge(batch)
            malformed = [message for message in messages if isinstance(message, Malformed)]
            if malformed:  # a reason can quote the message, so it stays out of the log
                log.warning(
                    "set aside %d messages, the first from %s", len(malformed), plain(malformed[0].device)
                )
            self.counters.stored += new
            self.counters.set_aside += len(malformed)
            self.counters.repeated += len(batch) - len(malformed) - new
        return len(batch)

    def _lead(self, database: Database, election: LeaderElection) -> Iterator[None]:
        """The leader's duties, a short step at a time."""
        settings, counters = self._fleet.collector, self.counters
        gaps, round_at = Gaps(settings.ask_after_s), time.monotonic()
        erasures = LostErasures()
        keeping, began = self._keep_time(database), time.monotonic()
        visits_at = 0.0
        if taken := database.reconsider():
            log.info("stored %d results that an earlier release had set aside", taken)
        while True:
            if member := election.take_abandoned():
                self._empty(database, member)
                election.remove(member)
            now, roster = time.monotonic(), self.watch.roster
            due = now - round_at >= settings.ask_after_s and not self.watch.commands
            if roster and due and (election.all_caught_up() or now - round_at > LONGEST_ROUND_S):
                replies = [self.watch.replies.popleft() for _ in range(len(self.watch.replies))]
                commands = gaps.round(database, roster, replies, now)
                election.reset_caught_up()
                self.watch.commands.extend([*commands, *erasures.round(database, roster)])
                self.watch.wake()
                counters.asked += len(commands)
                counters.missing, counters.unrecoverable = gaps.missing, gaps.unrecoverable
                counters.leading, round_at = True, time.monotonic()
            if roster or now - began > WATCH_WITHIN_S:  # the kiosks' health confirms the time
                next(keeping)
            if (now := time.monotonic()) >= visits_at:
                counters.visits = visits_in_last_day(database.engine, time.time())
                visits_at = now + max(settings.ask_after_s, (time.monotonic() - now) / VISIT_COUNT_SHARE)
            yield

    def _keep_time(self, database: Database) -> Iterator[None]:
        """Advances the database's clock, expires results by it, and overwrites what was erased."""
        days = self._fleet.collector.retention_days
        counted_at, count_at, scrub_at, doubted = time.monotonic(), 0.0, 0.0, False
        expiring: Iterator[int] = iter(())
        while True:
            if (now := time.monotonic()) >= count_at:
                devices = self.watch.roster.devices() if self.watch.roster else []
                times = [d.health.time.timestamp() for d in devices if d.health and d.health.clock_synced]
                present = retention.advance_clock(database.engine, now - counted_at, time.time(), times)
                counted_at, count_at = now, now + COUNT_TIME_EVERY_S
                if days:
                    expiring = retention.expire_in_steps(database.engine, days * DAY_S, present)
                    ahead_days = (time.time() - (present or time.time())) / DAY_S
                    if ahead_days > 1 and not doubted:
                        log.warning(
                            "the clock is %.0f days ahead of the kiosks'; retention ignores it", ahead_days
                        )
                    doubted = ahead_days > 1
            if expired := next(expiring, 0):
                log.info("deleted %d results, older than %g days", expired, days)
                self.counters.expired += expired
            elif now >= scrub_at and database.needs_scrubbing():
                try:
                    database.scrub()
                except StillReadError:
                    log.warning("erased results stay in the files until another program stops reading them")
                    scrub_at = now + COUNT_TIME_EVERY_S
            yield

    def _empty(self, database: Database, member: int) -> None:
        """Ends the share of a collector that has gone, and stores what was queued for it."""
        log.info("taking over what was queued for collector %d", member)
        with contextlib.closing(Intake(self._broker, database, member)) as intake:
            intake.leave()
            while self._take(database, intake, TICK_S) and not self._stopping:
                pass
