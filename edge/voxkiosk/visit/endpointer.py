"""Collects one take and decides when it is over."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from voxkiosk.audio import Samples, mono
from voxkiosk.tasks.base import Stretch, Take, Task
from voxkiosk.visit.events import Progress
from voxkiosk.visit.stretches import LEAD_S, TAIL_S, Stretches
from voxkiosk.visit.vad import Activity, Floor, Span

AnalysisT = TypeVar("AnalysisT")


LONGEST_PHRASE_S = 6.0  # a longer answer is no example phrase, so its short pauses are not analysed
LONG_ANALYSE_AFTER_S = 1.5
SAME_WITHIN_S = 0.1
MOVED_START_S = 0.3  # if the speech now seems to begin so much sooner or later, its stretches are heard anew
CUT_WITHIN_S = 1.0  # a speaker who has paused for longer when the time runs out has probably finished
IDLE_INTERVAL_S = 0.15  # until someone speaks, audio is judged this seldom, to spare the processor


@dataclass(frozen=True)
class Utterance(Generic[AnalysisT]):
    take: Take
    analysis: AnalysisT
    waited_s: float
    """How much audio came after the speech."""
    start_s: float
    """From the start of listening, as is the next."""
    elapsed_s: float
    level_db: float
    cut_off: bool
    """The step's longest take was reached in mid-speech."""


@dataclass(frozen=True)
class Silence:
    """Nothing stood out from the room in time. The take holds what there was."""

    take: Take
    elapsed_s: float


class Endpointer(Generic[AnalysisT]):
    """Counts time in samples only, so a replay ends exactly where the microphone would."""

    def __init__(
        self,
        question: Task,
        rate: int,
        analyse: Callable[[Take], AnalysisT],
        is_final: Callable[[AnalysisT], bool],
        *,
        hear: Callable[[Stretch, Any], Any] | None = None,
        least_pause_s: float = 0,
        floor: Floor | None = None,
    ) -> None:
        """With `hear`, the take is analysed in stretches as it grows.

        No take ends in a pause shorter than `least_pause_s`. `floor` is the room's, if it is known.
        """
        self.activity = Activity(rate, floor if question.endpointing.sustained else None)
        self._least_pause_s = least_pause_s
        self._span: Span | None = None
        self._cut_at_s = 0.0
        self._question = question
        self._rate = rate
        self._analyse = analyse
        self._is_final = is_final
        self._hear = hear
        self._stretches: Stretches | None = None
        self._sound = bytearray()  # it grows in place, where joining chunks would need twice the memory
        self._frame: np.dtype[Any] = np.dtype(np.int16)
        self._judged = self._length = 0
        self._due_s = 0.0
        self._analysed: tuple[Span, Take, AnalysisT] | None = None

    def push(self, frames: NDArray[Any]) -> Utterance[AnalysisT] | Silence | None:
        """None while the take goes on."""
        self._sound += frames.tobytes()
        self._frame = np.dtype((frames.dtype, frames.shape[1:]))
        self._length += len(frames)
        if (now_s := self._length / self._rate) < self._due_s:
            return None
        self.activity.push(self._frames[self._judged :].copy())
        self._judged = self._length
        rules = self._question.endpointing
        start_s = self._question.timeout_s or rules.start_s
        max_s = self._question.max_s or rules.max_s

        span = self._span = self.activity.speech(faint=rules.faint)
        if span is None:
            self._due_s = min(now_s + IDLE_INTERVAL_S, start_s)
            return Silence(self._take(Span(0, max_s)), now_s) if now_s >= start_s else None
        self._keep_up(span)
        pause_s = now_s - span.end_s
        self._cut_at_s = min(span.start_s, start_s) + max_s
        over = pause_s >= rules.pause_s or now_s >= self._cut_at_s
        is_phrase = span.end_s - span.start_s <= LONGEST_PHRASE_S or rules.sustained
        if not over and pause_s < (rules.analyse_after_s if is_phrase else LONG_ANALYSE_AFTER_S):
            return None
        if self._analysed is None or not _same(self._analysed[0], span):
            self._analysed = None  # or two long takes would be held at once
            take = self._take(span)
            self._analysed = span, take, self._analyse(take)
        _, take, analysis = self._analysed
        if over or (pause_s >= self._least_pause_s and self._is_final(analysis)):
            level_db, cut_off = self.activity.level_of(span), over and pause_s < CUT_WITHIN_S
            return Utterance(take, analysis, pause_s, span.start_s, now_s, level_db, cut_off)
        return None

    def progress(self) -> Progress:
        if not (span := self._span):
            return Progress(self.activity.level_db)
        held_s = span.end_s - span.start_s if self._question.endpointing.sustained else 0
        return Progress(self.activity.level_db, held_s, max(0, self._cut_at_s - self._length / self._rate))

    @property
    def _frames(self) -> NDArray[Any]:
        """A view, which must be let go before more sound comes."""
        return np.frombuffer(self._sound, self._frame)

    def _with_margins(self, speech: Span) -> Span:
        return Span(max(0, speech.start_s - LEAD_S), min(self._length / self._rate, speech.end_s + TAIL_S))

    def _reader(self) -> Callable[[Span], Samples]:
        """No bound method: with a cycle of references, the sound would outlive the take."""
        return partial(_mixed, self._sound, self._frame, self._rate)

    def _keep_up(self, speech: Span) -> None:
        if self._hear:
            span, stretches = self._with_margins(speech), self._stretches
            if (
                not stretches
                or abs(span.start_s - stretches.start_s) > MOVED_START_S * stretches.any_finished
            ):
                stretches = Stretches(span.start_s, self._rate, self.activity, self._reader(), self._hear)
            self._stretches = stretches
            stretches.keep_up(span.end_s)

    def _take(self, speech: Span) -> Take:
        span, read = self._with_margins(speech), self._reader()
        if not (self._stretches and self._span):
            return Take(self._question, read(span), self._rate)
        samples = partial(read, Span(self._stretches.start_s, span.end_s))
        return Take(self._question, samples, self._rate, self._stretches.heard(span.end_s))


def _mixed(sound: bytearray, frame: np.dtype[Any], rate: int, span: Span) -> Samples:
    frames = np.frombuffer(sound, frame)[round(span.start_s * rate) : round(span.end_s * rate)]
    return np.require(mono(frames), requirements="O")


def _same(a: Span, b: Span) -> bool:
    return abs(a.start_s - b.start_s) <= SAME_WITHIN_S and abs(a.end_s - b.end_s) <= SAME_WITHIN_S
