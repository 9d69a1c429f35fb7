"""`task = "read"`: a text to read aloud, or to listen to and repeat."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from voxkiosk.reading.result import RejectedReading, ScoredReading
from voxkiosk.tasks.base import (
    Attempt,
    Context,
    Decision,
    Endpointing,
    Json,
    Notice,
    Output,
    Stretch,
    Take,
    Task,
    TaskResult,
)

if TYPE_CHECKING:
    from voxkiosk.reading.scorer import Heard

RIGHT_WORDS_TO_PASS = 0.8
MAX_ATTEMPTS = 3  # hands-free
_SLOWEST_WORDS_PER_S = 0.5
_LONGEST_S = 120


class _Marked(TaskResult):
    prompt: str
    """The text that was to be read."""
    correct: bool | None = None
    """Whether the reading passed. None if it could not be scored."""
    hinted: bool = False
    """Whether a text that is to be repeated by ear had been shown."""


class ReadAloud(ScoredReading, _Marked):
    """A text that was read aloud. Its words and sounds stay on the device."""

    def brief(self) -> str:
        return f"{self.scores.total:.1f} of 10"


class ReadAloudRejection(RejectedReading, _Marked):
    def brief(self) -> str:
        return self.message


class Read(Task):
    endpointing = Endpointing(
        start_s=15, analyse_after_s=0.7, pause_s=3.5, max_s=_LONGEST_S, faint=True, in_stretches=True
    )
    result_kinds: ClassVar = {"reading": (ReadAloud, ReadAloudRejection)}
    view = "read"
    starts_at_touch = False

    task: Literal["read"] = "read"
    prompt: Annotated[str, Field(min_length=1, max_length=1000)] = "Read this aloud."
    text: Annotated[str, Field(min_length=1, max_length=2500)]
    model_audio: Path | None = None
    """A good reading of the text, which the learner can play beside their own."""
    hide_text: bool = False
    """Listen and repeat: `prompt_audio` says the text, and it is shown only after the first try."""
    pass_score: Annotated[float, Field(ge=0, le=10)] = 6
    """The least total that counts as right."""

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if not any(map(str.isalnum, self.text)):
            raise ValueError(f"the text of {self.id!r} holds no word")
        if self.hide_text and not self.prompt_audio:
            raise ValueError(f"{self.id!r} hides its text, so it needs a prompt_audio that says it")
        return self

    @property
    def marked(self) -> bool:
        return True

    def prepare(self, context: Context) -> None:
        from voxkiosk.reading.scorer import ReadingScorer

        scorer = context.engines.get(ReadingScorer)
        for step in context.pack.questions:
            if isinstance(step, Read):
                scorer.prepare(step.text)

    def hear(self, stretch: Stretch, earlier: "Heard | None", context: Context) -> "Heard":
        from voxkiosk.reading.scorer import ReadingScorer

        return context.engines.get(ReadingScorer).hear(*stretch, earlier)

    def analyse(self, take: Take, context: Context) -> ScoredReading | RejectedReading:
        from voxkiosk.reading.scorer import ReadingScorer

        heard = take.heard or self.hear(Stretch(take.samples, take.rate, 0), None, context)
        return context.engines.get(ReadingScorer).score_heard(heard, self.text)

    def is_final(self, analysis: ScoredReading | RejectedReading, context: Context) -> bool:
        """Once the end of the text has been read. A reader may still want to correct its last word."""
        if isinstance(analysis, RejectedReading):
            return False
        return analysis.scores.completeness >= RIGHT_WORDS_TO_PASS and analysis.words[-1].status == "ok"

    def decide(self, attempts: Sequence[Attempt], context: Context) -> Decision:
        reading, reviewed = attempts[-1].analysis, context.guided and context.lesson
        shown = any(
            isinstance(result, ReadAloud) and result.question == self.id for result in context.results
        )
        hinted = self.hide_text and reviewed and shown
        asked: Json = {"question": self.id, "prompt": self.text, "hinted": hinted}
        if isinstance(reading, ScoredReading):
            result = ReadAloud(**dict(reading), **asked, correct=self._passes(reading))
            return Decision("review" if reviewed else "next", (Output(result, attempts[-1].takes),))
        if context.live and reading.reason == "no_speech":
            return Decision("unheard")
        outputs = (Output(ReadAloudRejection(**dict(reading), **asked)),)
        if context.live and (context.guided or len(attempts) < MAX_ATTEMPTS):
            return Decision("retry", provisional=outputs, notice=Notice(reading.message, reading.reason))
        return Decision("next", outputs)

    def _passes(self, reading: ScoredReading) -> bool:
        statuses = [word.status for word in reading.words if word.phones]
        right_words = statuses.count("ok") / len(statuses)
        return reading.scores.total >= self.pass_score and right_words >= RIGHT_WORDS_TO_PASS

    def thinking_s(self) -> float:
        """A learner reads a text through before reading it aloud."""
        return (
            0 if self.timeout_s or self.hide_text else min(len(self.text.split()) / _SLOWEST_WORDS_PER_S, 60)
        )

    def scene(self, context: Context) -> Json:
        return {"text": self.text, "hide_text": self.hide_text}

    def review_scene(self, output: Output, context: Context) -> Json:
        reading = output.result
        assert isinstance(reading, ReadAloud)
        return reading.model_dump(
            include={"scores", "correct", "correct_words_per_min", "words", "added"}
        ) | {
            "model": self.model_audio or (self.prompt_audio if self.hide_text else None),
            "take": output.takes[-1] if output.takes else None,
        }
