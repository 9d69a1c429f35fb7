"""What every step of a pack has, whatever its kind, and the order in which steps come."""

import random
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from voxkiosk.errors import PackError
from voxkiosk.settings_file import Section, first_fault

NOMATCH = "nomatch"
END = "end"
FORMAT_VERSION = 1
ENGLISH = "en"
PICTURE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?")  # language, script, region

Name = Annotated[str, Field(min_length=1, max_length=80)]
DateOrder = Literal["dmy", "mdy"]
"""Whether a site writes the day or the month first."""


def language_code(language: str) -> str:
    """In lower case, with hyphens."""
    if not _LANGUAGE_TAG.fullmatch(code := language.strip().lower().replace("_", "-")):
        raise ValueError(f"{code!r} is no language code, such as 'fr' or 'pt-BR'")
    return code


def readable(name: str) -> str:
    """An id or a label as words."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def is_english(code: str) -> bool:
    return code.partition("-")[0] == ENGLISH


def closest_language(code: str, offered: Mapping[str, object]) -> str | None:
    """The language itself, or else the one without its region or script, or else another of its regions."""
    base = code.partition("-")[0]
    siblings = (other for other in offered if other.partition("-")[0] == base)
    return next((found for found in (code, base, *siblings) if found in offered), None)


Language = Annotated[str, AfterValidator(language_code)]


def _paths(value: Any) -> list[Path]:
    if isinstance(value, dict):
        return [path for inner in value.values() for path in _paths(inner)]
    return [value] if isinstance(value, Path) else []


def _placed(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {key: _placed(inner, folder) for key, inner in value.items()}
    return folder / value if isinstance(value, Path) else value


class Step(Section):
    """One `[[question]]` table. Each kind in `voxkiosk.tasks` adds its own keys."""

    translatable: ClassVar[tuple[str, ...]] = ("prompt", "prompt_audio", "picture")
    """The keys that a translation may give."""

    id: Name
    prompt: Annotated[str, Field(min_length=1, max_length=1000)]
    task: str
    """The kind."""
    then: Name | None = None
    """What follows when `next` names nothing; by default the next question in the file."""
    timeout_s: Annotated[float, Field(gt=0, le=120)] | None = None
    """How long to wait for the person to start."""
    max_s: Annotated[float, Field(gt=0, le=120)] | None = None
    """The longest take."""
    prompt_audio: Path | None = None
    """A recording of the prompt, relative to the pack's folder."""
    picture: Path | None = None
    """Shown beside the prompt, and relative to the pack's folder."""
    pool: Name | None = None
    """The steps of a pool are shuffled for each visit, and the pack's `pools` may ask only some of them."""
    translations: Annotated[dict[Language, dict[str, Any]], Field(max_length=30)] = {}
    """By language, the keys that differ from the English."""

    @field_validator("picture")
    @classmethod
    def _known_picture_type(cls, picture: Path | None) -> Path | None:
        if picture and picture.suffix.lower() not in PICTURE_TYPES:
            raise ValueError(
                f"{picture.name!r} is no picture; give a file that ends in {', '.join(PICTURE_TYPES)}"
            )
        return picture

    @model_validator(mode="after")
    def _translations_fit(self) -> Self:
        """Checks each translation as the step that it makes, and keeps its checked values."""
        own = {key: getattr(self, key) for key in self.model_fields_set - {"translations"}}
        for code, given in self.translations.items():
            keys = {key.lower(): value for key, value in given.items()}
            if fixed := set(keys) - set(self.translatable):
                known = ", ".join(self.translatable)
                raise ValueError(
                    f"translations.{code}: {min(fixed)!r} is not translated; the keys here are {known}"
                )
            try:
                translated = self.model_validate(own | keys)
            except ValidationError as error:
                raise ValueError(f"translations.{code}: {first_fault(error)}") from error
            self.translations[code] = {key: getattr(translated, key) for key in keys}
        return self

    def translation(self, language: str) -> tuple[str, dict[str, Any]]:
        """The code and the keys of the closest translation. Without one, English and no keys."""
        code = closest_language(language, self.translations)
        return (code, self.translations[code]) if code else (ENGLISH, {})

    def in_language(self, language: str) -> Self:
        """As it is shown and spoken. A translated prompt never has the English recording."""
        _, keys = self.translation(language)
        merged = {k: getattr(self, k) | v if isinstance(v, dict) else v for k, v in keys.items()}
        return self.model_copy(update=({"prompt_audio": None} if "prompt" in keys else {}) | merged)

    def files(self, key: str | None = None) -> list[Path]:
        """Those that a key such as `picture` names, or that any key does, in all languages."""
        tables = (dict(self), *self.translations.values())
        named = (_paths(value) for keys in tables for name, value in keys.items() if key in (name, None))
        return list(dict.fromkeys(path for paths in named for path in paths))

    def placed(self, folder: Path) -> Self:
        """With its files as they read from the pack's folder."""
        return self.model_copy(update={key: _placed(value, folder) for key, value in self if _paths(value)})

    @property
    def marked(self) -> bool:
        """Whether it has a right answer, and so counts in a lesson's total."""
        return False

    @property
    def teaches(self) -> bool:
        """Whether it makes a lesson of a pack that does not say what it is."""
        return self.marked

    @property
    def outcomes(self) -> list[str]:
        """Every label that the step can end with. Most kinds have none."""
        return []

    @property
    def branches(self) -> dict[str, str]:
        """Label to the id of the step that follows it, or to `end`."""
        return {}


class PackTranslation(Section):
    title: str | None = None
    machine_translated: bool = False
    """The screen says so, until someone who knows the language has checked it and removed the key."""


StepT = TypeVar("StepT", bound=Step, covariant=True)


class PackOf(Section, Generic[StepT]):
    """A pack as its TOML file gives it. `voxkiosk.packs.Pack` is the one that knows every kind of step."""

    name: Name
    title: str | None = None
    format: int = FORMAT_VERSION
    language: str = "en"
    practice: bool = False
    """For learners: the screen shows how each answer was heard, and lets them try again."""
    pools: dict[Name, Annotated[int, Field(ge=1)]] = {}
    """By pool, how many of its steps a visit asks. By default it asks all."""
    translations: Annotated[dict[Language, PackTranslation], Field(max_length=30)] = {}
    questions: Annotated[tuple[StepT, ...], Field(alias="question", min_length=1, max_length=500)]

    @field_validator("format")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this release reads pack format {FORMAT_VERSION}, not {version}")
        return version

    @field_validator("language")
    @classmethod
    def _english(cls, language: str) -> str:
        if language.lower().replace("_", "-").split("-")[0] not in ("en", "eng", "english"):
            raise ValueError(
                f"the language {language!r} is not supported: the models know English only; "
                "write the pack in English, and add translations"
            )
        return language

    @model_validator(mode="after")
    def _ids_resolve(self) -> Self:
        ids = {END}
        for question in self.questions:
            if question.id in ids:
                raise ValueError(f"the question id {question.id!r} is used twice, or is reserved")
            ids.add(question.id)
        for question in self.questions:
            for target in (*question.branches.values(), question.then or END):
                if target not in ids:
                    raise ValueError(f"question {question.id!r} leads to {target!r}, which is no question")
        return self

    @model_validator(mode="after")
    def _pools_fit(self) -> Self:
        pooled = {question.id: question.pool for question in self.questions if question.pool}
        for pool, count in self.pools.items():
            if count > (size := list(pooled.values()).count(pool)):
                raise ValueError(f"the pool {pool!r} is to ask {count} questions, but it has {size}")
        for question in self.questions:
            targets = [*question.branches.values(), *filter(None, [question.then])]
            if fixed := [name for name in (question.id, *targets) if targets and name in pooled]:
                raise ValueError(
                    f"{fixed[0]!r} is in a pool, so no `next` or `then` can lead to it or from it"
                )
        return self

    def drawn(self, rng: random.Random) -> Self:
        """The pack of one visit. Each pool's steps are drawn at random, and fill the pool's first places."""
        members: dict[str, list[StepT]] = {}
        for question in self.questions:
            if question.pool:
                members.setdefault(question.pool, []).append(question)
        chosen = {pool: rng.sample(own, self.pools.get(pool, len(own))) for pool, own in members.items()}
        asked = tuple(
            chosen[q.pool].pop() if q.pool else q for q in self.questions if not q.pool or chosen[q.pool]
        )
        return self.model_copy(update={"questions": asked}) if members else self

    @property
    def asked_count(self) -> int:
        """How many steps a visit has, if it takes no branch."""
        return sum(q.pool not in self.pools for q in self.questions) + sum(self.pools.values())

    @property
    def is_lesson(self) -> bool:
        """As the pack says, or else if a step has a right answer or feedback."""
        said = "practice" in self.model_fields_set
        return self.practice if said else any(question.teaches for question in self.questions)

    def translation(self, language: str) -> PackTranslation:
        return self.translations.get(closest_language(language, self.translations) or "", PackTranslation())

    def files(self, key: str | None = None) -> list[Path]:
        """Every step's, as `Step.files` gives them."""
        return list(dict.fromkeys(file for question in self.questions for file in question.files(key)))

    def question(self, question_id: str) -> StepT:
        for question in self.questions:
            if question.id == question_id:
                return question
        known = ", ".join(question.id for question in self.questions)
        raise PackError(f"pack {self.name!r} has no question {question_id!r}; it has {known}")

    def position(self, question: Step) -> int:
        """From 0."""
        return next(number for number, step in enumerate(self.questions) if step.id == question.id)

    def following(self, question: Step, label: str | None = None) -> StepT | None:
        """The question that comes after this one and its label, or None at the end of the visit."""
        if target := question.branches.get(label or "") or question.then:
            return None if target == END else self.question(target)
        position = self.position(question) + 1
        return self.questions[position] if position < len(self.questions) else None


BasePack = PackOf[Step]
