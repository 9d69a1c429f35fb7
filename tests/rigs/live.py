"""Recordings played to the endpointer as a microphone would give them, with the real models."""

import time
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.tasks.base import Context
from voxkiosk.visit.endpointer import Endpointer, Utterance

CHUNK_S = 0.04


class Engines:
    def __init__(self, models=None):
        self.models = ModelSet.of(models)
        self.get = cache(lambda engine: engine(self.models))


class Work(NamedTuple):
    at_s: float
    """How much audio had come."""
    cpu_s: float
    audio_s: float
    """How much of it the speech models were given."""


def listen(engines, pack, question_id, samples, rate, in_stretches=True):
    """The analysis at the take's end, and the work on the way. The recording's quietest part follows it."""
    question, context, work = pack.question(question_id), Context(engines, pack, guided=True), []
    size = round(CHUNK_S * rate)

    def noted(job, given, *arguments):
        start = time.process_time()
        result = job(given, *arguments, context)
        heard = getattr(given, "heard", None)
        work.append(Work(end / rate, time.process_time() - start, 0 if heard else len(given.samples) / rate))
        return result

    hear = partial(noted, question.hear) if in_stretches else None
    endpointer = Endpointer(question, rate, partial(noted, question.analyse), lambda _: False, hear=hear)
    parts = samples[: len(samples) // (4 * size) * 4 * size].reshape(-1, 4 * size)
    frames = np.concatenate([samples, np.resize(parts[parts.var(axis=1).argmin()], 20 * rate)])[:, None]
    for end in range(size, len(frames), size):
        if ending := endpointer.push(frames[end - size : end]):
            is_speech = isinstance(ending, Utterance)
            return ending.analysis if is_speech else question.analyse(ending.take, context), work
    raise AssertionError("the take did not end")
