"""Analyses a take in stretches while the person talks, so that little is left after the last word."""

from collections.abc import Callable
from typing import Any, NamedTuple

from voxkiosk.audio import Samples
from voxkiosk.dsp.pauses import quietest_place
from voxkiosk.tasks.base import Stretch
from voxkiosk.visit.vad import Activity, Span

LEAD_S = 0.4  # kept before and after the speech, for its weakest sounds
TAIL_S = 0.3
USUAL_S = LEAD_S + 4 + TAIL_S  # a longer stretch is cut as soon as it holds a pause
LONGEST_S = 8.0  # and this one even with none, at the risk of a misheard word
SHORTEST_S = 1.2  # a word or two are often misheard without their neighbours
LEAST_PAUSE_S = 0.25  # a slow speaker is silent for nearly as long within "sixteen"


class _Progress(NamedTuple):
    end_s: float
    heard: Any
    """What `Task.hear` has made of the take up to then."""


class Stretches:
    """For the take that begins at `start_s`. `read` gives a span's samples, and `hear` is `Task.hear`."""

    def __init__(
        self,
        start_s: float,
        rate: int,
        activity: Activity,
        read: Callable[[Span], Samples],
        hear: Callable[[Stretch, Any], Any],
    ) -> None:
        self.start_s, self._rate, self._activity, self._read, self._hear = start_s, rate, activity, read, hear
        self._finished = self._latest = _Progress(start_s, None)

    @property
    def any_finished(self) -> bool:
        return self._finished.end_s > self.start_s

    def keep_up(self, end_s: float) -> None:
        """Finishes stretches until the rest of the take, up to `end_s`, is short enough to be one."""
        while end_s - (start_s := self._next_start_s()) > USUAL_S:
            if self._latest.end_s < start_s + SHORTEST_S:  # or it ends where it was analysed in a pause
                if (cut_s := self._cut_s(start_s, end_s)) is None:
                    return
                self._latest = self._through(cut_s)
            self._finished = self._latest

    def heard(self, end_s: float) -> Any:
        """Of the whole take up to `end_s`, which lies in a pause."""
        self.keep_up(end_s)
        self._latest = self._through(end_s) if end_s > self._next_start_s() else self._finished
        return self._latest.heard

    def _next_start_s(self) -> float:
        """The middle of a long pause is left out."""
        end_s = self._finished.end_s
        return max(end_s, self._activity.next_speech_s(end_s) - LEAD_S) if self.any_finished else end_s

    def _cut_s(self, start_s: float, end_s: float) -> float | None:
        within = Span(start_s + SHORTEST_S, min(end_s, start_s + LONGEST_S - SHORTEST_S))
        pause = self._activity.longest_pause(within)
        if pause and pause.end_s - pause.start_s >= LEAST_PAUSE_S:
            return min(pause.start_s + TAIL_S, (pause.start_s + pause.end_s) / 2)
        if end_s - start_s > LONGEST_S:
            return within.start_s + quietest_place(self._read(within), self._rate) / self._rate
        return None

    def _through(self, end_s: float) -> _Progress:
        span = Span(self._next_start_s(), end_s)
        stretch = Stretch(self._read(span), self._rate, span.start_s - self.start_s)
        return _Progress(end_s, self._hear(stretch, self._finished.heard))
