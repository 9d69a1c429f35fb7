"""Whisper's decoder on a short window: the free transcript, and the likelihood of other wordings."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from voxkiosk.inference.encoder import WIDTH
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.decoder import Cache, Decoder
from voxkiosk.speech.draft import Draft, Drafter
from voxkiosk.speech.output_layer import OutputLayer
from voxkiosk.speech.pooling import pooled
from voxkiosk.speech.tokenizers import BytePairs
from voxkiosk.speech.windows import spoken_pairs

END, START, NO_TIMESTAMPS = "<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"
_FRAMES_PER_TOKEN = 7  # about seven tokens a second: above any real speech, so more is a loop
_TOP_K = 192
_MOST_TOKENS_A_PASS = 6  # the newest token and five guesses. More guesses are seldom all right


class Wording(NamedTuple):
    context: str
    text: str
    ends: bool
    """Whether the transcript ends with it."""


class _Step(NamedTuple):
    """One step of the greedy transcript."""

    state: Floats
    logits: Floats
    """Of the likeliest tokens."""
    token: int


class Recogniser:
    """Call `transcribe` with a window's encoder output, then ask about other wordings of that window."""

    def __init__(self, models: ModelSet) -> None:
        self._decoder, self._output = Decoder(models), OutputLayer(models)
        self._tokenizer = BytePairs.of(models, "decoder")
        self._drafter = Drafter(models, self._tokenizer)
        self._end, *self._opening = self._tokenizer.numbers([END, START, NO_TIMESTAMPS])
        self._word_tokens = lru_cache(maxsize=2048)(self._tokenizer.split)
        self._steps: list[_Step] = []
        self._cache: Cache | None = None

    def transcribe(self, frames: Floats, posteriorgram: Floats | None = None) -> str:
        """Greedy, with the length capped by the duration, and cut where it starts to loop.

        With the window's posteriorgram it is faster.
        """
        limit, tokens = 7 + len(frames) // _FRAMES_PER_TOKEN, list(self._opening)
        spoken, draft = None, Draft([], self._tokenizer)
        if posteriorgram is not None:
            spoken, draft = spoken_pairs(posteriorgram), self._drafter.draft(posteriorgram)
        self.forget()
        new = min(len(tokens) + len(draft.ahead(_MOST_TOKENS_A_PASS)), _MOST_TOKENS_A_PASS)
        self._decoder.start(*pooled(frames, spoken), new, past=limit + new)
        for step in islice(self._greedy_steps(draft, new, limit + new), limit):
            self._steps.append(step)
            if step.token == self._end:
                break
            tokens.append(step.token)
            if surplus := _looped(tokens):
                del tokens[-surplus:]
                break
        return self._tokenizer.text(tokens).strip()

    def forget(self) -> None:
        """Frees what is kept of the last window."""
        self._steps, self._cache = [], None

    def _greedy_steps(self, draft: Draft, new: int, past: int) -> Iterator[_Step]:
        """Each pass reads the newest token and the draft's next ones, and holds up to the first wrong one."""
        seen = np.pad(np.tri(new, dtype=bool), ((0, 0), (past, 0)))
        cached, unread = 0, self._opening
        while True:
            given = [*unread, *draft.ahead(new), *[self._end] * new]
            seen[:, :cached] = True
            states = self._decoder.states(self._output.embeddings(given[:new]), seen, cached)
            first = len(unread) - 1
            for row, (likely, logits) in enumerate(self._output.likeliest(states[first:], _TOP_K), first):
                draft.follow(token := int(likely[logits.argmax()]))
                yield _Step(states[row], logits, token)
                if token != given[row + 1]:
                    break
            cached, unread = cached + row + 1, [token]

    def upper_bounds(self, wordings: Sequence[Wording]) -> Floats:
        """An upper bound on `log_likelihoods` that costs no pass of the decoder.

        The transcript's own steps score a wording up to and with its first token that departs from them.
        """
        taken = [step.token for step in self._steps]
        owners, places, chosen = [], [], []
        for number, (context, text, ends) in enumerate(wordings):
            if (given := self._tokens(context)) != taken[: len(given)]:
                continue
            tokens = [*self._tokens(text), *[self._end] * ends]
            for place, token in zip(range(len(given), len(taken)), tokens, strict=False):
                owners.append(number)
                places.append(place)
                chosen.append(token)
                if token != taken[place]:
                    break
        states = np.array([step.state for step in self._steps])
        totals = np.array([_log_sum_exp(s.logits) if n in places else 0 for n, s in enumerate(self._steps)])
        scores = np.minimum(self._output.logits_by_row(states[places], chosen) - totals[places], 0)
        return np.bincount(np.array(owners, int), scores, len(wordings)).astype(np.float32)

    def log_likelihoods(self, wordings: Sequence[Wording], with_audio: bool = True) -> Floats:
        """The log probability of each wording after its context.

        The wordings make a tree with the transcript, and all its new tokens are one pass of the decoder.
        Without audio the decoder is a language model, and gives the wording's prior.
        """
        steps = self._steps if with_audio else []
        tokens = [*self._opening, *(step.token for step in steps)][: len(steps) + 1]
        known, parents, paths = len(tokens) * with_audio, [*range(-1, len(tokens) - 1)], []
        children = {(node, token): node + 1 for node, token in enumerate(tokens[1:])}
        for context, text, ends in wordings:
            given = [*self._opening[1:], *self._tokens(context)]
            ids = [*given, *self._tokens(text), *[self._end] * ends][: self._decoder.max_tokens]
            node, path = 0, []
            for token, following in pairwise(ids):
                if (node, token) not in children:
                    children[node, token] = len(tokens)
                    tokens.append(token)
                    parents.append(node)
                node = children[node, token]
                path.append((node, following))
            paths.append(path[len(given) - 1 :])

        states = np.zeros((len(tokens), WIDTH), np.float32)
        if len(tokens) > known:
            states[known:] = self._states_of_tree(tokens, parents, known)
        nodes, chosen = np.array([pair for path in paths for pair in path], int).reshape(-1, 2).T
        totals = np.zeros(len(tokens), np.float32)
        for node, step in enumerate(steps, 1):
            states[node], totals[node] = step.state, _log_sum_exp(step.logits)
        new = sorted(set(nodes[nodes >= known].tolist()))
        totals[new] = [_log_sum_exp(logits) for _, logits in self._output.likeliest(states[new], _TOP_K // 4)]
        scores = np.minimum(self._output.logits_by_row(states[nodes], chosen) - totals[nodes], 0)
        owners = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
        return np.bincount(owners, scores, len(paths)).astype(np.float32)

    def _tokens(self, text: str) -> list[int]:
        return [token for word in text.split() for token in self._word_tokens(word)]

    def _states_of_tree(self, tokens: list[int], parents: list[int], known: int) -> Floats:
        """Of all but the `known` first tokens, which are the transcript's. With none, there is no audio."""
        self._cache = self._cache or self._decoder.saved(past=len(self._steps) + 1)
        seen = np.eye(len(tokens), dtype=bool)
        for node, parent in enumerate(parents[1:], 1):
            seen[node] |= seen[parent]
        if known:
            self._decoder.resume(self._cache, new=len(tokens) - known)
        else:
            self._decoder.start(np.zeros((0, WIDTH), np.float32), np.zeros(0, np.intp), len(tokens), past=1)
            seen = np.pad(seen, ((0, 0), (1, 0)))  # the graph cannot have an empty past
        return self._decoder.states(self._output.embeddings(tokens[known:]), seen[known:])


def _log_sum_exp(logits: Floats) -> float:
    top = logits.max()
    return float(top + np.log(np.exp(logits - top).sum()))


def _looped(tokens: list[int]) -> int:
    """How many tokens at the end only repeat the ones before them, once that has gone on too long."""
    for period in range(1, len(tokens) // 3 + 1):
        repeats = max(3, -(-10 // period))  # people do say "no, no, no"
        if tokens[-1] == tokens[-1 - period] and tokens[-period * repeats :] == tokens[-period:] * repeats:
            return period * (repeats - 1)
    return 0
