"""Files in place of a microphone: each prompt hears the next file, and then silence."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from voxkiosk import audio
from voxkiosk.hardware.capture import CHUNK_S
from voxkiosk.visit.events import Audio, Event, Opened

_BLOCK_CHUNKS = 50


class Replay:
    """The daemon pulls its events one at a time, as fast as it can analyse them."""

    live = False
    available = True
    speaker_fault = None
    name = "replay"

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = iter(files)
        self._events: Iterator[Event] = iter(())
        self.finished = False

    def listen(self, turn: int, prompt_audio: Path | None) -> None:
        self._events = self._play(turn)

    def stop(self) -> None:
        self._events = iter(())

    def pull(self) -> Event | None:
        return next(self._events, None)

    def _play(self, turn: int) -> Iterator[Event]:
        if (path := next(self._files, None)) is None:
            self.finished = True
            return
        samples, rate = audio.read_clip(path)
        size = round(rate * CHUNK_S)
        # In blocks that are freed once played, so that a replay needs no more memory than a microphone.
        step = size * _BLOCK_CHUNKS
        blocks = deque(map(np.copy, np.split(samples, range(step, len(samples), step))))
        del samples
        yield Opened(turn, rate)
        played = (blocks.popleft() for _ in range(len(blocks)))
        chunks = (block[start : start + size] for block in played for start in range(0, len(block), size))
        for chunk in itertools.chain(chunks, itertools.repeat(np.zeros(size, np.float32))):
            yield Audio(turn, chunk[:, None])
