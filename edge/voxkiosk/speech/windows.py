"""Cuts an answer into windows, and runs the encoder on each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voxkiosk import dsp
from voxkiosk.dsp.pauses import quietest_place
from voxkiosk.inference.encoder import FRAME_SAMPLES, RATE, encode
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats, softmax
from voxkiosk.speech import phones

_MAX_SAMPLES = 14 * RATE  # attention costs the square of a window's length
# Silence around the speech. Without it Whisper drops the first word and repeats the last ones.
_LEAD_FRAMES, _TAIL_FRAMES = 16, 50
_EARLY_FRAMES, _LATE_FRAMES = 4, 6  # the part of that silence which a posteriorgram covers
_SPOKEN_RADIUS = 3
_SILENT_PEAK = 1e-4  # three steps of 16-bit audio


@dataclass(frozen=True)
class Window:
    start_s: float
    """The time of the posteriorgram's first frame."""
    frames: Floats
    """The encoder's output, with the added silence."""
    layers: list[Floats]
    """The outputs of its upper three layers, for an even number of frames around the audio itself."""

    @property
    def phonetic(self) -> Floats:
        """The phone model's input."""
        return np.hstack(self.layers)


def windows(models: ModelSet, samples: Floats, for_decoder: bool = True) -> Iterator[Window]:
    """For 16 kHz samples. Each window is peak-normalised, and one of digital silence is left out.

    Without `for_decoder`, the silence that only the decoder needs is not encoded. That is a fifth quicker
    on a sentence, but the `phones` model was trained with that silence.
    """
    lead, tail = (_LEAD_FRAMES, _TAIL_FRAMES) if for_decoder else (_EARLY_FRAMES, _LATE_FRAMES)
    end = 0
    for window in _split(samples):
        start, end = end, end + len(window)
        if (log_mel := _log_mel(window, lead, tail)) is not None:
            yield _encoded(models, log_mel, start, len(window), lead)


def _log_mel(window: Floats, lead: int, tail: int) -> Floats | None:
    window = window - window.mean()
    if (peak := float(np.abs(window).max())) < _SILENT_PEAK:
        return None
    padded = np.pad(window * (0.5 / peak), (lead * FRAME_SAMPLES, tail * FRAME_SAMPLES))
    return dsp.finish_log_mel(dsp.log_mel(padded))


def _encoded(models: ModelSet, log_mel: Floats, start: int, length: int, lead: int) -> Window:
    layers = encode(models, log_mel, first=2)
    unpadded = slice(lead - _EARLY_FRAMES, lead + _LATE_FRAMES + length // (2 * FRAME_SAMPLES) * 2)
    start_s = (start - _EARLY_FRAMES * FRAME_SAMPLES) / RATE
    return Window(start_s, layers[-1], [layer[unpadded] for layer in layers])


def posteriorgram(models: ModelSet, window: Window) -> Floats:
    """The probability of each phone and of the blank, every 40 ms."""
    return softmax(models.graph("phones")(inputs=window.phonetic)["scores"])


def phone_times_s(window: Window, posteriors: Floats) -> NDArray[np.float64]:
    """When a phone is likelier than the blank."""
    return window.start_s + phones.likely_frames(posteriors) * (2 * FRAME_SAMPLES / RATE)


def spoken_pairs(posteriors: Floats) -> NDArray[np.intp]:
    """Which pairs of a window's `frames` lie close to a likely phone."""
    return (_LEAD_FRAMES - _EARLY_FRAMES) // 2 + phones.near_phones(posteriors, _SPOKEN_RADIUS)


def _split(samples: Floats) -> Iterator[Floats]:
    """Cuts at the quietest quarter second in the second half of each longest window."""
    while len(samples) > _MAX_SAMPLES:
        start, stop = _MAX_SAMPLES // 2, min(_MAX_SAMPLES, len(samples) - 2 * RATE)
        cut = start + quietest_place(samples[start:stop], RATE)
        yield samples[:cut]
        samples = samples[cut:]
    if len(samples):
        yield samples
