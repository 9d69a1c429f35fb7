"""A-weighted levels, as a sound level meter reads them but relative to full scale."""

from typing import Literal

import numpy as np

from voxkiosk.audio import Samples
from voxkiosk.dsp.pitch import PITCH_RATE
from voxkiosk.measures.capacity.frames import (
    FRAME_S,
    HOP,
    SHORTEST_S,
    Floats,
    Frames,
    background,
    decibels,
    longest_run,
    seconds,
    smoothed,
)
from voxkiosk.measures.capacity.held import held_stretch
from voxkiosk.measures.capacity.trial import Reason, Trial

Effort = Literal["soft", "loud"]
NoReference = Literal["no_sound", "unsteady", "clipped"]

# Šrámková et al. (2015) found one-second equivalent levels steadier than a meter's fast setting.
_AVERAGED_FRAMES = 100
_EDGE_FRAMES = 5  # of the onset and the offset, which are left out
_LEAST_SNR_DB = 6  # the background is subtracted; under this, its own swings would decide the result
_FULL_SCALE = 0.999
_MOST_CLIPPED_SHARE = 0.001
_WINDOW = 640
_BATCH = 512

_REFERENCE_S = 2.0
_REFERENCE_SNR_DB = 15
_REFERENCE_SPREAD_DB = 4


def a_weighting(hz: Floats) -> Floats:
    """The gain in power of IEC 61672's A curve. It is 1 at 1 kHz."""

    def response(squared: Floats) -> Floats:
        poles = (squared + 20.6**2) * (squared + 12194.0**2)
        return squared**4 / (poles**2 * (squared + 107.7**2) * (squared + 737.9**2))

    return response(hz**2) / response(np.array(1e6))


def weighted_power(samples_16k: Samples) -> Floats:
    """The A-weighted mean square around each 10 ms frame."""
    taper = np.hanning(_WINDOW)
    weights = a_weighting(np.linspace(0, PITCH_RATE / 2, _WINDOW // 2 + 1)) * 2 / (_WINDOW * np.sum(taper**2))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples_16k, _WINDOW // 2, "reflect"), _WINDOW)
    windows = windows[::HOP][: len(samples_16k) // HOP]
    batches = (windows[at : at + _BATCH] for at in range(0, len(windows), _BATCH))
    return np.concatenate([np.abs(np.fft.rfft(batch * taper)) ** 2 @ weights for batch in batches])


def extreme_level(samples: Samples, rate: int, effort: Effort) -> Trial | Reason:
    """The level of the softest or the loudest second of a held /a/, in dB(A) relative to full scale."""
    if len(samples) < SHORTEST_S * rate:
        return "too_short"
    frames = Frames(samples, rate)
    if isinstance(stretch := held_stretch(frames, "a"), str):
        return stretch
    power = weighted_power(frames.samples)
    held, room = power[stretch][_EDGE_FRAMES:-_EDGE_FRAMES], background(power)
    if len(held) < _AVERAGED_FRAMES:
        return "too_short"
    means = np.convolve(held, np.ones(_AVERAGED_FRAMES) / _AVERAGED_FRAMES, "valid")
    extreme = means.min() if effort == "soft" else means.max()
    if decibels(extreme / room) < _LEAST_SNR_DB:
        return "noisy_room"
    return Trial(round(float(decibels(extreme - room)), 1), _is_clipped(samples, rate, stretch))


def reference_level(samples: Samples, rate: int) -> float | NoReference:
    """The level of a steady sound that a meter was read on, in dB(A) relative to full scale."""
    if len(samples) < _REFERENCE_S * rate:
        return "no_sound"
    power = weighted_power(Frames(samples, rate).samples)
    levels_db = decibels(smoothed(power, 25))
    if levels_db.max() - decibels(np.array(background(power))) < _REFERENCE_SNR_DB:
        return "no_sound"
    stretch = longest_run(levels_db > levels_db.max() - 10, 1)
    middle_db = levels_db[stretch][25:-25]
    if seconds(stretch) < _REFERENCE_S or np.ptp(np.percentile(middle_db, [5, 95])) > _REFERENCE_SPREAD_DB:
        return "unsteady"
    if _is_clipped(samples, rate, stretch):
        return "clipped"
    return float(decibels(power[stretch][25:-25].mean()))


def _is_clipped(samples: Samples, rate: int, stretch: slice) -> bool:
    held = samples[round(stretch.start * FRAME_S * rate) : round(stretch.stop * FRAME_S * rate)]
    return bool(np.mean(np.abs(held) >= _FULL_SCALE) > _MOST_CLIPPED_SHARE)
