"""The kiosk's model set, and the engines that its tasks build from it: the grader, the tagger and so on."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from voxkiosk import __version__, audio
from voxkiosk.inference.low_memory import LowMemoryModelSet
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.packs import Pack
from voxkiosk.tasks.base import Attempt, Context, EngineT, Take, Task

REST_AFTER_S = 0.1  # by then the result is on its way
CLIPS = Path(__file__).with_name("clips")
"""Synthetic speech, one clip for each question of the clinic pack."""


def sample_take(question: Task) -> Take:
    """A bundled clip of the kind that the question asks for."""
    return Take(question, *audio.read_clip(CLIPS / f"{question.clip}.flac"))


class Models:
    """One set, shared by every task's engine. For one thread only."""

    def __init__(self, folder: Path | None, *packs: Pack) -> None:
        models = self._set = LowMemoryModelSet(folder)
        self._used = False
        self._rest_at = math.inf
        self._job: str | None = None
        self._engines: dict[object, Any] = {}
        self.versions = {"voxkiosk": __version__, **models.versions}
        self.prepare(*packs)

    def prepare(self, *packs: Pack) -> None:
        """Runs each kind of task in the packs, so that a damaged model shows before a person has spoken."""
        groups = set()
        for pack in packs:
            context = Context(self, pack)
            firsts = {question.task: question for question in reversed(pack.questions)}
            for question in (question for question in pack.questions if firsts[question.task] is question):
                self.begin(question)
                question.prepare(context)
                if question.clip and question.group not in groups:
                    take = sample_take(question)
                    attempt = Attempt(question, question.analyse(take, context), take)
                    if question.group:
                        question.conclude([attempt], context)
                        groups.add(question.group)
        self.begin(None)

    def get(self, engine: Callable[[ModelSet], EngineT]) -> EngineT:
        if engine not in self._engines:
            self._engines[engine] = engine(self._set)
        self._used = True
        return cast(EngineT, self._engines[engine])

    def rest(self, step: Task | None) -> None:
        """Call it often, with the visit's step. Only the graphs for that kind of step stay in memory.

        Once an analysis is well over, it gives back the memory that it touched, and loads the step's graphs.
        """
        changed = _job_of(step) != self._job
        if changed and step:
            self.begin(step)
        if time.monotonic() >= self._rest_at and not self._used:
            self._rest_at = math.inf
            self.begin(step)
            self._set.get_ready()
        elif self._used or changed:
            self._used, self._rest_at = False, min(self._rest_at, time.monotonic() + REST_AFTER_S)

    def begin(self, step: Task | None) -> None:
        """Unloads the graphs that this kind of step does not use. With None, that is all of them."""
        self._job = _job_of(step)
        self._set.begin(self._job)


def _job_of(step: Task | None) -> str | None:
    return (step.group or step.task) if step else None
