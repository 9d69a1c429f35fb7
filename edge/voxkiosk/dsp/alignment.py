"""How well sequences of symbols fit a run of frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voxkiosk._native import ffi, lib
from voxkiosk.dsp.kernels import Frames, call


def ctc_likelihoods(chances: Frames, sequences: Sequence[bytes]) -> NDArray[np.float64]:
    """The log probability of each sequence, summed over all its alignments. Column 0 is the blank."""
    frames, width = chances.shape
    symbols = np.frombuffer(b"".join(sequences), np.uint8)
    lengths, out = np.array([len(sequence) for sequence in sequences], np.int32), np.empty(len(sequences))
    call(lib.vk_ctc_likelihoods, chances, frames, width, symbols, lengths, len(sequences), out)
    return out


def text_path(
    scores: Frames,
    symbols: list[int],
    sources: list[int],
    leads_to: list[int],
    jump_costs: tuple[float, float, float, float],
) -> list[int]:
    """Each frame's state on the best path through a text. voxkiosk.h explains the arguments."""
    if not len(sources) == 3 * len(symbols) == 3 * len(leads_to):
        raise ValueError("the lists of a text's states differ in length")
    arrays = ffi.new("uint8_t[]", symbols), ffi.new("int32_t[]", sources), ffi.new("int32_t[]", leads_to)
    path = np.empty(len(scores), np.int32)
    call(
        lib.vk_align_text, scores, *scores.shape, (*arrays, len(symbols), max(leads_to) + 1), jump_costs, path
    )
    return list(path.tolist())
