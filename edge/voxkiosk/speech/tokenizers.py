"""Words to the token numbers of the two language models, from the vocabulary in a `tokenizer.json`.

The `tokenizers` library gives the same numbers, and the tests compare the two. It needs 20 MB,
a tenth of what the daemon may use, while these vocabularies are plain English and need 2 MB.
"""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.modelset import ModelSet

# How GPT-2's vocabulary writes a space, and what it never merges across.
_SPACE = "Ġ"
_UNMERGED = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+")


def token_tables(tokenizer_json: str | bytes) -> tuple[NDArray[np.bytes_], NDArray[np.intp]]:
    """The tokens by number, and the numbers in the order of the tokens."""
    numbers = json.loads(tokenizer_json)["model"]["vocab"]
    texts = np.array([text.encode() for text in sorted(numbers, key=numbers.get)])
    return texts, texts.argsort()


class Tokens:
    def __init__(self, texts: NDArray[np.bytes_], order: NDArray[np.intp]) -> None:
        self._texts, self._order = texts, order

    @classmethod
    def of(cls, models: ModelSet, name: str) -> Self:
        path = models.file(name, "tokenizer.json")
        key = "tokens", models.entry(name).files[path.name]
        return cls(*models.cache.arrays(key, lambda: token_tables(path.read_bytes())))

    def number(self, text: str) -> int | None:
        if len(key := text.encode()) > self._texts.itemsize:
            return None
        place = self._texts.searchsorted(np.array(key, self._texts.dtype), sorter=self._order)
        found = int(self._order[min(int(place), len(self._order) - 1)])
        return found if self._texts[found] == key else None

    def numbers(self, texts: Iterable[str]) -> list[int]:
        """Of those texts that are tokens."""
        return [number for text in texts if (number := self.number(text)) is not None]


class WordPieces(Tokens):
    """BERT's WordPiece: the longest match first."""

    def split(self, word: str) -> list[int]:
        """For a word of `words_of`."""
        parts = re.findall(r"[^\W_]+|\S", word)
        return [piece for part in parts for piece in self._pieces(part) or self.numbers(["[UNK]"])]

    def _pieces(self, part: str) -> list[int]:
        pieces, start = [], 0
        while start < len(part) <= 100:
            for stop in range(min(len(part), start + self._texts.itemsize), start, -1):
                if (number := self.number("##" * bool(start) + part[start:stop])) is not None:
                    break
            else:
                return []
            pieces.append(number)
            start = stop
        return pieces


class BytePairs(Tokens):
    """The byte-pair encoding of GPT-2 and Whisper: the pair with the lowest number merges first."""

    def split(self, word: str) -> list[int]:
        """For a word that follows a space. Letters that the vocabulary lacks are left out."""
        parts = (
            part.encode().decode("latin-1").replace(" ", _SPACE) for part in _UNMERGED.findall(f" {word}")
        )
        return [piece for part in parts for piece in self.numbers([part]) or self._merged(part)]

    def piece(self, number: int) -> str:
        """As the vocabulary writes it."""
        return str(self._texts[number].decode())

    def capitalised(self, number: int) -> int:
        """The token that begins the same word with a capital, if there is one."""
        piece = self.piece(number)
        return self.number(piece[:2].upper() + piece[2:]) or number

    def text(self, numbers: list[int]) -> str:
        written = b"".join(self._texts[numbers]).decode().replace(_SPACE, " ")
        return re.sub(r"<\|\w+\|>", "", written).encode("latin-1").decode(errors="replace")

    def _merged(self, part: str) -> list[int]:
        pieces = [letter for letter in part if self.number(letter) is not None]
        while True:
            pairs = enumerate(self.number(left + right) for left, right in pairwise(pieces))
            if not (known := [(number, place) for place, number in pairs if number is not None]):
                return self.numbers(pieces)
            place = min(known)[1]
            pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]
