"""A kiosk's recent faults, kept across restarts for `voxkiosk fleet logs`.

Nothing about a person can enter it. It takes the faults that health already publishes, the fixed wording
of warnings without their values, and of an unforeseen error only its kind and its place in the code.
"""

import contextlib
import logging
import math
import os
import re
import time
import traceback
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from voxkiosk.durable import replacing
from voxkiosk.errors import ConfigError, ModelError, PackError
from voxkiosk.hardware import host
from voxkiosk.mqtt.connection import BrokerError
from voxkiosk.mqtt.messages import LoggedFault

FILE_NAME = "faults.json"
KEPT = 50
MAX_CHARS = 300
SAVE_EVERY_S = 10  # at most, so that a fault that comes and goes does not wear the card
CUT_OFF = "the daemon did not stop in good order: a power cut, a kill or the watchdog"
_ABOUT_THE_KIOSK = (BrokerError, ConfigError, ModelError, PackError)
_PLACEHOLDER = re.compile(r"%[-+ #0-9.]*[a-z]")
_PACKAGE = Path(__file__).parents[1]


class _File(BaseModel):
    format: Literal[1] = 1
    running: bool = False
    faults: list[LoggedFault] = []
    """The latest last."""


class FaultLog(logging.Handler):
    """For the length of a `with` block, it also takes the package's warnings, and what ends the block."""

    def __init__(self, state_dir: Path) -> None:
        super().__init__(logging.WARNING)
        self._path = state_dir / FILE_NAME
        self._file, self._present = _File(), set[str]()
        self._saved_at, self._unsaved = -math.inf, False
        with contextlib.suppress(OSError, ValidationError):
            self._file = _File.model_validate_json(self._path.read_bytes())

    def __enter__(self) -> Self:
        if self._file.running:
            self._add(CUT_OFF)
        self._save(running=True)
        logging.getLogger("voxkiosk").addHandler(self)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        logging.getLogger("voxkiosk").removeHandler(self)
        if isinstance(error, Exception):
            self._add(f"the daemon ended: {_publishable(error)}")
        self._save(running=False)

    @property
    def faults(self) -> tuple[LoggedFault, ...]:
        return tuple(self._file.faults)

    def observe(self, present: Collection[str]) -> None:
        """Takes the faults in health. One that lasts counts once, even if a number in it changes."""
        for message in present:
            self._add(message, again=_key(message) not in self._present)
        self._present = set(map(_key, present))
        self._save_if_due()

    def emit(self, record: logging.LogRecord) -> None:
        values = iter(record.args if isinstance(record.args, tuple) else ())
        message = _PLACEHOLDER.sub(lambda _: _publishable(next(values, None)), str(record.msg))
        if record.exc_info and record.exc_info[1]:
            message += f": {_publishable(record.exc_info[1])}"
        if message != _publishable(None):  # which is all that is left of a fault that health has
            self._add(message)
            self._save_if_due()

    def _add(self, message: str, *, again: bool = True) -> None:
        """A repeat takes the place of its earlier entry, so that it cannot push out other faults."""
        message, now = message[:MAX_CHARS], datetime.now(UTC).replace(microsecond=0)
        with self._locked():
            faults = {_key(fault.message): fault for fault in self._file.faults}
            earlier = faults.pop(_key(message), None)
            latest = LoggedFault(
                message=message,
                first=earlier.first if earlier else now,
                last=now,
                count=earlier.count + again if earlier else 1,
                clock_synced=host.clock_synced() and (not earlier or earlier.clock_synced),
            )
            self._file.faults = [*faults.values(), latest][-KEPT:]
            self._unsaved |= again

    def _save_if_due(self) -> None:
        if self._unsaved and time.monotonic() >= self._saved_at + SAVE_EVERY_S:
            self._saved_at = time.monotonic()
            self._save(running=True)

    def _save(self, *, running: bool) -> None:
        with self._locked(), contextlib.suppress(OSError):  # on a full disk, it is still kept in memory
            self._file.running = running
            with replacing(self._path) as file:
                file.write(self._file.model_dump_json().encode())
            self._unsaved = False

    def _locked(self) -> contextlib.AbstractContextManager[object]:
        assert self.lock
        return self.lock


def _key(message: str) -> str:
    return re.sub(r"\d+", "0", message[:MAX_CHARS])


def _publishable(value: object) -> str:
    if isinstance(value, _ABOUT_THE_KIOSK):
        return str(value)
    if not isinstance(value, BaseException):
        return "..."
    kind = os.strerror(value.errno) if isinstance(value, OSError) and value.errno else type(value).__name__
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(value.__traceback__)]
    own = [
        f" at {path.relative_to(_PACKAGE)}:{line}" for path, line in frames if path.is_relative_to(_PACKAGE)
    ]
    return kind + "".join(own[-1:])
