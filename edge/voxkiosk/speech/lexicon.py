"""Pronunciations: from CMUdict, and from a letter-to-sound model for the words that it lacks."""

import bisect
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from voxkiosk.inference.cache import Cache
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.phones import PHONES, best_path

LETTERS = " 'abcdefghijklmnopqrstuvwxyz"
# The stored dictionary is sorted lines of a word, a space, and one byte for each phone: its index plus this.
PHONE_BYTE = 48


def letter_inputs(word: str) -> Floats:
    """One-hot letters, with a space at each end."""
    known = [LETTERS.index(letter) for letter in f" {word} " if letter in LETTERS]
    return np.eye(len(LETTERS), dtype=np.float32)[known]


@lru_cache(maxsize=1)  # one copy for all of a model set's engines
def _dictionary(path: Path, version: str, cache: Cache) -> bytes:
    return cache.value(("dictionary", version), lambda: b"\n" + zlib.decompress(path.read_bytes()))


class Lexicon:
    def __init__(self, models: ModelSet) -> None:
        self._models = models
        # Searched in place: as a dict it would take ten times the memory.
        path = models.file("lexicon", "dictionary.zlib")
        self._lines = _dictionary(path, models.version("lexicon"), models.cache)
        self.listed = lru_cache(maxsize=4096)(self._look_up)
        self.word = lru_cache(maxsize=4096)(self._pronounce)

    def phrase(self, words: Iterable[str]) -> bytes:
        return b"".join(map(self.word, words))

    def _line_around(self, offset: int) -> bytes:
        start = self._lines.rfind(b"\n", 0, offset) + 1
        return self._lines[start : self._lines.find(b"\n", start)]

    def _look_up(self, word: str) -> bytes | None:
        key = word.encode() + b" "
        line = self._line_around(bisect.bisect(range(len(self._lines)), key, 1, key=self._line_around))
        return bytes(byte - PHONE_BYTE for byte in line[len(key) :]) if line.startswith(key) else None

    def _pronounce(self, word: str) -> bytes:
        if listed := self.listed(word):
            return listed
        scores = self._models.graph("lexicon")(inputs=letter_inputs(word))["scores"]
        return best_path(scores.reshape(-1, len(PHONES)))
