"""What the kiosk does about a command from the broker."""

import contextlib
import functools
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from voxkiosk.config import PrivacySettings
from voxkiosk.daemon.command_log import CommandLog
from voxkiosk.daemon.fault_log import FaultLog
from voxkiosk.errors import VoxkioskError
from voxkiosk.hardware import host
from voxkiosk.mqtt.messages import MAINTENANCE_COMMANDS, Command, Reply, Resending
from voxkiosk.mqtt.uplink import MAX_COMMAND_BYTES
from voxkiosk.settings_file import first_fault
from voxkiosk.storage.erasure import erase_again
from voxkiosk.storage.outbox import Outbox
from voxkiosk.visit.events import Event, RemoteStart

BURST = 60  # commands other than `ping`; then one a second
MAX_MAINTENANCE, MAINTENANCE_WITHIN_S = 10, 600


class _Named(BaseModel):
    id: Annotated[str, Field(min_length=1, max_length=100)]


class Remote:
    """Runs on the uplink's thread. What touches a visit goes through `post`, or `defer` for maintenance."""

    def __init__(
        self,
        privacy: PrivacySettings,
        outbox: Outbox,
        post: Callable[[Event], None],
        log: CommandLog | None = None,
        defer: Callable[[Command], Reply] | None = None,
        fault_log: FaultLog | None = None,
    ) -> None:
        self._privacy = privacy
        self._outbox = outbox
        self._post = post
        self._log = log or CommandLog()
        self._defer = defer
        self._fault_log = fault_log
        self._owed_until = 0.0

    def obey(self, payload: bytes) -> Reply:
        if len(payload) > MAX_COMMAND_BYTES:
            return Reply(id=None, ok=False, message=f"a command may have {MAX_COMMAND_BYTES} bytes at most")
        try:
            command = Command.model_validate_json(payload)
        except ValidationError as error:
            return Reply(id=_id_in(payload), ok=False, message=first_fault(error))
        # Delivery is at least once, in this direction too.
        if earlier := self._log.reply_to(command):
            return earlier
        try:
            _require_fresh(command)
            if command.command == "ping":
                return Reply(id=command.id, ok=True, message="pong")
            self._limit_rate(command)
            return self._run(command)
        except (VoxkioskError, OSError) as error:
            return Reply(id=command.id, ok=False, message=str(error))

    def _limit_rate(self, command: Command) -> None:
        now = time.monotonic()
        if self._owed_until >= now + BURST:
            raise VoxkioskError(f"too many commands: after {BURST} in a row, one a second is obeyed")
        self._owed_until = max(self._owed_until, now) + 1
        if (
            command.command in MAINTENANCE_COMMANDS
            and self._log.count(MAINTENANCE_COMMANDS, MAINTENANCE_WITHIN_S) >= MAX_MAINTENANCE
        ):
            raise VoxkioskError(
                f"too many commands: {MAX_MAINTENANCE} of this kind are obeyed in {MAINTENANCE_WITHIN_S} s"
            )

    def _run(self, command: Command) -> Reply:
        note = functools.partial(self._log.note, command)
        if command.command == "resend":
            epoch = command.epoch or self._outbox.numbers().epoch or ""
            first = self._outbox.use(lambda store: store.rewind(epoch, command.from_seq))
            none_kept = f"no result from {command.from_seq} on is kept in that epoch"
            message = f"sending again from {first}" if first else none_kept
            return note(bool(first), message, resending=Resending(board=self._outbox.board, from_seq=first))
        if command.command == "erase":
            count = self._outbox.use(lambda store: erase_again(store, command.visits))
            return note(True, f"results erased: {count}")
        if command.command == "start":
            if not self._privacy.allow_remote_start:
                return note(False, "this kiosk's configuration does not set allow_remote_start")
            reply = note(True, "a visit starts, unless one is under way")
            self._post(RemoteStart())
            return reply
        if command.command == "logs":
            if not self._fault_log:
                raise VoxkioskError("this kiosk keeps no log of faults")
            faults = self._fault_log.faults
            return Reply(id=command.id, ok=True, message=f"faults in its log: {len(faults)}", faults=faults)
        if not self._defer:
            raise VoxkioskError("this kiosk is replaying files")
        return self._defer(command)


def _require_fresh(command: Command) -> None:
    """An unsynchronised clock counts too: a Pi's starts from when it was last on, so it is slow, not fast."""
    if command.expires and command.expires < (now := datetime.now(UTC)):
        doubt = "" if host.clock_synced() else ", and is not synchronised"
        raise VoxkioskError(f"it has expired: the kiosk's clock says {now:%Y-%m-%d %H:%M:%S} UTC{doubt}")


def _id_in(payload: bytes) -> str | None:
    with contextlib.suppress(ValidationError):
        return _Named.model_validate_json(payload).id
    return None
