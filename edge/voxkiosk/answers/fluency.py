"""Speaking rate and pauses, from the times at which phones were heard."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from voxkiosk.answers.result import Fluency

SHORTEST_PAUSE_S = 0.25
_PHONES_APART_S = 0.16  # the posteriorgram marks a phone with one frame, and is blank for the rest of it
_FEWEST_WORDS = 3  # fewer have no rate worth telling


def has_pause(phone_times_s: Sequence[float]) -> bool:
    return any(
        later - time_s >= SHORTEST_PAUSE_S + _PHONES_APART_S for time_s, later in pairwise(phone_times_s)
    )


def fluency(transcript: str, phone_times_s: NDArray[np.float64]) -> Fluency | None:
    words = sum(any(map(str.isalnum, word)) for word in transcript.replace("-", " ").split())
    if not words or not len(phone_times_s):
        return None
    silences = np.diff(phone_times_s) - _PHONES_APART_S
    pauses = silences[silences >= SHORTEST_PAUSE_S]
    duration_s = float(phone_times_s[-1] - phone_times_s[0]) + _PHONES_APART_S
    return Fluency(
        words=words,
        duration_s=round(duration_s, 2),
        words_per_min=round(60 * words / duration_s) if words >= _FEWEST_WORDS else None,
        pauses=len(pauses),
        pause_s=round(float(pauses.sum()), 2),
    )
