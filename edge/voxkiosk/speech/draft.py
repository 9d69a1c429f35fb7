"""A guess at the transcript from the posteriorgram, for speculative decoding.

The decoder checks several guessed tokens in one pass, and keeps those that it would have written itself.
So a poor draft costs time, and changes no word.
"""

import string

from voxkiosk.dsp.word_search import WordTree, best_words
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech import phones
from voxkiosk.speech.tokenizers import BytePairs

_SMOOTHING, _LM_WEIGHT, _BEAM_NATS = 0.05, 0.3, 5
_LETTERS_A_DIGIT = 4
# Where to look for a written token in the draft, relative to its expected place: the likeliest first.
_OFFSETS = (0, 1, -1, 2, 3, -2)
_NO_LETTERS = str.maketrans("", "", string.punctuation + string.digits + "ġ")  # the last stands for a space
_SENTENCE_ENDS = (".", "?", "!")


class Draft:
    """Keeps its place while the decoder writes, also through tokens that it guessed wrongly."""

    def __init__(self, tokens: list[int], tokenizer: BytePairs) -> None:
        self._tokens, self._tokenizer = tokens, tokenizer
        self._pieces = [tokenizer.piece(token).lower() for token in tokens]
        self._place = self._letters_ahead = 0
        self._opens_sentence, self._is_lost = True, False

    def ahead(self, count: int) -> list[int]:
        tokens = self._tokens[self._place : self._place + count]
        if tokens and self._opens_sentence:
            tokens[0] = self._tokenizer.capitalised(tokens[0])
        return tokens

    def follow(self, token: int) -> None:
        """Notes the token that the decoder wrote."""
        piece = self._tokenizer.piece(token).lower()
        self._opens_sentence, letters = piece in _SENTENCE_ENDS, _letters(piece)
        # A short token away from its place is more likely another use of the same word.
        for offset in _OFFSETS if letters > 2 - self._is_lost else _OFFSETS[: 2 if letters else 1]:
            if 0 <= (place := self._place + offset) < len(self._pieces) and self._pieces[place] == piece:
                self._place, self._letters_ahead, self._is_lost = place + 1, 0, False
                return
        # A misheard word has about the length of the true one.
        self._letters_ahead += letters
        self._is_lost |= letters > 0
        for guessed in map(_letters, self._pieces[self._place :]):
            if 2 * self._letters_ahead <= guessed or not guessed:
                break
            self._letters_ahead -= guessed
            self._place += 1


class Drafter:
    def __init__(self, models: ModelSet, tokenizer: BytePairs) -> None:
        tree = WordTree(*(models.table("shortlist", name) for name in WordTree._fields))
        self._tree = tree._replace(costs=_LM_WEIGHT * tree.costs)
        self._spellings, self._tokenizer = models.table("shortlist", "spellings"), tokenizer
        self._full_stop = tokenizer.numbers(["."])

    def draft(self, posteriorgram: Floats) -> Draft:
        leaves = best_words(phones.smoothed(posteriorgram, _SMOOTHING), self._tree, _BEAM_NATS)
        spellings = self._spellings[leaves[leaves > 0]]
        return Draft([*spellings[spellings > 0].tolist(), *self._full_stop], self._tokenizer)


def _letters(piece: str) -> int:
    return len(piece.translate(_NO_LETTERS)) + _LETTERS_A_DIGIT * sum(map(str.isdigit, piece))
