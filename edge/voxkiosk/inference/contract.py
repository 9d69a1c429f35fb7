"""How a grader or tagger that reads frames is run. docs/reference/importing.md tells users."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from voxkiosk.inference.features import Role, widths
from voxkiosk.inference.runtime import Floats, Graph, softmax

INPUT, OUTPUT = "frames", "scores"


class Contract(BaseModel):
    """`reads` in the settings of a manifest entry."""

    model_config = ConfigDict(frozen=True)

    role: Role
    features: str
    """A key of `FEATURES`."""
    shape: tuple[PositiveInt | None, ...] = Field(min_length=2, max_length=3)
    """`(1, frames, width)` or `(frames, width)`. `frames` is None if the model takes any number."""
    columns: list[str] = Field(min_length=1)
    """A grader's scales, or a tagger's labels."""
    logits: bool = False
    """Whether a softmax must turn each row of the output into probabilities."""

    @model_validator(mode="after")
    def _made_for_these_features(self) -> Self:
        if widths(self.role).get(self.features, 0) != self.shape[-1]:
            raise ValueError(f"this release has no {self.features!r} features of {self.shape[-1]} values")
        return self

    @property
    def frames(self) -> int | None:
        return self.shape[-2]

    def shaped(self, window: Floats) -> Floats:
        return window.reshape([size or -1 for size in self.shape])

    def read(self, outputs: Iterable[Any]) -> Floats:
        """One value for each column: the mean over the windows and, if each has several rows, over those."""
        rows = np.concatenate([np.reshape(output, (-1, len(self.columns))) for output in outputs])
        if self.logits:
            rows = softmax(rows)
        return np.asarray(rows.mean(axis=0), np.float32)

    def run(self, graph: Graph, windows: Iterable[Floats]) -> Floats:
        return self.read(score(graph, self.shaped(window)) for window in windows)


def score(graph: Graph, window: Floats) -> Floats:
    """Resets any recurrent state first, so that no window, and so no take, affects the next."""
    graph.reset_state()
    return graph(**{INPUT: window})[OUTPUT]
