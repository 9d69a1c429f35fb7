"""A visit's answers: a Questionnaire with the wording that was asked, and the response to it."""

import functools
import json
from collections.abc import Iterable
from typing import NamedTuple, Self

from voxkiosk.export.fhir.elements import Json, amount, derived_id, string, without_empty
from voxkiosk.marks import Mark, understood
from voxkiosk.packs import NOMATCH, TRANSCRIBED
from voxkiosk.presentation.kinds.answers import FLUENCY
from voxkiosk.records import Answer

_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
_VALUE_TYPES = {"number": "decimal", "duration": "quantity", "date": "date", "time": "time"}
# Items under an answer, as FHIR wants of a question's own items: by name, the type and the text.
_DETAILS = {
    "guess": ("string", "The kiosk's unconfirmed guess"),
    "range": ("string", "The named range that the value lies in"),
    "confidence": ("decimal", "The estimated chance that the answer was understood rightly"),
    "unsure": ("boolean", "Whether the kiosk was unsure"),
    "by": ("string", "Speech or touch"),
    "confirmed": ("boolean", "Whether the person confirmed what was understood"),
    "alert": ("boolean", "Whether staff were alerted"),
    "expected": ("string", "The right answer"),
    "mark": ("string", "The mark"),
    "transcript": ("string", "What was heard"),
    "earlier_tries": ("string", "Other tries"),
    **{quantity.code: ("quantity", quantity.name) for quantity in FLUENCY},
}


class _Question(NamedTuple):
    id: str
    prompt: str | None
    type: str = "string"
    repeats: bool = False
    options: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, mark: Mark) -> Self:
        if not (answer := mark.standing):
            return cls(mark.question, mark.prompt)
        options = tuple((answer.options or {}).items()) if (kind := _type(answer)) == "choice" else ()
        return cls(mark.question, mark.prompt, kind, answer.labels is not None, options)


def questionnaire(pack: str, asked: Iterable[Mark]) -> Json:
    """Its id and URL follow from its content, so a change of wording gives a new one."""
    return _questionnaire(pack, tuple(map(_Question.of, asked)))


@functools.lru_cache(16)
def _questionnaire(pack: str, questions: tuple[_Question, ...]) -> Json:
    content = {"title": string(pack), "status": "active", "item": [_item(pack, own) for own in questions]}
    text = json.dumps(content, sort_keys=True)
    names = {"id": str(derived_id(f"questionnaire {text}")), "url": derived_id(f"url {text}").urn}
    return {"resourceType": "Questionnaire", **names, **content}


def response_item(pack: str, mark: Mark) -> Json:
    """An answer that the kiosk was unsure of has no value, and its guess is an item under it."""
    link = string(mark.question)
    item: Json = without_empty({"linkId": link, "text": mark.prompt and string(mark.prompt)})
    if not (answer := mark.standing):
        return item | {"extension": [{"url": _ABSENT, "valueCode": "asked-declined"}]}
    values = _values(pack, answer) if understood(answer) else []
    details = [
        {"linkId": f"{link}/{name}", "answer": [_typed(_DETAILS[name][0], fact) for fact in facts]}
        for name, facts in _details(mark, answer, stated=bool(values)).items()
        if facts
    ]
    first, *others = values or [{"extension": [{"url": _ABSENT, "valueCode": "unknown"}]}]
    return item | {"answer": [first | {"item": details}, *others]}


def _item(pack: str, question: _Question) -> Json:
    link = string(question.id)
    details = [
        {
            "linkId": f"{link}/{name}",
            "text": text,
            "type": kind,
            "readOnly": True,
            "repeats": name == "earlier_tries",
        }
        for name, (kind, text) in _DETAILS.items()
    ]
    return without_empty(
        {
            "linkId": link,
            "text": question.prompt and string(question.prompt),
            "type": question.type,
            "repeats": question.repeats or None,
            "answerOption": [_choice(pack, question.id, *option) for option in question.options],
            "item": details,
        }
    )


def _type(answer: Answer) -> str:
    if answer.value_type and (answer.value is not None or answer.label == NOMATCH):
        return _VALUE_TYPES[answer.value_type]
    return "text" if answer.label == TRANSCRIBED else "choice"


def _values(pack: str, answer: Answer) -> list[Json]:
    match kind := _type(answer):
        case "choice":
            labels, names = answer.labels or [answer.label], answer.options or {}
            return [
                _choice(pack, answer.question, label, names.get(label))
                for label in labels
                if label != NOMATCH
            ]
        case "text":
            return [_typed("string", answer.transcript)] if answer.transcript.strip() else []
        case _ if answer.value is None:
            return []
        case "quantity":
            return [_typed(kind, amount(float(answer.value), "d", "days"))]
    return [_typed(kind, f"{answer.value}:00" if kind == "time" else answer.value)]


def _choice(pack: str, question: str, label: str, name: str | None) -> Json:
    """A label means something only within its question, so each question is a code system."""
    system = _label_system(pack, question)
    code = " ".join(string(label).split())
    return {"valueCoding": without_empty({"system": system, "code": code, "display": name and string(name)})}


@functools.lru_cache(256)
def _label_system(pack: str, question: str) -> str:
    return derived_id(json.dumps(["labels", pack, question])).urn


def _details(mark: Mark, answer: Answer, *, stated: bool) -> dict[str, list[object]]:
    guesses = answer.labels or [answer.label] if answer.value is None else [answer.value]
    facts: dict[str, object] = {
        "guess": None if stated else ", ".join(str(g) for g in guesses if g not in (NOMATCH, TRANSCRIBED)),
        "range": (answer.options or {}).get(answer.label) if stated and answer.value is not None else None,
        "confidence": answer.confidence,
        "unsure": answer.unsure,
        "by": answer.by,
        "confirmed": answer.confirmed,
        "alert": any(each.alert for each in mark.tries) or None,
        "expected": answer.expected,
        "mark": mark.verdict if mark.counts else None,
        "transcript": answer.transcript.strip(),
    }
    for quantity in FLUENCY:
        if (value := quantity.of(answer)) is not None:
            facts[quantity.code] = amount(value, quantity.ucum)
    others: list[object] = [each.label for each in mark.tries if each is not answer]
    return {name: [fact] for name, fact in facts.items() if fact not in (None, "")} | {
        "earlier_tries": others
    }


def _typed(kind: str, value: object) -> Json:
    return {f"value{kind.title()}": string(value) if isinstance(value, str) else value}
