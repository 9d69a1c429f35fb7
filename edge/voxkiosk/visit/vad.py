"""Finds where a take holds speech, judging all of it again as more arrives.

Nothing is known of the room before the prompt, and a person may speak at once. So the noise floor
is the quietest stretch of the take itself, and a word is recognised as one when the quiet follows.
A held sound has no quiet until it ends, so it may be set against a floor that was measured earlier.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voxkiosk.audio import INT16_SCALE

FRAME_S = 0.02
# A whisper has its power in the upper bands, where rooms are quietest.
BAND_EDGES_HZ = (100, 500, 1500, 3500, 7000)
QUIETEST_POWER = 1e-9  # of a band, -90 dB: about the rounding noise of 16 bits
FLOOR_FRAMES = 8
MEDIAN_FRAMES = 5  # a click or a knock is shorter than half of this, and no word is
MARGIN_DB = 3.5
# Babble swings far above its floor. The swing is read from the calmest stretch of up to this length.
CALM_FRAMES = 50
SWING_FACTOR = 2.0
SURE_DB = 17.0  # over the floor, in all bands together: no crowd swings that far
OVER_ZEROS_DB = 30.0
SPEECH_RANGE_DB = 28.0  # from a speaker's loudest sound to the weakest that counts

Floor = NDArray[np.float64]
"""The power of a room's noise in each band."""


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float


class Activity:
    def __init__(self, rate: int, earlier_floor: Floor | None = None) -> None:
        self._earlier_floor = earlier_floor
        self._size = round(rate * FRAME_S)
        self._frame_s = self._size / rate
        self._window = np.hanning(self._size + 2)[1:-1, None]
        hertz = np.fft.rfftfreq(self._size, 1 / rate)
        bands = np.digitize(hertz, BAND_EDGES_HZ)[:, None] == np.arange(1, len(BAND_EDGES_HZ))
        self._bands = bands * 2 / (self._size * np.sum(self._window**2))
        self._rest: NDArray[Any] | None = None
        self._power = np.zeros((0, bands.shape[1]))
        self._steady = self._power  # the running median, without clicks
        self._speech_s: NDArray[np.floating] = np.zeros(0)
        self.floor: Floor | None = None

    @property
    def duration_s(self) -> float:
        return len(self._power) * self._frame_s

    @property
    def level_db(self) -> float:
        """Of the last frame, relative to full scale."""
        return float(_decibels(self._power[-1:].sum() + QUIETEST_POWER))

    @property
    def floor_db(self) -> float | None:
        return None if self.floor is None else float(_decibels(self.floor.sum()))

    def level_of(self, span: Span) -> float:
        """The mean over the louder half of the span, which leaves out its pauses, relative to full scale."""
        first, last = round(span.start_s / self._frame_s), round(span.end_s / self._frame_s)
        power = np.sort(self._power[first:last].sum(axis=1))
        return float(_decibels(power[len(power) // 2 :].mean()))

    def push(self, frames: NDArray[Any]) -> None:
        """Adds `(samples, channels)`. Powers are averaged, so a silent or inverted channel does no harm."""
        scaled = frames / INT16_SCALE if frames.dtype.kind == "i" else frames
        joined = scaled if self._rest is None else np.concatenate([self._rest, scaled])
        count = len(joined) // self._size
        self._rest = joined[count * self._size :]
        whole = joined[: count * self._size].reshape(count, self._size, joined.shape[1])
        spectra = np.fft.rfft((whole - whole.mean(axis=1, keepdims=True)) * self._window, axis=1)
        self._power = np.concatenate([self._power, (np.abs(spectra) ** 2).mean(axis=2) @ self._bands])

        stretches = self._newest(count, FLOOR_FRAMES)
        # Zeros come from a device that is starting or gating, and say nothing of the room.
        if len(sounding := stretches[stretches.sum(axis=2).min(axis=1) > 0]):
            power = np.maximum(sounding.mean(axis=1).min(axis=0), QUIETEST_POWER)
            self.floor = power if self.floor is None else np.minimum(self.floor, power)
        medians = np.sort(self._newest(count, MEDIAN_FRAMES), axis=1)[:, MEDIAN_FRAMES // 2]
        self._steady = np.concatenate([self._steady, medians])

    def _newest(self, count: int, frames: int) -> NDArray[np.float64]:
        """`(stretches, frames, bands)`: each whole stretch that ends in the last `count` frames."""
        ends = np.arange(max(len(self._power) - count, frames - 1), len(self._power))
        return self._power[ends[:, None] + np.arange(1 - frames, 1)]

    def speech(self, *, faint: bool) -> Span | None:
        """From the first to the last sound that stands out from the room.

        `faint` also finds what stands out in one band only. That is no use for a voice task: a vowel
        that has not yet paused is its own floor, and its louder part would pass for the whole.
        """
        found = np.flatnonzero([] if self.floor is None else self._over_room(self.floor, faint))
        if not found.size and self.floor is not None and self._earlier_floor is not None:
            found = np.flatnonzero(self._over_room(self._earlier_floor, faint))
        if not found.size and not self._power.any(axis=1).all():  # the only quiet is zeros
            total = _decibels(self._steady.sum(axis=1) / QUIETEST_POWER)
            found = np.flatnonzero(total >= max(OVER_ZEROS_DB, total.max(initial=0) - SPEECH_RANGE_DB))
        self._speech_s = (found + MEDIAN_FRAMES // 2) * self._frame_s
        return Span(self._speech_s[0], self._speech_s[-1] + self._frame_s) if found.size else None

    def next_speech_s(self, time_s: float) -> float:
        """The first sound from that time on which the last call of `speech` found, or else infinity."""
        later = self._speech_s[self._speech_s.searchsorted(time_s) :]
        return float(later[0]) if later.size else np.inf

    def longest_pause(self, within: Span) -> Span | None:
        """Between two such sounds, of the pauses that begin within the span."""
        first, stop = self._speech_s.searchsorted([within.start_s, within.end_s])
        if not (steps := np.diff(self._speech_s[first : stop + 1])).size:
            return None
        before_s, after_s = self._speech_s[first + steps.argmax() :][:2].tolist()
        return Span(before_s + self._frame_s, after_s)

    def _over_room(self, floor: Floor, faint: bool) -> NDArray[np.bool_]:
        total = _decibels(self._steady.sum(axis=1) / floor.sum())
        peak = total.max()
        if not faint:
            return (total >= _weakest(peak)) & (peak >= SURE_DB)
        levels = _decibels(self._steady / floor)
        room = levels[self._steady.any(axis=1)]
        stretch = min(len(room), CALM_FRAMES, max(FLOOR_FRAMES, len(room) // 4))
        swing = np.maximum(_running_maximum(room, stretch).min(axis=0), 0)
        in_a_band = levels >= np.maximum(MARGIN_DB + SWING_FACTOR * swing, _weakest(levels.max(axis=0)))
        loud = total >= max(SURE_DB, _weakest(peak))
        return loud | in_a_band.any(axis=1) & (total >= peak - SPEECH_RANGE_DB)


def _weakest(peak_db: Any) -> Any:
    """Half way up to the speaker's peak. What stays below that is behind the speaker."""
    return np.minimum(peak_db / 2, 25)


def _running_maximum(levels: NDArray[np.float64], frames: int) -> NDArray[np.float64]:
    """Over each stretch of `frames` rows, by doubling."""
    covered = 1
    while covered < frames:
        step = min(covered, frames - covered)
        levels, covered = np.maximum(levels[:-step], levels[step:]), covered + step
    return levels


def _decibels(power: Any) -> Any:
    return 10 * np.log10(np.maximum(power, 1e-12))
