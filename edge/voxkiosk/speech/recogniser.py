"""Whisper's decoder on a short window: the free transcript, and the likelihood of other wordings."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.encoder import MAX_FRAMES, WIDTH
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.pooling import pooled
from voxkiosk.speech.tokenizers import BytePairs

END, START, NO_TIMESTAMPS = "<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"
_MASKED = -1e4  # added to an attention score
_FRAMES_PER_TOKEN = 7  # about seven tokens a second: above any real speech, so more is a loop
_TOP_K, _STRIDES = 192, 1024
_COMMON_TOKENS = 8192  # tokens are numbered by frequency, and these are 87% of the likely ones
_SHORTLIST_ROWS, _MEMORY_ROWS = 8, 64  # at a time: a graph keeps the memory of its largest input


class Wording(NamedTuple):
    context: str
    text: str
    ends: bool
    """Whether the transcript ends with it."""


class _Step(NamedTuple):
    """One step of the greedy transcript."""

    state: Floats
    total: float
    """The log-sum-exp of all tokens' logits."""
    token: int


class Recogniser:
    """Call `listen` with a window's encoder output, then ask about that window."""

    def __init__(self, models: ModelSet) -> None:
        self._memory, self._decoder = models.graph("memory"), models.graph("decoder")
        self._shortlist = models.graph("shortlist")
        self._tokenizer = BytePairs.of(models, "decoder")
        self._embeddings = models.rows("decoder", "embeddings", _COMMON_TOKENS)
        self._steps, self._positions, self._padding, self._padding_bias = (
            models.table("decoder", table) for table in ("steps", "positions", "padding", "padding_bias")
        )
        self._padding = self._padding.astype(np.float32)
        self._end, *self._opening = self._tokenizer.numbers([END, START, NO_TIMESTAMPS])
        self._word_tokens = lru_cache(maxsize=2048)(self._tokenizer.split)
        self._window, self._counts = np.zeros((0, WIDTH), np.float32), np.zeros(0, np.intp)
        self._steps_taken: list[_Step] = []

    def listen(self, frames: Floats, spoken_pairs: NDArray[np.intp] | None = None) -> None:
        """It is faster if it is told where the speech is."""
        self._window, self._counts = pooled(frames, spoken_pairs)

    def transcribe(self) -> str:
        """Greedy, with the length capped by the duration, and cut where it starts to loop."""
        limit = 8 + int(self._counts.sum()) // _FRAMES_PER_TOKEN
        self._prepare(new=1, past=limit, frames=len(self._window))
        mask = np.full((1, limit + 1), _MASKED, np.float32)
        mask[0, -1] = 0
        tokens, self._steps_taken = list(self._opening), []
        for position in range(limit):
            self._decoder.input("tokens")[...] = self._embed([tokens[position]], [position])
            self._decoder.input("mask")[...] = mask
            outputs = self._decoder.invoke()
            states = outputs.pop("states")
            for name, rows in outputs.items():
                self._decoder.input(f"past_{name}")[:, position] = rows[:, 0]
            mask[0, position] = 0
            if position + 1 < len(self._opening):
                continue
            likely, logits = self._top_k(states[0], self._shortlist(states=states)["rough"][0], _TOP_K)
            token = int(likely[logits.argmax()])
            self._steps_taken.append(_Step(states[0], _log_sum_exp(logits), token))
            if token == self._end:
                break
            tokens.append(token)
            if surplus := _looped(tokens):
                del tokens[-surplus:]
                break
        return self._tokenizer.text(tokens).strip()

    def upper_bounds(self, wordings: Sequence[Wording]) -> Floats:
        """An upper bound on `log_likelihoods` that costs no pass of the decoder.

        The transcript's own steps score a wording up to and with its first token that departs from them.
        """
        taken = [step.token for step in self._steps_taken]
        bounds = np.zeros(len(wordings), np.float32)
        for number, (context, text, ends) in enumerate(wordings):
            if (given := self._tokens(context)) != taken[: len(given)]:
                continue
            tokens = [*self._tokens(text), *[self._end] * ends]
            for token, step in zip(tokens, self._steps_taken[len(given) :], strict=False):
                bounds[number] += min(self._logits(step.state, [token])[0] - step.total, 0)
                if token != step.token:
                    break
        return bounds

    def log_likelihoods(self, wordings: Sequence[Wording], with_audio: bool = True) -> Floats:
        """The log probability of each wording after its context.

        Wordings that start alike share those tokens, and the whole tree is one pass of the decoder.
        Without audio the decoder is a language model, and gives the wording's prior.
        """
        tokens, parents, paths = [self._opening[0]], [-1], []
        children: dict[tuple[int, int], int] = {}
        for context, text, ends in wordings:
            given = [*self._opening[1:], *self._tokens(context)]
            ids = [*given, *self._tokens(text), *[self._end] * ends][: len(self._positions)]
            node, path = 0, []
            for token, following in pairwise(ids):
                if (node, token) not in children:
                    children[node, token] = len(tokens)
                    tokens.append(token)
                    parents.append(node)
                node = children[node, token]
                path.append((node, following))
            paths.append(path[len(given) - 1 :])
        self._prepare(new=len(tokens), past=1, frames=len(self._window) * with_audio)
        states = self._states_of_tree(tokens, parents)
        totals, needed = (
            np.zeros(len(states), np.float32),
            sorted({node for path in paths for node, _ in path}),
        )
        for start in range(0, len(needed), _SHORTLIST_ROWS):
            rows = needed[start : start + _SHORTLIST_ROWS]
            for node, rough in zip(rows, self._shortlist(states=states[rows])["rough"], strict=True):
                totals[node] = _log_sum_exp(self._top_k(states[node], rough, _TOP_K // 4)[1])
        scored = []
        for path in paths:
            nodes, chosen = np.array(path, int).reshape(-1, 2).T
            logits = np.einsum("nd,nd->n", states[nodes], self._embeddings[chosen]) * self._steps[chosen]
            scored.append(np.minimum(logits - totals[nodes], 0).sum())
        return np.array(scored, np.float32)

    def _tokens(self, text: str) -> list[int]:
        return [token for word in text.split() for token in self._word_tokens(word)]

    def _states_of_tree(self, tokens: list[int], parents: list[int]) -> Floats:
        seen = np.eye(len(tokens), dtype=bool)
        for node, parent in enumerate(parents[1:], 1):
            seen[node] |= seen[parent]
        self._decoder.input("tokens")[...] = self._embed(tokens, (seen.sum(1) - 1).tolist())
        self._decoder.input("mask")[...] = np.where(np.pad(seen, ((0, 0), (1, 0))), 0, _MASKED)
        return self._decoder.invoke()["states"]

    def _prepare(self, new: int, past: int, frames: int) -> None:
        """Sizes the graph, empties its cache, and writes the window followed by the padding.

        Whisper expects 30 s and loops without them. A few pooled keys stand in for the missing silence.
        """
        layers, _, heads, silent, size = self._padding.shape
        length = frames + silent
        shapes: dict[str, tuple[int, ...]] = {"tokens": (new, heads * size), "mask": (new, past + new)}
        for n in range(layers):
            shapes[f"past_keys{n}"] = shapes[f"past_values{n}"] = (heads, past, size)
            shapes[f"audio_keys{n}"] = shapes[f"audio_values{n}"] = (heads, length, size)
            shapes[f"audio_bias{n}"] = (heads, 1, length)
        self._decoder.resize(shapes)
        for start in range(0, frames, _MEMORY_ROWS):
            for name, rows in self._memory(frames=self._window[start : start + _MEMORY_ROWS]).items():
                self._decoder.input(name)[:, start : start + rows.shape[1]] = rows
        for n in range(layers):
            for part, padding in zip(("keys", "values"), self._padding[n], strict=True):
                self._decoder.input(f"past_{part}{n}").fill(0)
                self._decoder.input(f"audio_{part}{n}")[:, frames:] = padding
            self._decoder.input(f"audio_bias{n}")[:, 0, :frames] = np.log(self._counts[:frames])
            missing = np.log(max(MAX_FRAMES - self._counts[:frames].sum(), 1))
            self._decoder.input(f"audio_bias{n}")[:, 0, frames:] = self._padding_bias[n] + missing

    def _embed(self, tokens: list[int], positions: list[int]) -> Floats:
        vectors: Floats = self._embeddings[tokens] * self._steps[tokens, None] + self._positions[positions]
        return vectors

    def _top_k(self, state: Floats, rough: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
        """At least the `count` best tokens by the low-rank scores, and their exact logits."""
        # The best of each of many strides bound the count-th best, at a tenth of the cost of selecting it.
        bests = rough[: len(rough) // _STRIDES * _STRIDES].reshape(-1, _STRIDES).max(axis=0)
        likely = np.flatnonzero(rough >= np.partition(bests, -count)[-count])
        return likely, self._logits(state, likely)

    def _logits(self, state: Floats, tokens: Sequence[int] | NDArray[np.intp]) -> Floats:
        return np.asarray((self._embeddings[tokens].astype(np.float32) @ state) * self._steps[tokens])


def _log_sum_exp(logits: Floats) -> float:
    top = logits.max()
    return float(top + np.log(np.exp(logits - top).sum()))


def _looped(tokens: list[int]) -> int:
    """How many tokens at the end only repeat the ones before them, once that has gone on too long."""
    for period in range(1, len(tokens) // 3 + 1):
        repeats = max(3, -(-10 // period))  # people do say "no, no, no"
        if tokens[-period * repeats :] == tokens[-period:] * repeats:
            return period * (repeats - 1)
    return 0
