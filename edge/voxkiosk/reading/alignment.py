"""Finds a text's words in a posteriorgram, where the reader may skip, repeat and add words.

A Viterbi search over CTC states. Each pronunciation is a chain of phones and blanks. Between two words lies
a gap state, which takes silence and any speech that is not in the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from voxkiosk.dsp.alignment import text_path
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.phones import BLANK, PHONES

_GAP = len(PHONES)  # the gap states' column among the frame scores


@dataclass(frozen=True)
class Costs:
    """In nats. Skipping is dear, so that a doubtful word is aligned, and the score model decides on it."""

    substitution: float = 4.0
    """A frame of another phone, in place of the text's."""
    deletion: float = 6.0
    """A phone of the text on a silent frame."""
    insertion: float = 4.5
    """A frame of another phone within a word."""
    added: float = 4.0
    """A frame of any phone between words."""
    wait: float = 0.05
    """A silent frame within a word, so that a word does not reach across a pause."""
    skip: float = 10.0
    skipped_word: float = 2.0
    repeat: float = 7.0
    repeated_word: float = 0.05


@dataclass(frozen=True)
class Occurrence:
    """One reading of one word."""

    word: int
    phones: bytes
    frames: tuple[int, ...]
    """Where each phone is likeliest."""
    first: int
    last: int


class _States:
    """Laid out as `vk_text_states` in voxkiosk.h."""

    def __init__(self, words: Sequence[Sequence[bytes]]) -> None:
        boundaries = len(words) + 1
        exits = boundaries + sum(2 * len(phones) - 1 for own in words for phones in own)
        entries, nowhere = exits + boundaries, exits + 2 * boundaries
        self.symbols, self.sources, self.leads_to = [_GAP], [exits, nowhere, nowhere], [0]
        self.chains: list[tuple[int, bytes, int]] = [(-1, b"", 0)]
        """By state: its word, its pronunciation, and its place in that chain."""
        for word, pronunciations in enumerate(words):
            for phones in pronunciations:
                for place in range(2 * len(phones) - 1):
                    state, is_phone = len(self.symbols), place % 2 == 0
                    self.symbols.append(phones[place // 2] if is_phone else BLANK)
                    needs_no_blank = is_phone and place and self.symbols[-3] != self.symbols[-1]
                    previous = state - 1 if place else entries + word
                    self.sources += state, previous, state - 2 if needs_no_blank else nowhere
                    self.leads_to.append(word + 1 if place == 2 * len(phones) - 2 else -1)
                    self.chains.append((word, phones, place))
            self.symbols.append(_GAP)
            self.sources += exits + word + 1, nowhere, nowhere
            self.leads_to.append(word + 1)
            self.chains.append((-1, b"", 0))


def align(chances: Floats, words: Sequence[Sequence[bytes]], costs: Costs = Costs()) -> list[Occurrence]:
    """In the order spoken, for words given as their pronunciations. An omitted word has no occurrence."""
    states = _States(words)
    jumps = costs.skip, costs.skipped_word, costs.repeat, costs.repeated_word
    path = text_path(_frame_scores(chances, costs), states.symbols, states.sources, states.leads_to, jumps)
    occurrences: list[Occurrence] = []
    spans: list[range] = []
    for state, run in groupby(range(len(path)), path.__getitem__):
        word, phones, place = states.chains[state]
        if word >= 0 and place % 2 == 0:
            own = list(run)
            spans = [*spans[: place // 2], range(own[0], own[-1] + 1)]
            if len(spans) == len(phones):
                peaks = (
                    s.start + int(chances[s.start : s.stop, p].argmax())
                    for s, p in zip(spans, phones, strict=True)
                )
                occurrences.append(Occurrence(word, phones, tuple(peaks), spans[0][0], spans[-1][-1]))
    return occurrences


def _frame_scores(chances: Floats, costs: Costs) -> Floats:
    blank = chances[:, BLANK : BLANK + 1]
    sound = np.maximum(1 - blank, 1e-6)
    scores = np.hstack([chances + np.exp(-costs.substitution) * sound + np.exp(-costs.deletion), blank])
    scores[:, BLANK : BLANK + 1] = (blank + np.exp(-costs.insertion) * sound) * np.exp(-costs.wait)
    scores[:, _GAP:] += np.exp(-costs.added) * sound
    return np.log(scores, dtype=np.float32)
