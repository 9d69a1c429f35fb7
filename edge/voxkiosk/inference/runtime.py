"""Runs one TFLite graph. This is the only module that imports an interpreter."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from ai_edge_litert.interpreter import Interpreter

    RUNTIME = "ai-edge-litert"
except ImportError:  # 32-bit Raspberry Pi OS has only its predecessor
    from tflite_runtime.interpreter import Interpreter

    RUNTIME = "tflite-runtime"

Floats = NDArray[np.float32]


def softmax(scores: Floats) -> Floats:
    """A graph's scores as probabilities, along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


@contextmanager
def native_notices_hidden() -> Iterator[None]:
    """TFLite's C++ code writes notices to standard error, and has no switch for that."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class Graph:
    """A graph with named float inputs and outputs. Only one thread at a time may call it."""

    def __init__(self, source: Path | bytes, threads: int = 1) -> None:
        self._threads = threads
        self._reloading: Callable[[], AbstractContextManager[Path]] | None = None
        self._open(source)

    def _open(self, source: Path | bytes) -> None:
        where = {"model_content": source} if isinstance(source, bytes) else {"model_path": str(source)}
        self._interpreter = Interpreter(**where, num_threads=self._threads)
        signature = self._interpreter.get_signature_runner()
        self._inputs = {name: d["index"] for name, d in signature.get_input_details().items()}
        self._outputs = {name: d["index"] for name, d in signature.get_output_details().items()}
        self._shapes: dict[str, tuple[int, ...]] = {}
        self.most_values = 0
        """The largest total input size so far. The interpreter never frees the memory of that call."""

    def unload(self, reloading: Callable[[], AbstractContextManager[Path]]) -> None:
        """Frees the weights and the working memory. `reloading` gives the file for the next use."""
        if not self._reloading:
            del self._interpreter
        self._reloading, self._shapes, self.most_values = reloading, {}, 0

    def load(self) -> None:
        """Undoes `unload` ahead of the next use."""
        if self._reloading:
            with self._reloading() as path, native_notices_hidden():
                self._open(path)
                self._interpreter.allocate_tensors()
            self._reloading = None

    def __call__(self, **inputs: NDArray[Any]) -> dict[str, Floats]:
        self.fill(inputs)
        return self.invoke()

    def fill(self, inputs: Mapping[str, NDArray[Any]]) -> None:
        self.resize({name: value.shape for name, value in inputs.items()})
        for name, value in inputs.items():
            self.input(name)[...] = value

    def reset_state(self) -> None:
        """Clears the state that a fused recurrent layer would carry into the next call."""
        if self._shapes:
            self._interpreter.reset_all_variables()

    def resize(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """Sets the shapes of inputs. If one changes, the contents of every input are lost."""
        changed = {name: shape for name, shape in shapes.items() if self._shapes.get(name) != shape}
        if changed:
            self.load()
            for name, shape in changed.items():
                self._interpreter.resize_tensor_input(self._inputs[name], shape)
            with nullcontext() if self._shapes else native_notices_hidden():
                self._interpreter.allocate_tensors()
            self._shapes |= changed
            self.most_values = max(self.most_values, sum(map(math.prod, self._shapes.values())))

    def input(self, name: str) -> Floats:
        """The input's own memory, to write in place. Drop it before the next `resize` or `invoke`."""
        view: Floats = self._interpreter.tensor(self._inputs[name])()
        return view

    def run(self) -> None:
        self._interpreter.invoke()

    def output(self, name: str) -> Floats:
        """The output's own memory, which must be dropped as an `input` is."""
        view: Floats = self._interpreter.tensor(self._outputs[name])()
        return view

    def invoke(self, wanted: Iterable[str] = ()) -> dict[str, Floats]:
        """Copies of the wanted outputs; by default of all."""
        self.run()
        return {name: self._interpreter.get_tensor(self._outputs[name]) for name in wanted or self._outputs}
