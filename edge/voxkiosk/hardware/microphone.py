"""The microphone and the speaker: keeps a capture process alive, and turns its messages into events."""

import contextlib
import importlib.util
import json
import logging
import queue
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voxkiosk.audio import INT16_SCALE, Samples, read_clip
from voxkiosk.config import MicrophoneSettings
from voxkiosk.dsp import resample
from voxkiosk.errors import ConfigError
from voxkiosk.hardware import MicrophoneState, capture
from voxkiosk.hardware.sound_devices import Channels
from voxkiosk.packs import Pack
from voxkiosk.visit.events import Audio, Event, Gap, Opened
from voxkiosk.worker import Worker

log = logging.getLogger(__name__)

# How long the process may say nothing before it counts as frozen.
STARTING_S = 10.0
QUIET_S = capture.IDLE_CHECK_S + 1.5
RETRY_S = 0.75
_RECORDING_TURN = 0  # a visit's turns begin at 1


def spoken_prompts(*packs: Pack) -> dict[Path, tuple[Samples, int]]:
    """Each recorded prompt and its rate."""
    return {file: read_clip(file) for pack in packs for file in pack.files("prompt_audio")}


def recording_limit_s(seconds: float) -> float:
    """How long `Microphone.record` may take."""
    return STARTING_S + 3 * seconds


class Microphone(Worker):
    live = True

    def __init__(
        self,
        settings: MicrophoneSettings,
        post: Callable[[Event | None], None],
        prompts: Mapping[Path, tuple[Samples, int]],
    ) -> None:
        """`post(None)` says that the state changed."""
        if not importlib.util.find_spec("pyaudio"):
            raise ConfigError("a microphone needs PyAudio: install portaudio19-dev, then voxkiosk[mic]")
        super().__init__()
        self.state: MicrophoneState = "starting"
        self.name: str | None = None
        self.settings = settings
        self.rate = self._speaker_rate = 0
        self.channels = Channels(0, None, "all")
        self.pid: int | None = None
        self.speaker_fault: str | None = None
        self._wanted = json.dumps({**settings.model_dump(), "speaks": bool(prompts)})
        self._post = post
        self._prompts = prompts
        self._order: tuple[int, Path | None] | None = None
        self._opened: int | None = None
        self._recorded: queue.SimpleQueue[NDArray[np.int16]] | None = None
        self._recording_alone = False

    @property
    def available(self) -> bool:
        return self.state != "unavailable"

    def listen(self, turn: int, prompt_audio: Path | None) -> None:
        self._order = turn, prompt_audio
        self.wake()

    def stop(self) -> None:
        self._order = None
        self.wake()

    def record(self, seconds: float, *, alone: bool) -> NDArray[np.int16]:
        """`(samples, channels)`, for one caller at a time. Raises OSError.

        A visit goes on hearing the same audio, unless `alone` is set: its take then has a gap.
        """
        chunks: list[NDArray[np.int16]] = []
        deadline = time.monotonic() + recording_limit_s(seconds)
        self._recording_alone = alone
        recorded: queue.SimpleQueue[NDArray[np.int16]] = queue.SimpleQueue()
        self._recorded = recorded
        self.wake()
        try:
            while not chunks or sum(map(len, chunks)) < seconds * self.rate:
                if not self.available or self.stopping or time.monotonic() > deadline:
                    raise OSError((self.fault or "no audio came").removeprefix("microphone: "))
                with contextlib.suppress(queue.Empty):
                    chunks.append(recorded.get(timeout=0.2))
        finally:
            self._recorded = None
            self.wake()
        return np.concatenate(chunks)

    def work(self) -> None:
        while not self.stopping:
            ours, theirs = socket.socketpair()
            with ours:
                with theirs:
                    child = subprocess.Popen(
                        [sys.executable, "-P", capture.__file__, self._wanted],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,  # ALSA lists every card that it did not find
                        start_new_session=True,  # Ctrl-C is for the daemon
                    )
                self.pid, self.speaker_fault = child.pid, None
                try:
                    ours.settimeout(QUIET_S)
                    self._converse(ours)
                except OSError as error:
                    self._become("unavailable", f"microphone: {error}")
                    self._interrupt_take()
                finally:
                    self.pid = self._opened = None
                    child.kill()
            while child.poll() is None and not self.stopping:  # a driver can hold even a killed process
                self.wait(0.05)
            self.rest(RETRY_S)

    def _converse(self, link: socket.socket) -> None:
        given, ready, due = None, False, time.monotonic() + STARTING_S
        while not self.stopping:
            if ready and given != (order := self._current_order()):
                if order and order[0] == _RECORDING_TURN and self._order:
                    self._interrupt_take()
                if order:
                    capture.send(link, capture.LISTEN, order[0], self._prompt(order[1]))
                else:
                    capture.send(link, capture.STOP)
                given, self._opened = order, None
            if self.wait(due - time.monotonic(), link):
                ready |= self._received(*capture.receive(link))
                due = time.monotonic() + (QUIET_S if ready else STARTING_S)
            elif time.monotonic() >= due:
                raise TimeoutError("it stopped answering: it is unplugged or frozen")

    def _current_order(self) -> tuple[int, Path | None] | None:
        if self._recorded and (self._recording_alone or not self._order):
            return _RECORDING_TURN, None
        return self._order

    def _interrupt_take(self) -> None:
        if self._opened:
            self._post(Gap(self._opened))

    def _received(self, kind: bytes, turn: int, body: bytes) -> bool:
        """True when the process is ready for orders."""
        match kind:
            case capture.AUDIO:
                width = 1 if self.channels.heard else self.channels.opened
                frames = np.frombuffer(body, np.int16).reshape(-1, width)
                if recorded := self._recorded:
                    recorded.put(frames)
                if turn != _RECORDING_TURN:
                    self._post(Audio(turn, frames))
            case capture.OPENED:
                self._opened = turn
                if not self.available:
                    self._become("starting", None)
                self._post(Opened(turn, self.rate))
            case capture.GAP:
                self._post(Gap(turn))
            case capture.CHECKED if body[0]:
                self._become("silent", "microphone: it gives only zeros: it is muted, or has failed")
            case capture.CHECKED:
                self._become("ok", None)
            case capture.READY:
                self.name, self.rate, channels, self._speaker_rate = json.loads(body)
                self.channels = Channels(*channels)
            case capture.MUTE:
                fault = f"speaker: {body.decode()}" if body else None
                if fault and fault != self.speaker_fault:
                    log.warning("%s", fault)
                self.speaker_fault = fault
            case capture.FAILED:
                raise OSError(body.decode())
        return kind == capture.READY

    def _prompt(self, path: Path | None) -> bytes:
        if not self._speaker_rate or path is None:
            return b""
        samples = resample(*self._prompts[path], self._speaker_rate)
        return (np.clip(samples, -1, 1) * (INT16_SCALE - 1)).astype(np.int16).tobytes()

    def _become(self, state: MicrophoneState, fault: str | None) -> None:
        self.state = state
        self.report(fault)
        self._post(None)
