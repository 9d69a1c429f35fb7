"""Packs: finding and loading the file that lists a visit's steps."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Self

import voxkiosk_models
from pydantic import BaseModel, BeforeValidator, Field, SerializeAsAny, model_validator

from voxkiosk.answers.question import TRANSCRIBED
from voxkiosk.errors import PackError
from voxkiosk.questionnaires import Questionnaire, Total
from voxkiosk.settings_file import read_settings
from voxkiosk.steps import NOMATCH, PackOf
from voxkiosk.tasks import task_of
from voxkiosk.tasks.answer import Answer
from voxkiosk.tasks.base import Task

__all__ = ["NOMATCH", "TRANSCRIBED", "Pack", "built_in_packs", "load_pack", "placed_pack"]


class Pack(PackOf[Annotated[SerializeAsAny[Task], BeforeValidator(task_of)]]):
    """Each step is of the class that its `task` key names."""

    questionnaires: Annotated[tuple[Questionnaire, ...], Field(alias="questionnaire", max_length=50)] = ()

    @model_validator(mode="after")
    def _questionnaires_fit(self) -> Self:
        steps = {step.id: step for step in self.questions}
        for at, questionnaire in enumerate(self.questionnaires):
            if questionnaire.id in (earlier.id for earlier in self.questionnaires[:at]):
                raise ValueError(f"the questionnaire id {questionnaire.id!r} is used twice")
            questionnaire.check(steps)
        return self

    def totals(self, results: Iterable[BaseModel], withdrawn: Collection[str] = ()) -> list[Total]:
        """Of the questionnaires that a visit began. An answer to a `withdrawn` question does not count."""
        answers = {r.question: r for r in results if isinstance(r, Answer) and r.question not in withdrawn}
        steps = {step.id: step for step in self.questions}
        begun = (each for each in self.questionnaires if not answers.keys().isdisjoint(each.questions))
        return [questionnaire.total(answers, steps) for questionnaire in begun]


def built_in_packs() -> dict[str, Path]:
    folder = Path(voxkiosk_models.__file__).parent / "packs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def placed_pack(name_or_path: str, folder: Path) -> str:
    """A built-in pack's name as it is, and a path as it reads from `folder`."""
    return (
        name_or_path if name_or_path in built_in_packs() else str(folder / os.path.expanduser(name_or_path))
    )


def load_pack(name_or_path: str | Path) -> Pack:
    """A built-in pack by name, or the pack in a file."""
    built_in = built_in_packs()
    path = built_in.get(str(name_or_path), Path(name_or_path))
    if not path.exists():
        raise PackError(f"{name_or_path}: no such pack file; the built-in packs are {', '.join(built_in)}")
    pack = read_settings(path, Pack, PackError)
    placed = tuple(question.placed(path.parent) for question in pack.questions)
    return pack.model_copy(update={"questions": placed})
