"""The systems and data types that the resources share."""

import re
import uuid
from typing import Any

from voxkiosk.presentation import presentations

Json = dict[str, Any]

# The project owns no domain, so its systems are named by UUIDs. They must never change.
_ROOT = uuid.UUID("558e3744-48b9-45f4-94a8-69e5867b4cd4")
_UNWRITABLE = re.compile(r"[^\S ]|[\x00-\x1f]")


def derived_id(name: str) -> uuid.UUID:
    """The same in every export."""
    return uuid.uuid5(_ROOT, name)


CODES = _ROOT.urn
PSEUDONYMS, PERSON_IDS, VISITS, DEVICES = (
    derived_id(name).urn for name in ("pseudonym", "person-id", "visit", "device")
)
UCUM = "http://unitsofmeasure.org"
CLOCK_NOT_SET = "clock_not_set", "Dated by a clock that was not synchronised"


def code_system() -> Json:
    """What docs/fhir/CodeSystem.json holds."""
    concepts = {CLOCK_NOT_SET[0]: (CLOCK_NOT_SET[1], "")}
    for presentation in presentations().values():
        if presentation.code:
            concepts[presentation.code] = presentation.title, ""
            concepts |= {q.code: (q.name, f". UCUM unit: {q.ucum}") for q in presentation.quantities}
            concepts |= {detail.code: (detail.name, "") for detail in presentation.details if detail.name}
    return {
        "resourceType": "CodeSystem",
        "id": "voxkiosk",
        "url": CODES,
        "version": "2",
        "name": "Voxkiosk",
        "title": "voxkiosk scores and measures",
        "status": "active",
        "description": "Grade, roughness, breathiness, asthenia and strain are a panel's expected mean "
        "GRBAS ratings, from 0 to 3. Severity is CAPE-V's, from 0 to 100. The measures follow Praat.",
        "caseSensitive": True,
        "content": "complete",
        "count": len(concepts),
        "concept": [
            {"code": code, "display": name, "definition": name + unit}
            for code, (name, unit) in concepts.items()
        ],
    }


def amount(value: float, ucum: str, unit: str = "") -> Json:
    return {"value": value, "unit": unit or ucum, "system": UCUM, "code": ucum}


def coding(code: str, display: str) -> Json:
    return {"system": CODES, "code": code, "display": display}


def hl7(system: str, code: str) -> Json:
    return {"system": f"http://terminology.hl7.org/CodeSystem/{system}", "code": code}


def identified(kind: str, system: str, value: str) -> Json:
    """A reference by identifier, which needs no resource on the server."""
    return {"type": kind, "identifier": {"system": system, "value": string(value)}}


def string(text: str) -> str:
    """A FHIR string is not blank, and holds no control character."""
    return (text if text.isprintable() else _UNWRITABLE.sub(" ", text)).strip() or "?"


def without_empty(element: Json) -> Json:
    """FHIR allows no null and no empty list."""
    return {name: value for name, value in element.items() if value or value not in (None, [], {})}
