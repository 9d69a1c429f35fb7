"""Listens for a few seconds outside any visit, and keeps only figures.

A sound card serves one program at a time. So a running daemon makes the test for `doctor`, `calibrate` and
the staff page, which ask through a socket in its state folder. No audio passes through it.
"""

import contextlib
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from voxkiosk.audio import mono
from voxkiosk.config import Config, MicrophoneSettings
from voxkiosk.hardware.microphone import Microphone, recording_limit_s
from voxkiosk.hardware.sound_devices import Channels
from voxkiosk.measures.capacity.processing import Sign, signs_around_vowel, signs_in_room
from voxkiosk.measures.capacity.sound_level import NoReference, reference_level
from voxkiosk.visit.vad import Activity
from voxkiosk.worker import Worker

SOCKET_NAME = "microphone.sock"
LONGEST_S = 15
_MOST_BYTES = 65_536
_REQUEST_WAIT_S = 2


class Request(BaseModel):
    seconds: Annotated[float, Field(ge=0, le=LONGEST_S)]
    vowel: bool
    """Someone holds a vowel for the test, so a visit must not hear it."""


class SoundTest(BaseModel):
    settings: MicrophoneSettings
    """Those in use, which in a daemon may be older than the file's."""
    name: str | None
    rate: int
    channels: Channels
    floor_db: float | None
    """The room's noise. None if there were only zeros."""
    signs: tuple[Sign, ...] | None
    """Of automatic gain or noise suppression. None if no vowel with silence on both sides was heard."""
    vowel_dbfs: float | NoReference


_REPLY: TypeAdapter[SoundTest | str] = TypeAdapter(SoundTest | str)


def sound_test(config: Config, seconds: float, *, vowel: bool = False) -> SoundTest:
    """By the daemon if one runs, and else with the microphone itself. Raises OSError."""
    request = Request(seconds=seconds, vowel=vowel)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as link:
        link.settimeout(recording_limit_s(seconds) + recording_limit_s(LONGEST_S))  # it may wait for another
        try:
            with _address(config.state_dir) as address:
                link.connect(address)
        except OSError:
            microphone = Microphone(config.microphone, lambda event: None, {})
            with microphone:
                return _test(microphone, request)
        link.send(request.model_dump_json().encode())
        try:
            reply = _REPLY.validate_json(link.recv(_MOST_BYTES))
        except (ValidationError, TimeoutError) as error:
            raise OSError("the daemon has the microphone, and did not answer; try again") from error
    if isinstance(reply, str):
        raise OSError(reply)
    return reply


class SoundTestServer(Worker):
    """The daemon's end. It holds the state folder's lock, so a socket that is already there is stale."""

    def __init__(self, microphone: Microphone, state_dir: Path) -> None:
        super().__init__()
        self._microphone, self._state_dir = microphone, state_dir
        self._listening = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)

    def __enter__(self) -> Worker:
        path = self._state_dir / SOCKET_NAME
        try:
            path.unlink(missing_ok=True)
            with _address(self._state_dir) as address:
                self._listening.bind(address)
            path.chmod(0o600)
            self._listening.listen()
        except OSError as error:  # as on a full disk, which must not stop the kiosk
            self._listening.close()
            self.report(f"doctor cannot reach the microphone: {path}: {error.strerror}")
        return super().__enter__()

    def work(self) -> None:
        with self._listening:
            while not self.stopping:
                if self.wait(60, *([] if self.fault else [self._listening])):
                    with contextlib.suppress(OSError, ValidationError), self._listening.accept()[0] as link:
                        link.settimeout(_REQUEST_WAIT_S)
                        request = Request.model_validate_json(link.recv(_MOST_BYTES))
                        link.send(_REPLY.dump_json(self._reply(request)))
        with contextlib.suppress(OSError):
            (self._state_dir / SOCKET_NAME).unlink()

    def _reply(self, request: Request) -> SoundTest | str:
        try:
            return _test(self._microphone, request)
        except OSError as error:
            return str(error)


@contextlib.contextmanager
def _address(state_dir: Path) -> Iterator[str]:
    """A socket's path may have only 107 bytes, so this one starts from the folder's descriptor."""
    descriptor = os.open(state_dir, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET_NAME}"
    finally:
        os.close(descriptor)


def _test(microphone: Microphone, request: Request) -> SoundTest:
    frames = microphone.record(request.seconds, alone=request.vowel)
    samples, rate = mono(frames), microphone.rate
    room = Activity(rate)
    for start in range(0, len(frames), rate):
        room.push(frames[start : start + rate])
    return SoundTest(
        settings=microphone.settings,
        name=microphone.name,
        rate=rate,
        channels=microphone.channels,
        floor_db=room.floor_db,
        signs=signs_around_vowel(samples, rate) if request.vowel else signs_in_room(samples, rate),
        vowel_dbfs=reference_level(samples, rate) if request.vowel else "no_sound",
    )
