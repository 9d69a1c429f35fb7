"""Where to cut speech that is too long to analyse at once."""

import numpy as np

from voxkiosk.audio import Samples

_FRAME_S, _PAUSE_FRAMES = 0.02, 12


def quietest_place(samples: Samples, rate: int) -> int:
    """The middle of the quietest quarter second."""
    size = round(_FRAME_S * rate)
    power = samples[: len(samples) // size * size].reshape(-1, size).var(axis=1)
    quietest = int(np.convolve(power, np.hanning(_PAUSE_FRAMES), "valid").argmin())
    return (quietest + _PAUSE_FRAMES // 2) * size
