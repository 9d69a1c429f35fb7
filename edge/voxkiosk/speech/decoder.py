"""Runs Whisper's decoder graph, whose inputs hold a window's keys and values and those of past tokens."""

import numpy as np
from numpy.typing import NDArray

from voxkiosk.inference.encoder import MAX_FRAMES
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats

_MASKED = np.float32(-1e4)  # added to an attention score
_MEMORY_ROWS = 128  # at a time: a graph keeps the memory of its largest input

Cache = dict[str, Floats]
"""Inputs of the graph by name: all but its new tokens and their mask."""


class Decoder:
    def __init__(self, models: ModelSet) -> None:
        self._memory, self._graph = models.graph("memory"), models.graph("decoder")
        self._positions, padding, self._padding_bias = (
            models.table("decoder", table) for table in ("positions", "padding", "padding_bias")
        )
        self._padding = padding.astype(np.float32)
        self._shapes: dict[str, tuple[int, ...]] = {}
        self.max_tokens = len(self._positions)

    def start(self, frames: Floats, counts: NDArray[np.intp], new: int, past: int) -> None:
        """Sizes the graph, empties its past, and writes the window's frames followed by the padding.

        `counts` says how many encoder frames each stands for. Whisper expects 30 s and loops without
        them, so a few pooled keys stand in for the missing silence.
        """
        layers, _, heads, silent, size = self._padding.shape
        length, shapes = len(frames) + silent, {}
        for n in range(layers):
            shapes[f"past_keys{n}"] = shapes[f"past_values{n}"] = (heads, past, size)
            shapes[f"audio_keys{n}"] = shapes[f"audio_values{n}"] = (heads, length, size)
            shapes[f"audio_bias{n}"] = (heads, 1, length)
        self._resize(dict(shapes), new)
        for start in range(0, len(frames), _MEMORY_ROWS):
            for name, rows in self._memory(frames=frames[start : start + _MEMORY_ROWS]).items():
                self._graph.input(name)[:, start : start + rows.shape[1]] = rows
        missing = np.log(max(MAX_FRAMES - counts.sum(), 1))
        for n in range(layers):
            for part, padding in zip(("keys", "values"), self._padding[n], strict=True):
                self._graph.input(f"past_{part}{n}").fill(0)
                self._graph.input(f"audio_{part}{n}")[:, len(frames) :] = padding
            self._graph.input(f"audio_bias{n}")[:, 0, : len(frames)] = np.log(counts)
            self._graph.input(f"audio_bias{n}")[:, 0, len(frames) :] = self._padding_bias[n] + missing

    def saved(self, past: int) -> Cache:
        """A copy of the window and of the first `past` tokens, since resizing the graph loses them."""
        kept = {name: slice(past if name.startswith("past") else None) for name in self._shapes}
        return {name: self._graph.input(name)[:, rows].copy() for name, rows in kept.items()}

    def resume(self, cache: Cache, new: int) -> None:
        self._resize({name: values.shape for name, values in cache.items()}, new)
        for name, values in cache.items():
            self._graph.input(name)[...] = values

    def states(self, embeddings: Floats, seen: NDArray[np.bool_], keep_at: int | None = None) -> Floats:
        """One pass. `seen` gives each new token the past and new ones that it follows, and itself.

        With `keep_at`, the new tokens are written into the past from that place on.
        """
        self._graph.input("tokens")[...] = embeddings + self._positions[seen.sum(axis=1) - 1]
        self._graph.input("mask")[...] = ~seen * _MASKED
        outputs = self._graph.invoke(["states"] if keep_at is None else ())
        states = outputs.pop("states")
        for name, rows in outputs.items():
            self._graph.input(f"past_{name}")[:, keep_at:][:, : len(states)] = rows
        return states

    def _resize(self, shapes: dict[str, tuple[int, ...]], new: int) -> None:
        self._shapes, (heads, past, size) = shapes, shapes["past_keys0"]
        self._graph.resize(shapes | {"tokens": (new, heads * size), "mask": (new, past + new)})
