"""The likeliest words in a posteriorgram."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxkiosk._native import ffi, lib
from voxkiosk.dsp.kernels import Frames, call


class WordTree(NamedTuple):
    """A prefix tree of pronunciations, laid out as `vk_word_tree` in voxkiosk.h."""

    phones: NDArray[np.uint8]
    children: NDArray[np.int32]
    costs: NDArray[np.float32]


def best_words(posteriorgram: Frames, tree: WordTree, beam: float) -> NDArray[np.int32]:
    """For each frame, the leaf of the word that ends there, or 0."""
    if not len(tree.phones) == len(tree.costs) == len(tree.children) - 1:
        raise ValueError("the arrays of a word tree differ in length")
    arrays = list(map(ffi.from_buffer, ("uint8_t[]", "int32_t[]", "float[]"), tree))
    leaves = np.empty(len(posteriorgram), np.int32)
    call(lib.vk_best_words, posteriorgram, *posteriorgram.shape, (*arrays, len(tree.phones)), beam, leaves)
    return leaves
