"""A transaction that puts each visit's resources on a server. Sending it again changes nothing."""

import re
from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from voxkiosk.export.fhir import elements
from voxkiosk.export.fhir.elements import Json, derived_id, identified, string, without_empty
from voxkiosk.export.fhir.observation import observation
from voxkiosk.export.fhir.questionnaire import questionnaire, response_item
from voxkiosk.marks import marks
from voxkiosk.presentation import presentation_of
from voxkiosk.records import Answer, Record
from voxkiosk.reviews import Rating
from voxkiosk.storage.visits import StoredVisit

HEAD = {"resourceType": "Bundle", "type": "transaction"}
_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")


def bundle(visits: Iterable[StoredVisit], identifier_system: str | None) -> Iterator[str]:
    """One Bundle, with an entry on each line. FHIR allows no empty list."""
    yield _compact(HEAD)[:-1]
    before, questionnaires = ',"entry":[\n', set()
    for visit in visits:
        for resource in resources(visit, subject(visit, identifier_system)):
            if resource["resourceType"] == "Questionnaire":
                if resource["id"] in questionnaires:  # a transaction may name a resource only once
                    continue
                questionnaires.add(resource["id"])
            yield before + _compact(entry(resource))
            before = ",\n"
    yield "\n]}\n" if before == ",\n" else "}\n"


def entry(resource: Json) -> Json:
    """`fullUrl` is not the resource's id, since a server may rewrite every text that equals it."""
    address = f"{resource['resourceType']}/{resource['id']}"
    return {
        "fullUrl": derived_id(address).urn,
        "resource": resource,
        "request": {"method": "PUT", "url": address},
    }


def subject(visit: StoredVisit, identifier_system: str | None) -> Json | None:
    """No Patient is written: a PUT would replace or duplicate the one in the site's record."""
    if visit.person_id:
        return identified("Patient", identifier_system or elements.PERSON_IDS, visit.person_id)
    return identified("Patient", elements.PSEUDONYMS, visit.first.person) if visit.first.person else None


def resources(visit: StoredVisit, patient: Json | None) -> Iterator[Json]:
    encounter = _encounter(visit)
    yield _resource("Encounter", encounter["id"], visit.first, encounter | {"subject": patient})
    reference = {"reference": f"Encounter/{encounter['id']}", "identifier": encounter["identifier"][0]}
    links = {"subject": patient, "encounter": reference}
    observations = {}
    for record in visit.records:
        if (presentation := presentation_of(record.result)) and presentation.code:
            # A clinician's later rating takes the place of her earlier one, on the server too.
            name = f"{record.visit} {record.result.rater}" if isinstance(record.result, Rating) else record.id
            own = derived_id(name)
            content = {"identifier": [_identifier(own.urn)], **links, **observation(record, presentation)}
            observations[own] = _resource("Observation", str(own), record, content)
    yield from observations.values()
    yield from _answers(visit, links)


def _encounter(visit: StoredVisit) -> Json:
    first, name = visit.first, visit.first.visit or visit.first.id
    return {
        "id": name if _ID.fullmatch(name) else str(derived_id(name)),
        "identifier": [{"system": elements.VISITS, "value": string(name)}],
        "status": "finished" if visit.end else "in-progress",
        "class": elements.hl7("v3-ActCode", "AMB"),
        "type": [{"text": string(f"Kiosk visit, {first.pack or 'no pack'}: {visit.outcome.lower()}")}],
        "period": {"start": first.time.isoformat()},
    }


def _answers(visit: StoredVisit, links: Json) -> Iterator[Json]:
    if not (first := next((record for record in visit.records if isinstance(record.result, Answer)), None)):
        return
    by_question = marks(record.result for record in visit.records).by_question
    asked = [mark for mark in by_question.values() if not mark.tries or isinstance(mark.standing, Answer)]
    if not asked:
        return
    pack, end, own = first.pack or "", visit.end, derived_id(first.id)
    yield (wording := questionnaire(pack, asked))
    content = {
        "identifier": _identifier(own.urn),
        "questionnaire": wording["url"],
        "status": "in-progress" if not end else "completed" if end.outcome == "complete" else "stopped",
        **links,
        "authored": first.time.isoformat(),
        "author": identified("Device", elements.DEVICES, first.device),
        "item": [response_item(pack, mark) for mark in asked],
    }
    yield _resource("QuestionnaireResponse", str(own), first, content)


def _resource(kind: str, id: str, record: Record, content: Json) -> Json:
    meta = None if record.clock_synced else {"tag": [elements.coding(*elements.CLOCK_NOT_SET)]}
    return without_empty({"resourceType": kind, "id": id, "meta": meta, **content})


def _identifier(urn: str) -> Json:
    return {"system": "urn:ietf:rfc:3986", "value": urn}


def _compact(value: Json) -> str:
    return to_json(value).decode()
