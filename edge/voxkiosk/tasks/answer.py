"""`task = "answer"`, the default: a question whose answer gets a label or a value."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from voxkiosk.answers.question import Question
from voxkiosk.answers.result import Tag
from voxkiosk.device_only import DeviceOnly
from voxkiosk.speech.obscenities import masked
from voxkiosk.steps import NOMATCH, is_english, readable
from voxkiosk.tasks.base import (
    Attempt,
    Context,
    Decision,
    Endpointing,
    Entry,
    Json,
    Notice,
    Output,
    Stretch,
    Take,
    Task,
)

if TYPE_CHECKING:
    from voxkiosk.answers.recognition import Recognition

CERTAIN = 0.8  # the confidence from which a complete answer ends its take at once
READING_CHARACTERS_PER_S = 10  # about 100 words a minute: a slow reader, or a learner
HINTS = 3
MAX_STORED_OPTIONS = 20
MAX_ATTEMPTS = 4  # hands-free, with requests to repeat
NOT_UNDERSTOOD = Notice("Sorry, that was not understood. Please say it again.", "not_understood")
NOT_AN_OPTION = Notice("That was not one of the answers. Please try again, or skip.", "not_an_option")
NOT_ENGLISH = Notice("Only English is understood. Please answer in English.", "not_english")
BAD_VALUE = Notice("That value is not possible here. Please check it.", "bad_value")


class Answer(Tag):
    """A tag, and how the answer was given. Its transcript stays on the device."""

    transcript: Annotated[str, DeviceOnly] = ""
    by: Literal["speech", "touch"] = "speech"
    confirmed: bool = False
    """Whether the person saw what was understood, and agreed."""
    prompt: str | None = None
    """In English, as the pack gave it then."""
    translated_prompt: str | None = None
    """As it was shown, if that was in another language."""
    options: dict[str, str] | None = None
    """By label, its English name. Of more than 20, only the answer's own and the expected one."""
    value_type: Literal["number", "duration", "date", "time"] | None = None
    """The question's `type`. A duration is in days."""
    attempt: int = 1
    """Counts the visit's answers to this question."""
    hinted: bool | None = None
    """In a lesson: whether the right answer had been shown before."""


class AnswerTask(Question, Task):
    # Learners pause for 2 s in mid-sentence, and weak sounds at a pause's edges make it seem longer.
    endpointing = Endpointing(
        start_s=10, analyse_after_s=0.25, pause_s=2.7, max_s=25, faint=True, in_stretches=True
    )
    result_kinds: ClassVar = {"answer": (Answer,)}
    view = "answer"
    recordings = "answers"
    clip = "duration"
    starts_at_touch = False

    task: Literal["answer"] = "answer"

    def prepare(self, context: Context) -> None:
        from voxkiosk.answers.tagger import Tagger

        context.engines.get(Tagger).prepare(context.pack)

    def hear(self, stretch: Stretch, earlier: "Recognition | None", context: Context) -> "Recognition":
        from voxkiosk.answers.tagger import Tagger

        tagger = context.engines.get(Tagger)
        labeller = tagger.labeller(context.pack, self.id)
        heard = tagger.hear(stretch.samples, stretch.rate, [labeller], stretch.start_s, earlier)
        tagger.read_ahead(heard, labeller)
        return heard

    def analyse(self, take: Take, context: Context) -> Tag:
        from voxkiosk.answers.labeller import Calendar
        from voxkiosk.answers.tagger import Tagger

        heard = take.heard or self.hear(Stretch(take.samples, take.rate, 0), None, context)
        calendar = Calendar(date_order=context.date_order)
        return context.engines.get(Tagger).tag_heard(heard, context.pack, self.id, calendar)

    def is_final(self, analysis: Tag, context: Context) -> bool:
        # A guided person ends the take by a touch. A learner may go on after "Yes, ...".
        return not (context.guided or (context.has_screen and context.lesson)) and self.is_whole(analysis)

    def is_whole(self, tag: Tag) -> bool:
        """Whether the answer is surely one of the examples, and begins no example of another label."""
        from voxkiosk.speech.normalise import words_of

        if not tag.complete or tag.unsure or tag.confidence < CERTAIN or tag.label == NOMATCH:
            return False
        said = words_of(tag.transcript)
        others = (words_of(p) for label, own in self.labels.items() if label != tag.label for p in own)
        return not said or not any(other[: len(said)] == said for other in others)

    def listens(self, context: Context) -> bool:
        """The recogniser knows only English, which a learner is there to speak."""
        return is_english(context.language) or self.open or not self._confirms(context)

    def revisable(self, context: Context) -> bool:
        return self._confirms(context)

    def thinking_s(self) -> float:
        return 0 if self.prompt_audio or self.timeout_s else len(self.prompt) / READING_CHARACTERS_PER_S

    def decide(self, attempts: Sequence[Attempt], context: Context) -> Decision:
        tag: Tag = attempts[-1].analysis
        heard = Output(self._answer(tag, context), attempts[-1].takes)
        if not context.live:
            return Decision("next", (heard,), label=tag.label)
        if tag.reason == "nothing_heard":
            return Decision("unheard")
        if tag.reason == "stop":
            return Decision("stop")
        if tag.reason == "repeat" and (context.guided or len(attempts) < MAX_ATTEMPTS):
            return Decision("retry")
        if context.guided and context.lesson:
            if self.open or tag.label == NOMATCH:  # any talk in the room gives such a tag
                return Decision("review", if_touched=(heard,), label=tag.label)
            return Decision("review", (heard,), label=tag.label)
        if context.guided:
            return self._proposal(heard, tag)
        is_first = all(attempt.analysis.reason == "repeat" for attempt in attempts[:-1])
        if is_first and len(attempts) < MAX_ATTEMPTS and (tag.unsure or not _is_answer(tag)):
            notice = NOT_ENGLISH if tag.reason == "not_english" else NOT_UNDERSTOOD
            # Talk that answers nothing may be anyone's, so it is not kept if the person has gone.
            return Decision("retry", provisional=(heard,) * (_is_answer(tag) or tag.alert), notice=notice)
        if not _is_answer(tag) and (doubtful := [a.analysis for a in attempts if _is_answer(a.analysis)]):
            tag = doubtful[-1]  # an unsure answer, which may be an alert, says more than none
            heard = Output(self._answer(tag, context))
        return Decision("next", (heard,), label=tag.label)

    def _proposal(self, heard: Output, tag: Tag) -> Decision:
        """An answer that is never confirmed is stored as unsure: on Skip, or if it may be an alert."""
        unconfirmed = (Output(heard.result.model_copy(update={"unsure": True}), heard.takes),)
        owed = unconfirmed if tag.alert else ()
        if not _is_answer(tag):
            notices = {"not_english": NOT_ENGLISH, "other_answer": NOT_AN_OPTION}
            notice = notices.get(tag.reason or "", NOT_UNDERSTOOD) if self.labels else NOT_UNDERSTOOD
            return Decision("retry", provisional=owed, if_skipped=unconfirmed, notice=notice)
        names = ", ".join(self.options.get(label, "") for label in _labels(tag))
        meaning = tag.value if tag.value is not None else names or tag.transcript
        notice = Notice(f"Understood: {meaning}. Press start to confirm, or repeat.")
        return Decision("confirm", provisional=owed, proposal=heard, if_skipped=unconfirmed, notice=notice)

    def confirm(self, entry: Entry | None, proposal: Output | None, context: Context) -> Decision | None:
        heard = proposal.result if proposal else None
        if not self._confirms(context):
            return None
        if proposal and isinstance(heard, Answer) and entry in (None, Entry(_labels(heard))):
            agreed = heard.model_copy(update={"confirmed": True, "unsure": False})
            return Decision("next", (Output(agreed, proposal.takes),), label=agreed.label)
        if not (entry and (tag := self._entered(entry))):
            return Decision("retry", notice=BAD_VALUE) if entry and entry.value else None
        entered = self._answer(
            tag, context, by="touch", confirmed=entry.confirmed, unsure=not entry.confirmed
        )
        return Decision("next", (Output(entered),), label=tag.label)

    def _entered(self, entry: Entry) -> Tag | None:
        from voxkiosk.answers.typed import label_of

        sure = {
            "question": self.id,
            "confidence": 1,
            "unsure": False,
            "complete": True,
            "transcript": "",
            "levels": {},
        }
        if self.type and entry.value:
            try:
                is_amount = self.type in ("number", "duration")
                typed = label_of(self, round(float(entry.value), 6) if is_amount else entry.value)
                given = {"label": typed.label, "value": typed.value, "alert": typed.alert}
                return None if typed.value is None else Tag.model_validate(sure | given)
            except ValueError:
                return None
        labels = tuple(label for label in self.options if label in entry.labels)
        if not labels or (len(labels) > 1 and not self.multiple):
            return None
        alerts = [label for label in labels if label in self.alert]
        known = {"label": [*alerts, *labels][0], "alert": bool(alerts)}
        return Tag.model_validate(sure | known | {"labels": labels if self.multiple else None})

    def _confirms(self, context: Context) -> bool:
        return context.guided and not context.lesson

    def _answer(self, tag: Tag, context: Context, **how: object) -> Answer:
        earlier = [r for r in context.results if isinstance(r, Answer) and r.question == self.id]
        options = {name: self.names.get(name) or readable(name) for name in self.ranges} | self.options
        if len(options) > MAX_STORED_OPTIONS:
            options = {k: name for k, name in options.items() if k in (*_labels(tag), self.expect)}
        _, translation = self.translation(context.language)
        hinted = context.guided and any(self._hints(answer) for answer in earlier)
        asked = {
            "prompt": self.prompt,
            "translated_prompt": translation.get("prompt"),
            "options": options or None,
            "value_type": self.type,
            "attempt": len(earlier) + 1,
            "hinted": hinted if context.lesson else None,
        }
        return Answer.model_validate(dict(tag) | asked | how)

    def scene(self, context: Context) -> Json:
        told: Json = {"english_only": self.listens(context) and not is_english(context.language)}
        if self._confirms(context):
            options = [{"label": label, "name": name} for label, name in self.options.items()]
            told["entry"] = {
                "type": self.type,
                "date_order": context.date_order,
                "multiple": self.multiple,
                "options": options,
            }
        return told

    def review_scene(self, output: Output, context: Context) -> Json:
        answer = output.result
        assert isinstance(answer, Answer)
        verdict = self._verdict(answer)
        names = [self.options[label] for label in _labels(answer) if label in self.options]
        own_words = " ".join([self.prompt, *(phrase for own in self.labels.values() for phrase in own)])
        told: Json = {
            "transcript": masked(answer.transcript, own_words),
            "value": answer.value,
            "type": self.type,
        }
        if self._confirms(context):
            told |= {"labels": _labels(answer), "unsure": answer.unsure, "reason": answer.reason}
            return told | {"transcript": told["transcript"] if self.open else ""}
        return told | {
            "verdict": verdict,
            "label": None if verdict == "unclear" else ", ".join(names) or None,
            "feedback": None if verdict == "unsure" else self.feedback.get(answer.label),
            "feedback_audio": None if verdict == "unsure" else self.feedback_audio.get(answer.label),
            "hints": self._hints(answer),
            "fluency": answer.fluency and answer.fluency.model_dump(),
        }

    def _verdict(self, answer: Tag) -> str:
        if answer.correct is not None:
            return "right" if answer.correct else "wrong"
        if answer.label == NOMATCH and answer.value is None:
            return "unclear"
        if self.open:
            return "noted"
        if answer.unsure or self.expect:
            return "unsure"
        return "understood"

    def _hints(self, answer: Answer) -> list[str]:
        """A right answer that was copied earns no point, so the kiosk's first mishearing gives none away."""
        verdict = self._verdict(answer)
        misheard = verdict in ("unclear", "unsure")
        spared = self.expect and answer.attempt == 1 and answer.reason != "dont_know"
        if not (verdict == "wrong" or (misheard and not spared)):
            return []
        wanted = [self.expect] if self.expect else self.options
        return [self.labels[label][0] for label in wanted if self.labels.get(label)][:HINTS]


def _is_answer(tag: Tag) -> bool:
    """Whether it answers the question, if only by "I don't know"."""
    return (
        tag.label != NOMATCH or tag.value is not None or tag.correct is not None or tag.reason == "dont_know"
    )


def _labels(tag: Tag) -> tuple[str, ...]:
    return tag.labels or ((tag.label,) if tag.label != NOMATCH else ())
