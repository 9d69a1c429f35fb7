"""Words to the text model's input vectors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.rows import Rows
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.tokenizers import WordPieces

_LONGEST_WORD_PIECES = 6
_COMMON_PIECES = 2048


class Vocabulary:
    """Embeddings are 4-bit: a row's low half-bytes, then its high ones, less 7.5, times its step."""

    def __init__(
        self, tokenizer: WordPieces, embeddings: Rows | NDArray[np.uint8], steps: Floats, positions: Floats
    ):
        self._tokenizer, self._embeddings, self._steps = tokenizer, embeddings, steps
        self.positions = positions
        self._opening, self._closing, self._unknown = tokenizer.numbers(["[CLS]", "[SEP]", "[UNK]"])
        self._pieces = lru_cache(maxsize=8192)(self._split)

    @classmethod
    def of(cls, models: ModelSet) -> Self:
        tokenizer = WordPieces.of(models, "text")
        embeddings = models.rows("text", "embeddings", _COMMON_PIECES)
        return cls(tokenizer, embeddings, models.table("text", "steps"), models.table("text", "positions"))

    def sentence(self, words: Sequence[str]) -> tuple[Floats, list[int]]:
        """A vector for each token, and its word's position: -1 for the two that open and close it."""
        pieces = [(piece, place) for place, word in enumerate(words) for piece in self._pieces(word)]
        pieces = [(self._opening, -1), *pieces[: len(self.positions) - 2], (self._closing, -1)]
        tokens, places = zip(*pieces, strict=True)
        return self._vectors(list(tokens)) + self.positions[: len(tokens)], list(places)

    def meanings(self, words: Sequence[str]) -> Floats:
        """A unit vector for each word, out of context."""
        pieces = [self._pieces(word) for word in words]
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        sums = np.add.reduceat(self._vectors([piece for word in pieces for piece in word]), starts)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    def knows(self, word: str) -> bool:
        return len(self._pieces(word)) <= 2

    def _split(self, word: str) -> list[int]:
        return self._tokenizer.split(word)[:_LONGEST_WORD_PIECES] or [self._unknown]

    def _vectors(self, tokens: list[int]) -> Floats:
        packed = self._embeddings[tokens]
        levels = np.concatenate([packed & 15, packed >> 4], axis=1).astype(np.float32)
        return np.asarray((levels - 7.5) * self._steps[tokens, None])
