"""What the frame model makes of a recording, every 40 ms, with no knowledge of the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.encoder import FRAME_SAMPLES, RATE
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats, softmax
from voxkiosk.speech.phones import BLANK, PHONES
from voxkiosk.speech.windows import windows

FRAME_MODEL = "reading_frames"
STEP_S = 2 * FRAME_SAMPLES / RATE
RATINGS = ("phone_error", "word_accuracy", "accuracy", "fluency", "prosody")
"""The experts' marks that the model guesses at each frame, after the phone scores."""


@dataclass(frozen=True)
class Frames:
    times_s: NDArray[np.float64]
    chances: Floats
    """The posteriorgram."""
    ratings: Floats

    @cached_property
    def sound(self) -> Floats:
        """The chance that a frame holds any phone."""
        return 1 - self.chances[:, BLANK]

    @classmethod
    def of(cls, pieces: Sequence[tuple[float, Floats]]) -> "Frames | None":
        """From each window's start time and model outputs. None if there is no window."""
        if not pieces:
            return None
        start_s, width = pieces[0][0], pieces[0][1].shape[1]
        firsts = [round((own_start_s - start_s) / STEP_S) for own_start_s, _ in pieces]
        rows = np.zeros(
            (max(f + len(own) for f, (_, own) in zip(firsts, pieces, strict=True)), width), np.float32
        )
        rows[:, BLANK] = 1  # silence between two windows was not encoded, and its length still counts
        for first, (_, own) in zip(firsts, pieces, strict=True):
            own = np.hstack([softmax(own[:, : len(PHONES)]), own[:, len(PHONES) :]])
            # Each window reaches a little into its neighbours. There the one that hears more is kept.
            old = rows[first : first + len(own)]
            np.copyto(old, own, where=own[:, BLANK, None] <= old[:, BLANK, None])
        chances, ratings = map(np.ascontiguousarray, np.hsplit(rows, [len(PHONES)]))
        return cls(start_s + STEP_S * np.arange(len(rows)), chances, ratings)


def frame_scores(models: ModelSet, samples: Floats, start_s: float = 0) -> list[tuple[float, Floats]]:
    """For 16 kHz samples, the pieces that `Frames.of` takes."""
    own = windows(models, samples, for_decoder=False)
    return [(start_s + w.start_s, models.graph(FRAME_MODEL)(inputs=w.phonetic)["scores"]) for w in own]
