"""Scored questionnaires: a pack's `[[questionnaire]]` tables, and the totals of a visit."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from voxkiosk.answers.question import Question
from voxkiosk.settings_file import Section
from voxkiosk.steps import NOMATCH, Name, Step, readable
from voxkiosk.tasks.answer import Answer

Values = dict[Name, Annotated[float, Field(ge=-1e6, le=1e6)]]
Text = Annotated[str, Field(min_length=1, max_length=300)]


class Total(BaseModel):
    """A questionnaire's score at one visit."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    questionnaire: str
    title: str
    total: float | None
    """None if any item is missing."""
    lowest: float
    highest: float
    """The range of totals that the questionnaire allows."""
    worse: Literal["higher", "lower"] = "higher"
    items: dict[str, float]
    """By question, the value of each answer that counts."""
    missing_items: tuple[str, ...] = ()
    """The questions with no answer, with one that has no value, or with an unconfirmed unsure one."""
    cutoff: float | None = None
    cutoff_source: str | None = None
    reaches_cutoff: bool | None = None
    """Whether the total is the cut-off or worse. None without both."""

    def brief(self) -> str:
        return "incomplete" if self.total is None else f"{self.total:g}"


class Questionnaire(Section):
    id: Name
    title: Text | None = None
    questions: Annotated[tuple[Name, ...], Field(min_length=1, max_length=500)]
    values: Values = {}
    """By label."""
    values_by_question: dict[Name, Values] = {}
    """For items with labels or values of their own, such as those that are scored in reverse."""
    worse: Literal["higher", "lower"] = "higher"
    cutoff: float | None = None
    """The first total that counts as abnormal."""
    cutoff_source: Text | None = None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if twice := [name for at, name in enumerate(self.questions) if name in self.questions[:at]]:
            raise ValueError(f"{self.id!r} lists the question {twice[0]!r} twice")
        if strangers := set(self.values_by_question) - set(self.questions):
            raise ValueError(f"values_by_question names {min(strangers)!r}, which is not in {self.id!r}")
        if (self.cutoff is None) != (self.cutoff_source is None):
            raise ValueError(f"{self.id!r}: give both cutoff and cutoff_source, which the report cites")
        return self

    def check(self, steps: Mapping[str, Step]) -> None:
        """Raises ValueError unless every answer to every item has a value."""
        for name in self.questions:
            if not isinstance(step := steps.get(name), Question) or step.multiple or not step.options:
                raise ValueError(
                    f"questionnaire {self.id!r}: {name!r} is no question with one label for an answer"
                )
            if unvalued := [label for label in step.options if label not in self._values(name)]:
                raise ValueError(
                    f"questionnaire {self.id!r}: the label {unvalued[0]!r} of {name!r} has no value"
                )
        lowest, highest = self._range(steps)
        if self.cutoff is not None and not lowest <= self.cutoff <= highest:
            raise ValueError(
                f"questionnaire {self.id!r}: the cutoff is not in its range, {lowest:g} to {highest:g}"
            )

    def total(self, answers: Mapping[str, Answer], steps: Mapping[str, Step]) -> Total:
        """From each question's last answer. Nothing is imputed."""
        counted = {
            name: values[answer.label]
            for name, values in ((name, self._values(name)) for name in self.questions)
            if (answer := answers.get(name))
            and answer.label in values
            and (answer.confirmed or not answer.unsure)
        }
        missing = tuple(name for name in self.questions if name not in counted)
        total = None if missing else round(sum(counted.values()), 6)
        reaches = None
        if total is not None and self.cutoff is not None:
            reaches = total >= self.cutoff if self.worse == "higher" else total <= self.cutoff
        lowest, highest = self._range(steps)
        return Total(
            questionnaire=self.id,
            title=self.title or readable(self.id),
            total=total,
            lowest=lowest,
            highest=highest,
            worse=self.worse,
            items=counted,
            missing_items=missing,
            cutoff=self.cutoff,
            cutoff_source=self.cutoff_source,
            reaches_cutoff=reaches,
        )

    def _values(self, question: str) -> Values:
        values = self.values_by_question.get(question, self.values)
        return {label: value for label, value in values.items() if label != NOMATCH}

    def _range(self, steps: Mapping[str, Step]) -> tuple[float, float]:
        possible = [
            [value for label, value in self._values(name).items() if label in steps[name].outcomes]
            for name in self.questions
        ]
        return sum(map(min, possible)), sum(map(max, possible))
