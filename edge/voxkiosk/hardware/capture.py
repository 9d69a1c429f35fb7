"""The process that holds the sound devices.

PortAudio can hang for good when a device is pulled out, and lists devices only when it starts. So it
lives here, where it can be killed and started again. To stay small this file is run as a script and
imports no library but the standard one and PyAudio. It speaks over a socket on its standard input.
"""

import contextlib
import json
import os
import queue
import socket
import struct
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from voxkiosk.hardware.sound_devices import choose_channels, find

# To this process. LISTEN carries the spoken prompt, if any, as 16-bit samples at the speaker's rate.
LISTEN, STOP = b"L", b"S"
# From it. READY and FAILED carry text, and MUTE the speaker's fault or nothing.
# CHECKED says whether the microphone gave only zeros.
READY, FAILED, ALIVE, CHECKED, OPENED, AUDIO, GAP, MUTE = (bytes([letter]) for letter in b"RFHCOAGM")

CHUNK_S = 0.06
IDLE_CHECK_S = 1.5
MUTED_CHECK_S = 12
STALL_S = 0.5  # devices buffer less than this, and some sound servers drop the rest without a flag
ECHO_S = 0.15  # for a spoken prompt to die away in the room
ZEROS_S = 3.0
HOLD_S = 0.6
ALERT_S = 3.5  # longer than the pause that ends a take
_HEADER = struct.Struct("<cII")


def send(link: socket.socket, kind: bytes, turn: int = 0, body: bytes = b"") -> None:
    link.sendall(_HEADER.pack(kind, turn, len(body)) + body)


def receive(link: socket.socket) -> tuple[bytes, int, bytes]:
    def exactly(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (part := link.recv(size - len(data))):
                raise ConnectionResetError("the capture process ended")
            data += part
        return bytes(data)

    kind, turn, size = _HEADER.unpack(exactly(_HEADER.size))
    return kind, turn, exactly(size)


class QuietBuffer:
    """Hands on the sound of an empty room in large pieces, since each piece wakes three threads."""

    def __init__(self) -> None:
        self.held: list[bytes] = []
        self._floor = self._alert_until = 0.0

    def due(self, chunk: bytes, now: float) -> bytes:
        """All that is held, if the room has lately grown louder or the wait is over; otherwise nothing."""
        samples = memoryview(chunk).cast("h")
        level = sum(map(abs, samples[:: len(samples) // 100 | 1]))
        self._floor = min(level, 1.01 * self._floor + 10)
        if level > 2 * self._floor:
            self._alert_until = now + ALERT_S
        self.held.append(chunk)
        if now > self._alert_until and len(self.held) < HOLD_S / CHUNK_S:
            return b""
        sound, self.held = b"".join(self.held), []
        return sound


class Capture:
    def __init__(self, link: socket.socket, wanted: dict[str, Any]) -> None:
        import pyaudio

        self._pyaudio = pyaudio
        self._audio = pyaudio.PyAudio()
        self._link = link
        self._sending = threading.Lock()
        self._microphone = find(self._audio, wanted["name"], "input")
        self._rate = wanted["rate"] or int(self._microphone["defaultSampleRate"])
        self._channels = choose_channels(self._microphone, wanted["channels"], wanted["channel"])
        self._speaker: dict[str, Any] = {}
        if wanted["speaks"]:
            try:
                self._speaker = find(self._audio, wanted["speaker"], "output")
            except OSError as error:
                self._send(MUTE, 0, str(error).encode())
        self._turn: int | None = None  # audio leaves this process only while it is set
        self._sounded_at: float | None = None
        self._called_at: float | None = None
        self._zeros: bool | None = None
        self._sample_at = 0.0
        self._quiet = QuietBuffer()

    def serve(self, orders: "queue.SimpleQueue[tuple[bytes, int, bytes]]") -> None:
        self._stream(start=False).close()
        speaker_rate = int(self._speaker.get("defaultSampleRate", 0))
        found = (self._microphone["name"], self._rate, self._channels, speaker_rate)
        self._send(READY, 0, json.dumps(found).encode())
        self._check(orders)
        while True:
            try:
                kind, turn, prompt = orders.get(timeout=IDLE_CHECK_S)
            except queue.Empty:
                self._check(orders)
                continue
            while kind == LISTEN:
                with self._running():
                    while kind == LISTEN:
                        if prompt:
                            self._play(prompt, orders)
                        self._called_at, self._turn = None, turn
                        kind, turn, prompt = orders.get()
                        self._turn = None
                        if self._zeros:
                            break  # some devices give sound again only when they are reopened
            self._send(ALIVE)

    def _check(self, orders: "queue.SimpleQueue[Any]") -> None:
        """Opens the device without starting it. Only one that has yet to give a sound is sampled."""
        if self._zeros is False or time.monotonic() < self._sample_at:
            self._stream(start=False).close()
        else:
            with self._running():
                for _ in range(7):
                    if self._zeros is False or not orders.empty():
                        break
                    time.sleep(CHUNK_S)
                else:
                    self._note_zeros(True)
                    self._sample_at = time.monotonic() + MUTED_CHECK_S
        self._send(ALIVE)

    def _stream(self, *, start: bool) -> Any:
        return self._audio.open(
            self._rate,
            self._channels.opened,
            self._pyaudio.paInt16,
            input=True,
            input_device_index=self._microphone["index"],
            frames_per_buffer=round(self._rate * CHUNK_S),
            start=start,
            stream_callback=self._captured,
        )

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        self._sounded_at = None
        stream = self._stream(start=True)
        yield
        stream.close()

    def _captured(self, data: bytes, _count: int, _times: Any, flags: int) -> tuple[None, int]:
        now = time.monotonic()
        if self._channels.heard:
            data = memoryview(data).cast("h")[self._channels.heard - 1 :: self._channels.opened].tobytes()
        sounds = data.count(0) < len(data)
        if sounds or self._sounded_at is None:
            self._sounded_at = now
        if sounds or now - self._sounded_at > ZEROS_S:
            self._note_zeros(not sounds)
        if (turn := self._turn) is not None:
            if self._called_at is None:
                self._quiet.held = []
                self._send(OPENED, turn)
            elif flags & self._pyaudio.paInputOverflow or now - self._called_at > STALL_S:
                self._send(GAP, turn)
            self._called_at = now
            if sound := self._quiet.due(data, now):
                self._send(AUDIO, turn, sound)
        return None, self._pyaudio.paContinue

    def _note_zeros(self, zeros: bool) -> None:
        if zeros != self._zeros:
            self._zeros = zeros
            self._send(CHECKED, 0, bytes([zeros]))

    def _play(self, samples: bytes, orders: "queue.SimpleQueue[Any]") -> None:
        """Returns when the room has heard the last of the prompt, or when the next order comes."""
        rate = int(self._speaker["defaultSampleRate"])
        block = 2 * round(rate * CHUNK_S)
        try:
            stream = self._audio.open(
                rate, 1, self._pyaudio.paInt16, output=True, output_device_index=self._speaker["index"]
            )
            # Silence pushes the prompt through the output's buffers, and lasts while its echo dies.
            samples += bytes(2 * round(rate * (stream.get_output_latency() + ECHO_S)))
            for start in range(0, len(samples), block):
                if orders.empty():
                    stream.write(samples[start : start + block])
                    self._send(ALIVE)
            stream.stop_stream()
            stream.close()
            self._send(MUTE)
        except OSError as error:
            self._send(MUTE, 0, str(error.strerror or error).encode())

    def _send(self, kind: bytes, turn: int = 0, body: bytes = b"") -> None:
        with self._sending:
            send(self._link, kind, turn, body)


def main() -> None:
    link = socket.socket(fileno=0)
    orders: queue.SimpleQueue[tuple[bytes, int, bytes]] = queue.SimpleQueue()

    def take_orders() -> None:
        with contextlib.suppress(OSError):
            while True:
                orders.put(receive(link))
        os._exit(0)  # the daemon has gone; PortAudio may be stuck, so it is not asked to close

    threading.Thread(target=take_orders, daemon=True).start()
    try:
        Capture(link, json.loads(sys.argv[1])).serve(orders)
    except (OSError, ValueError) as error:
        send(link, FAILED, 0, str(getattr(error, "strerror", None) or error).encode())
    os._exit(1)


if __name__ == "__main__":
    main()
