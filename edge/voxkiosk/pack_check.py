"""Finds what a valid pack may still get wrong, so that it would stop a kiosk or mislead its users."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from voxkiosk import audio
from voxkiosk.answers.label_check import Finding, label_findings
from voxkiosk.answers.question import Question
from voxkiosk.answers.tagger import Tagger
from voxkiosk.answers.values.prompts import asked_by
from voxkiosk.errors import AudioError, TextError
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.packs import Pack, built_in_packs
from voxkiosk.reading.scorer import ReadingScorer
from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.phones import PHONES
from voxkiosk.steps import Step
from voxkiosk.tasks.read import Read

_FREE_TEXT_KEYS = ("id", "prompt", "task", "pool", "listen_for")  # any phrase would fit them
_MEASURES = frozenset("weigh weight heavy tall height far distance".split())
_SILENT_PEAK = 1e-3
_LEARNER_WORDS_PER_S = 1.5


def findings(pack: Pack, models: ModelSet, file: Path | None = None) -> list[Finding]:
    """`file` is where the pack was read from."""
    found = [*_name(pack, file), *_route(pack)]
    tagger = Tagger(models)
    scorer = ReadingScorer(models) if any(isinstance(step, Read) for step in pack.questions) else None
    for step in pack.questions:
        found += _files(step)
        if isinstance(step, Question) and step.type == "number":
            found += _unit(step)
        if isinstance(step, Question) and step.labels:
            found += [*_keys_among_labels(step), *label_findings(pack, step, tagger)]
        elif isinstance(step, Read) and scorer:
            found += _text(step, scorer)
    return found


def _name(pack: Pack, file: Path | None) -> Iterator[Finding]:
    if file and (built_in := built_in_packs().get(pack.name)) and not file.samefile(built_in):
        message = (
            f"a built-in pack is also named {pack.name!r}, so a menu with both would lose one; change `name`"
        )
        yield Finding(None, message, is_error=True)


def _route(pack: Pack) -> Iterator[Finding]:
    steps = {
        question.id: {
            after.id if after else None
            for label in question.outcomes or [""]
            for after in [pack.following(question, label)]
        }
        for question in pack.questions
    }
    reached: set[str | None] = {pack.questions[0].id}
    ending: set[str | None] = {None}
    for _ in steps:
        reached |= {after for name in steps if name in reached for after in steps[name]}
        ending |= {name for name in steps if steps[name] & ending}
    for name in steps:
        if name not in reached:
            yield Finding(name, "no answer leads to this question", is_error=True)
        elif name not in ending:
            yield Finding(name, "from here the visit can never end", is_error=True)


def _unit(question: Question) -> Iterator[Finding]:
    asked = asked_by(question.prompt)
    if not asked.unit and asked.words & _MEASURES:
        message = (
            "the prompt names no unit, so 11 stone would be stored as 11; add one, such as 'in kilograms'"
        )
        yield Finding(question.id, message, is_error=False)


def _files(step: Step) -> Iterator[Finding]:
    pictures = step.files("picture")
    for file in step.files():
        if fault := _file_fault(file, file in pictures):
            yield Finding(step.id, fault, is_error=True)


def _file_fault(file: Path, is_picture: bool) -> str | None:
    if not file.is_file():
        return f"there is no file {file}"
    if is_picture:
        from PIL import Image

        try:
            with Image.open(file, formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
                picture.load()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return f"{file} cannot be shown; save it as JPEG or PNG"
        return None
    try:
        samples, _ = audio.read_clip(file)
    except AudioError as error:
        return f"{error}; a kiosk plays WAV, FLAC, Ogg and MP3"
    return f"{file} is silent" if abs(samples).max() < _SILENT_PEAK else None


def _keys_among_labels(question: Question) -> Iterator[Finding]:
    """In TOML, every key after a `[question.labels]` line is a label."""
    for label, phrases in question.labels.items():
        key = label.lower()
        if (
            key not in Question.model_fields
            or key in _FREE_TEXT_KEYS
            or words_of(key) in map(words_of, phrases)
        ):
            continue
        if any(_fits(question, label, value) for value in (phrases, *phrases[: len(phrases) == 1])):
            message = (
                f"`{label}` stands under [question.labels], which makes it an answer; move it above that line"
            )
            yield Finding(question.id, message, is_error=True)


def _fits(question: Question, label: str, value: object) -> bool:
    """Whether the question would be valid with this label as a key."""
    labels = {name: phrases for name, phrases in question.labels.items() if name != label}
    try:
        question.model_validate(
            {"id": question.id, "prompt": question.prompt, "labels": labels, label: value}
        )
    except ValidationError:
        return False
    return True


def _text(step: Read, scorer: ReadingScorer) -> Iterator[Finding]:
    try:
        scorer.pronouncer.words(step.text)
    except TextError as error:
        yield Finding(step.id, str(error), is_error=True)
        return
    words, lexicon = words_of(step.text), scorer.pronouncer.lexicon
    for word in dict.fromkeys(word.removesuffix("'s") for word in words):
        if not lexicon.listed(word):
            said = " ".join(PHONES[phone] for phone in lexicon.word(word))
            yield Finding(
                step.id, f"{word!r} is not in the dictionary, so any near pronunciation of {said} passes"
            )
    if len(words) / _LEARNER_WORDS_PER_S > (limit_s := step.max_s or step.endpointing.max_s):
        yield Finding(
            step.id, f"a learner may need more than the {limit_s:g} seconds allowed for {len(words)} words"
        )
