"""Does between visits what would disturb one: a self-test, a reload, a change of pack, an update."""

import functools
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from voxkiosk.board import device_name
from voxkiosk.config import Config, load_config
from voxkiosk.config.sent import with_sent
from voxkiosk.daemon.command_log import CommandLog
from voxkiosk.daemon.engines import Models
from voxkiosk.daemon.preflight import check_start
from voxkiosk.daemon.restart import Handover
from voxkiosk.daemon.self_test import try_clips
from voxkiosk.daemon.sent_settings import (
    BROKER,
    CHANNEL,
    MICROPHONE,
    SUSPECTS,
    changed_parts,
    digest_of,
    passed_over,
)
from voxkiosk.errors import ConfigError, PackError, VoxkioskError, cause_of
from voxkiosk.hardware.microphone import Microphone
from voxkiosk.lessons.library import Library, Revision
from voxkiosk.mqtt.connection import Broker, BrokerError
from voxkiosk.mqtt.messages import Command, Reply
from voxkiosk.mqtt.trial import try_out
from voxkiosk.settings_file import read_text
from voxkiosk.updates import software
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.format import SETTINGS
from voxkiosk.updates.installed import InstalledUpdates, Selection
from voxkiosk.updates.model_files import check_files
from voxkiosk.updates.receiver import Candidate, Receiver
from voxkiosk.updates.trial import TrialMonitor

log = logging.getLogger(__name__)

WORKING_WITHIN_S = 60  # for the broker and the microphone, after their settings have changed
UPGRADE_RETRY_S = 60
OFFERS_WITHIN_S = 2  # a kiosk subscribes to its commands first, and then to its updates


@dataclass(frozen=True)
class _Job:
    command: Command
    new_config: str | None = None


@dataclass(frozen=True)
class _Next:
    """What the kiosk would run with an update."""

    config: Config
    selection: Selection
    in_menu: bool


class Maintenance:
    """`accept` runs on the uplink's thread, `_try_out` on the receiver's, and all else on the main one."""

    def __init__(
        self,
        path: Path,
        config: Config,
        active: ActiveContent,
        installed: InstalledUpdates,
        trial_monitor: TrialMonitor,
        handover: Handover,
    ) -> None:
        self.installed = installed
        self.commands = CommandLog(config.state_dir, handover.command)
        self.replies: list[Reply] = []
        """For the daemon to send."""
        self.successor: Handover | None = None
        """Set when the daemon is to restart."""
        self.upgrading = False
        """Set when the daemon is to stop, so that systemd starts a new release."""
        self._upgrade_fault: str | None = None
        self._upgrade_at = 0.0
        takes_updates = config.updates.keys and not installed.damage
        self.receiver = Receiver(config, installed, active.models, self._try_out) if takes_updates else None
        self.digest = digest_of(config, installed.state.selection.sent)
        self._path, self._config, self._active, self._trial_monitor = path, config, active, trial_monitor
        self._handover = handover
        self._job: _Job | None = None
        self._left_choice: tuple[Command, float] | None = None
        """A choice of pack that was made while the kiosk was offline, and when it arrived."""
        self._microphone: Microphone | None = None
        self._began = time.monotonic()
        self._lessons_revision = active.lessons_revision
        self._busy = threading.Lock()

    @property
    def faults(self) -> list[str]:
        causes = [self.installed.damage, *self._handover.set_aside.values(), *self._config.faults]
        causes += [f"the sent menu lacks the pack {name!r}" for name in self._active.absent]
        if (left := self._left_choice) and left[0].pack not in self._active.library:
            causes.append(f"the chosen pack {left[0].pack!r} has not arrived")
        if version := software.failed():
            causes.append(f"voxkiosk {version} failed on this kiosk, so the release before it is back")
        causes.append(self._upgrade_fault)
        return [f"updates: {cause}" for cause in causes if cause] + self.installed.state.faults

    def started(self, microphone: Microphone | None) -> None:
        """Answers the command that this start was for."""
        self._microphone, self._began = microphone, time.monotonic()
        handover = self._handover
        if command := handover.command:
            failure = handover.failure
            if command.pack and not failure:
                try:
                    self.installed.choose(command.pack)
                except (VoxkioskError, OSError) as error:
                    failure = f"the choice holds only until the next restart: {error}"
            self._answer(command, not failure, failure or f"running the pack {self._active.first!r}")
        in_force = handover.new_config or handover.config
        self._handover = handover.but(config=in_force, command=None, new_config=None, failure=None)

    def accept(self, command: Command) -> Reply:
        """Checks what it can while visits go on, and raises `VoxkioskError` to refuse."""
        if command.pack:
            self._left_choice = (command, time.monotonic()) if command.serial else None
        if command.serial:
            return Reply(id=command.id, ok=True, message="accepted: it is done after any updates", done=False)
        if not self._busy.acquire(blocking=False):
            raise VoxkioskError("another command or an update is under way; send it again later")
        try:
            job = self._prepared(command)
        except Exception as error:  # whatever is in a file, it must not end the uplink's thread
            self._busy.release()
            raise VoxkioskError(cause_of(error)) from error
        reply = self.commands.note(
            command, True, "accepted: it is done when no visit is under way", done=False
        )
        self._job = job
        return reply

    def attend(self, models: Models, takes: int, faults: Callable[[], list[str]]) -> None:
        """For when nobody is at the kiosk."""
        self._trial_monitor.review(takes)
        if self._trial_monitor.untested:
            self._judge_trial()
        elif (job := self._job) and job.command.command == "self-test":
            try:
                found, passed = [try_clips(models)], True
            except VoxkioskError as error:
                found, passed = [str(error)], False
            self._answer(job.command, passed and not faults(), "; ".join([*faults(), *found]))
            self._job = None
            self._busy.release()
        elif job:
            self.successor = self._handover.but(command=job.command, new_config=job.new_config)
        elif self.receiver and (candidate := self.receiver.ready) and self._busy.acquire(blocking=False):
            try:
                self._switch(candidate)
            except (VoxkioskError, OSError) as error:
                self.receiver.put_off(candidate, error)
                self._busy.release()
        elif (choice := self._due_choice()) and self._busy.acquire(blocking=False):
            self._choose(choice)
        elif (revision := Library(self._config.state_dir).revision()) != self._lessons_revision:
            self._take_in_lessons(revision)
        elif time.monotonic() >= self._upgrade_at and (version := software.waiting()):
            self._upgrade(version)

    def _working(self) -> set[str]:
        parts = {
            BROKER: self.receiver and self.receiver.has_connected,
            MICROPHONE: self._microphone and self._microphone.state in ("ok", "silent"),
            CHANNEL: self._microphone and self._microphone.state == "ok",
        }
        return {part for part, works in parts.items() if works}

    def _judge_trial(self) -> None:
        """Undoes settings that have cut the kiosk off from its broker or its microphone."""
        self._trial_monitor.tested(
            working := self._working(), passed_over(self._config, self.installed.state)
        )
        if (trial := self._trial_monitor.untested) and time.monotonic() - self._began > WORKING_WITHIN_S:
            lost = " and the ".join(sorted(set(trial.must_work) - working))
            self.successor = self.after_failure(
                f"with it, the {lost} did not work within {WORKING_WITHIN_S} s"
            )

    def _due_choice(self) -> Command | None:
        """It waits for the updates that the kiosk has missed: one may bring the pack, or choose another."""
        if not (left := self._left_choice) or left[0].pack not in self._active.library:
            return None
        if self.receiver and not (self.receiver.caught_up and time.monotonic() - left[1] > OFFERS_WITHIN_S):
            return None
        return left[0]

    def _choose(self, command: Command) -> None:
        self._left_choice = None
        try:
            if (command.serial or 0) < self.installed.state.selection.choice_serial:
                raise VoxkioskError("a later update has chosen the pack")
            self._job = self._prepared(command)
        except (VoxkioskError, OSError) as error:
            self._answer(command, False, str(error))
            self._busy.release()

    def _take_in_lessons(self, revision: Revision) -> None:
        if not self._busy.acquire(blocking=False):
            return
        self._lessons_revision = revision
        try:
            check_start(self._config, self._next_active(self._config), models=False)
        except (VoxkioskError, OSError) as error:
            log.warning("the lessons have changed, but the kiosk could not start again: %s", error)
            self._busy.release()
        else:
            log.info("the lessons have changed: restarting")
            self.successor = self._handover

    def _upgrade(self, version: str) -> None:
        """A new process reads the configuration file, in which an edit may have left a slip."""
        if not self._busy.acquire(blocking=False):
            return
        try:
            own = Config.load(self._path)  # a start sets aside whatever was sent and no longer loads
            check_start(own, ActiveContent.configured(own), models=False)
        except (VoxkioskError, OSError) as error:
            self._upgrade_fault = f"voxkiosk {version} waits, as the kiosk could not start again: {error}"
            self._upgrade_at = time.monotonic() + UPGRADE_RETRY_S
            log.warning("%s", self._upgrade_fault)
            self._busy.release()
        else:
            log.info("stopping, so that systemd starts voxkiosk %s", version)
            self.upgrading = True

    def after_failure(self, cause: str) -> Handover:
        return self._handover.but(failure=cause)

    def _next(self, candidate: Candidate) -> _Next:
        own = self._config.own
        after = functools.partial(
            self.installed.state.selection_with, candidate.offer.id, candidate.update, own
        )
        config = with_sent(own, after(in_menu=True).sent)
        sent_menu = self._active.with_menu_of(config).sent_others
        in_menu = candidate.update.pack in (self._active.others if sent_menu is None else sent_menu)
        return _Next(config, after(in_menu=in_menu), in_menu)

    def _try_out(self, candidate: Candidate) -> None:
        """Holds back settings and credentials with which the kiosk could not start, or not log in."""
        update = candidate.update
        if update.settings is None and not update.credentials:
            return
        new = self._next(candidate)
        active = ActiveContent.configured(new.config).updated(self.installed, selection=new.selection)
        if faults := [fault for fault in new.config.faults if fault not in self._config.faults]:
            raise ConfigError(faults[0])
        if absent := [name for name in active.absent if name not in self._active.absent]:
            raise PackError(f"this kiosk has no pack {absent[0]!r}; it has {', '.join(active.library)}")
        check_start(new.config, active, models=False)
        if new.config.mqtt and BROKER in changed_parts(self._config, new.config):
            try:
                try_out(Broker(new.config.mqtt, new.config), device_name(new.config.device), "update")
            except BrokerError as error:
                raise BrokerError(f"it is kept until the broker takes the kiosk with it: {error}") from error

    def _switch(self, candidate: Candidate) -> None:
        update, own = candidate.update, self._config.own
        # The update may be what mends a damaged set or pack, so only the kiosk's own files must be sound.
        configured = ActiveContent.configured(own)
        check_start(own, configured, models=False)
        self.installed.follow(configured.basis)  # or an edit from before the update would overrule it
        parts, new = self.installed.state.newer_parts(update), self._next(candidate)
        if SETTINGS in parts:
            parts += SUSPECTS
        # A new login has just worked, in `_try_out`.
        must_work = changed_parts(self._config, new.config) & {BROKER, *self._working()}
        self._trial_monitor.stop()
        self.installed.switch(
            candidate.report,
            update,
            in_menu=new.in_menu,
            own=own,
            must_work=sorted(must_work),
        )
        log.info("switching to update %s", candidate.offer.id)
        set_aside = {part: cause for part, cause in self._handover.set_aside.items() if part not in parts}
        self.successor = self._handover.but(set_aside=set_aside)

    def _prepared(self, command: Command) -> _Job:
        if command.command == "reload":
            text = read_text(self._path, ConfigError)
            self._check(load_config(self._path, text))
            return _Job(command, text)
        if command.pack is None:
            check_files(self._active.models, [])
        elif command.pack in self._active.library:
            check_start(self._config, self._next_active(self._config, command.pack))
        else:
            raise PackError(
                f"this kiosk has no pack {command.pack!r}; it has {', '.join(self._active.library)}"
            )
        return _Job(command)

    def _check(self, new: Config) -> None:
        old = self._config
        if new.state_dir != old.state_dir:
            raise ConfigError("state_dir has changed, which needs a restart on the kiosk itself")
        if not new.mqtt:
            raise ConfigError("[mqtt] is gone, which needs a restart on the kiosk itself")
        check_start(new, self._next_active(new))
        # A mistake here would put the kiosk out of reach.
        if (new.mqtt, new.device) != (old.mqtt, old.device):
            try_out(Broker(new.mqtt, new), device_name(new.device), "reload")

    def _next_active(self, config: Config, choice: str | None = None) -> ActiveContent:
        return ActiveContent.configured(config).updated(self.installed, self._handover.set_aside, choice)

    def _answer(self, command: Command, ok: bool, message: str) -> None:
        log.info("%s: %s", command.command, message)
        self.replies.append(self.commands.note(command, ok, message))
