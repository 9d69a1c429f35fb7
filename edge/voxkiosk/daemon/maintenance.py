"""Does between visits what would disturb one: a self-test, a reload, a change of pack, an update."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from voxkiosk.config import Config, load_config
from voxkiosk.daemon.command_log import CommandLog
from voxkiosk.daemon.engines import Models
from voxkiosk.daemon.preflight import check_start
from voxkiosk.daemon.restart import Handover
from voxkiosk.daemon.self_test import try_clips
from voxkiosk.errors import ConfigError, PackError, VoxkioskError
from voxkiosk.hardware.host import device_id
from voxkiosk.lessons.library import Library, Revision
from voxkiosk.mqtt.connection import Broker
from voxkiosk.mqtt.messages import Command, Reply
from voxkiosk.mqtt.trial import try_out
from voxkiosk.settings_file import read_text
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.installed import InstalledUpdates
from voxkiosk.updates.model_files import check_files
from voxkiosk.updates.receiver import Candidate, Receiver
from voxkiosk.updates.trial import TrialMonitor

log = logging.getLogger(__name__)


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, VoxkioskError) else f"{type(error).__name__}: {error}"[:300]


@dataclass(frozen=True)
class _Job:
    command: Command
    new_config: str | None = None


class Maintenance:
    """`accept` runs on the uplink's thread, and all else on the main one."""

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
        takes_updates = config.updates.keys and not installed.damage
        self.receiver = Receiver(config, installed, active.models) if takes_updates else None
        self._path, self._config, self._active, self._trial_monitor = path, config, active, trial_monitor
        self._handover = handover
        self._job: _Job | None = None
        self._lessons_revision = active.lessons_revision
        self._busy = threading.Lock()

    @property
    def faults(self) -> list[str]:
        causes = [self.installed.damage, *self._handover.set_aside.values()]
        return [f"updates: {cause}" for cause in causes if cause] + self.installed.state.faults

    def started(self) -> None:
        """Answers the command that this start was for."""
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
        if (job := self._job) and job.command.command == "self-test":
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
        elif (revision := Library(self._config.state_dir).revision()) != self._lessons_revision:
            self._take_in_lessons(revision)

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

    def after_failure(self, cause: str) -> Handover:
        return self._handover.but(failure=cause)

    def _switch(self, candidate: Candidate) -> None:
        update = candidate.update
        # The update may be what mends a damaged set or pack, so only the kiosk's own files must be sound.
        configured = ActiveContent.configured(self._config)
        check_start(self._config, configured, models=False)
        self.installed.follow(configured.basis)  # or an edit from before the update would overrule it
        parts = self.installed.state.newer_parts(update)
        self._trial_monitor.stop()
        self.installed.switch(candidate.report, update, in_menu=update.pack in self._active.others)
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
            try_out(Broker(new.mqtt, new), device_id(new), "reload")

    def _next_active(self, config: Config, choice: str | None = None) -> ActiveContent:
        return ActiveContent.configured(config).updated(self.installed, self._handover.set_aside, choice)

    def _answer(self, command: Command, ok: bool, message: str) -> None:
        log.info("%s: %s", command.command, message)
        self.replies.append(self.commands.note(command, ok, message))
