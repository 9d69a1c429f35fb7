"""The phone set, decoding of posteriorgrams, and the phonetic edit distance."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.runtime import Floats

BLANK = 0
# ARPAbet without stress. A pronunciation is a byte string of positions in this list.
PHONES = (
    "- AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH"
).split()
_VOWELS = "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW"
# Groups of phones that are confused under accents, noise and a narrow band.
_CONFUSABLE = (
    *("AA AO AH AW OW", "AE EH EY AY AH", "IH IY EY EH Y", "UH UW OW W", "ER AH R", "OY AO AY", "L R W OW"),
    *("P T K", "B D G", "P B F V", "T D TH DH", "K G HH", "F TH S HH", "S Z SH ZH", "CH JH SH T", "V W DH Z"),
    "M N NG L",
)
_NEAR_FRAMES = 7

Prefixes = Sequence[tuple[int, int]]
"""Each is a sequence's index and the length of its prefix."""


def spelt(phones: str) -> bytes:
    return bytes(PHONES.index(phone) for phone in phones.split())


def best_path(scores: Floats) -> bytes:
    """The most likely phone of each frame, less blanks and repeats."""
    path = scores.argmax(axis=1)
    return bytes(path[(path != BLANK) & (np.diff(path, prepend=BLANK) != 0)].tolist())


def likely_frames(posteriorgram: Floats) -> NDArray[np.intp]:
    return np.flatnonzero(posteriorgram[:, BLANK] < 0.5)


def near_phones(posteriorgram: Floats, radius: int) -> NDArray[np.intp]:
    near = likely_frames(posteriorgram)[:, None] + np.arange(-radius, radius + 1)
    return np.flatnonzero(np.bincount(near.clip(0, len(posteriorgram) - 1).ravel()))


def near_speech(posteriorgram: Floats) -> Floats:
    """Only the frames around likely phones. In a long silence, any phrase could be aligned somewhere."""
    return posteriorgram[near_phones(posteriorgram, _NEAR_FRAMES)]


def _padded(sequences: Sequence[bytes]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    lengths = np.fromiter(map(len, sequences), np.intp)
    return np.array(sequences, np.bytes_).view(np.uint8).reshape(len(sequences), -1), lengths


@cache
def _substitution_costs() -> Floats:
    is_vowel = np.isin(np.arange(len(PHONES)), list(spelt(_VOWELS)))
    costs = np.where(is_vowel[:, None] == is_vowel, np.where(is_vowel, 0.7, 1.0), 1.4).astype(np.float32)
    for group in _CONFUSABLE:
        members = list(spelt(group))
        costs[np.ix_(members, members)] = 0.5
    np.fill_diagonal(costs, 0)
    return costs


@cache
def _confusions() -> Floats:
    confusions = np.exp(-5 * _substitution_costs())
    confusions[BLANK] = 1
    np.fill_diagonal(confusions, 0)
    confusions[:, BLANK] = confusions.max(axis=1)
    return np.asarray(confusions / confusions.sum(1, keepdims=True))


def smoothed(posteriorgram: Floats, share: float) -> Floats:
    """Moves a share of each phone's probability to similar phones, and a little to all.

    The phone model is overconfident: people drop consonants, and noise hides them.
    """
    return np.asarray((1 - share) * posteriorgram + share * posteriorgram @ _confusions())


def distances(these: Sequence[bytes], those: Sequence[bytes], prefixes: Prefixes | None = None) -> Floats:
    """The edit distance of every pair over the longer one's length. Similar phones are cheap to swap.

    With `prefixes`, the columns are for those prefixes of `those`, at no extra computation.
    """
    (left, left_lengths), (right, right_lengths) = _padded(these), _padded(those)
    columns, ends = np.array(prefixes).T if prefixes else (np.arange(len(those)), right_lengths)
    # Costs are in tenths. Subtracting 1.0 for each phone on the right makes insertions a running minimum.
    swaps = (np.rint(10 * _substitution_costs()).astype(np.int16) - 10)[:, right.T]
    order = np.argsort(-left_lengths)
    left, reached = left[order], np.zeros((len(these), right.shape[1] + 1, len(those)), np.int16)
    for position, count in enumerate((left_lengths[:, None] > np.arange(left.shape[1])).sum(axis=0)):
        row = reached[:count]
        swapped = row[:, :-1] + swaps[left[:count, position]]
        row += 10
        np.minimum(row[:, 1:], swapped, out=row[:, 1:])
        for shift in 2 ** np.arange(right.shape[1].bit_length()):
            row[:, shift:] = np.minimum(row[:, shift:], row[:, :-shift])
    edits = reached[:, ends, columns][np.argsort(order)] / 10 + ends
    return np.asarray(edits / np.maximum(np.maximum(left_lengths[:, None], ends), 1), np.float32)
