"""The decoder's embeddings: tokens to vectors, and its states to the logits of tokens."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats

Tokens = Sequence[int] | NDArray[np.intp]

_COMMON_TOKENS = 8192  # tokens are numbered by frequency, and these are 87% of the likely ones
_STRIDES = 1024
_EXACT_ROWS = 80  # at a time: the daemon maps a larger array anew, which takes longer than its use
_ROWS = 10  # at a time: a graph keeps the memory of its largest input


class OutputLayer:
    """A low-rank graph gives every token a rough score, and only the best get their exact logit."""

    def __init__(self, models: ModelSet) -> None:
        self._shortlist = models.graph("shortlist")
        self._embeddings = models.rows("decoder", "embeddings", _COMMON_TOKENS)
        self._steps = models.table("decoder", "steps")

    def embeddings(self, tokens: Tokens) -> Floats:
        return np.asarray(self._embeddings[tokens] * self._steps[tokens, None])

    def logits_by_row(self, states: Floats, tokens: Tokens) -> Floats:
        """Each state's logit for its own token."""
        return np.asarray(np.einsum("nd,nd->n", states, self.embeddings(tokens)))

    def likeliest(self, states: Floats, count: int) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """For each state, at least the `count` best tokens by their rough scores, and their exact logits."""
        for row, state in enumerate(states):
            if not row % _ROWS:
                self._shortlist.fill({"states": states[row : row + _ROWS]})
                self._shortlist.run()
            likely = _best(self._shortlist.output("rough")[row % _ROWS], count)
            rows = self._embeddings[likely]
            parts = [
                rows[n : n + _EXACT_ROWS].astype(np.float32) @ state for n in range(0, len(rows), _EXACT_ROWS)
            ]
            yield likely, np.concatenate(parts) * self._steps[likely]


def _best(scores: Floats, count: int) -> NDArray[np.intp]:
    # The best of each of many strides bound the count-th best, at a tenth of the cost of selecting it.
    bests = scores[: len(scores) // _STRIDES * _STRIDES].reshape(-1, _STRIDES).max(axis=0)
    bests.partition(-count)
    return (scores >= bests[-count]).nonzero()[0]
