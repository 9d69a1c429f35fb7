"""`export` against Medplum's FHIR router and validator, on loopback."""

import json
from pathlib import Path

import pytest
import urllib3
from rigs.fhir_server import TOKEN, fhir_server
from rigs.records import REFUSAL, answer, assessment, run, visit

from voxkiosk.config import load_config
from voxkiosk.export.fhir import client
from voxkiosk.reviews import Rating
from voxkiosk.storage.entries import amend

SYSTEM = "https://clinic.example/mrn"


class Server:
    def __init__(self, url):
        self.url = url

    def ask(self, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return urllib3.request("POST" if body else "GET", self.url + path, json=body, headers=headers).json()

    def stored(self, kind, visit_id):
        found = self.ask(f"/{kind}?encounter=Encounter/{visit_id}")
        return [entry["resource"] for entry in found.get("entry", [])]

    def patient(self, value):
        made = self.ask(
            "/Patient", {"resourceType": "Patient", "identifier": [{"system": SYSTEM, "value": value}]}
        )
        return f"Patient/{made['id']}"

    def post(self, *arguments, token=TOKEN):
        Path("token").write_text(f"{token}\r\n")
        return run("export", "--post", self.url, "--token-file", "token", *arguments)


@pytest.fixture(scope="module")
def server():
    with fhir_server() as url:
        yield Server(url)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(client, "RETRY", client.RETRY.new(backoff_factor=0))


def test_the_exported_file_is_processed_whole_and_again_without_duplicates(store, server):
    told = [
        answer("former", "smoking", prompt="Do you smoke?", options={"former": "I used to", "no": "Never"}),
        answer("value", "since", value=21.0, value_type="duration"),
        answer("value", "wake", value="07:30", value_type="time"),
        answer("yes", "blood", unsure=True, alert=True),
    ]
    first, second = (visit(store, "AB-1", assessment(), *told, skipped=("pain",)) for _ in range(2))
    visit(store, None, REFUSAL, outcome="abandoned", clock_synced=False)
    document = json.loads(run("export", "--format", "fhir", "--transcripts").stdout)
    for _ in range(2):
        reply = server.ask("/", document)
        assert [entry["response"]["status"][0] for entry in reply["entry"]] == ["2"] * len(document["entry"])
    for sent in (entry["resource"] for entry in document["entry"]):
        kept = server.ask(f"/{sent['resourceType']}/{sent['id']}")
        assert kept | {"meta": None} == sent | {"meta": None}
    (response,) = server.stored("QuestionnaireResponse", first)
    (wording,) = server.ask(f"/Questionnaire?url={response['questionnaire']}")["entry"]
    assert wording["resource"]["item"][0]["text"] == "Do you smoke?"
    assert len(server.stored("Observation", second)) == 1


def test_the_server_refuses_what_is_not_fhir(server):
    entry = {
        "resource": {"resourceType": "Observation", "id": "a"},
        "request": {"method": "PUT", "url": "Observation/a"},
    }
    reply = server.ask("/", {"resourceType": "Bundle", "type": "transaction", "entry": [entry]})
    assert "Missing required property" in json.dumps(reply)


def test_a_visit_goes_to_the_patient_with_that_very_id_through_a_busy_spell(store, server):
    patient, _ = server.patient("Pt-7"), server.patient("other")
    unknown, comma, known = (
        visit(store, typed, assessment(), answer()) for typed in ("Pt-8", "x,other", "Pt-7")
    )
    server.ask("/busy?times=3")
    done = server.post("--ids", "--identifier-system", SYSTEM)
    assert done.exit_code == 1 and "Visits sent: 1. Refused: 2." in done.stderr
    assert f"{unknown}: no patient on the server has the id 'Pt-8'" in done.stderr
    assert not server.stored("Observation", unknown) and not server.stored("Observation", comma)
    assert [found["subject"]["reference"] for found in server.stored("Observation", known)] == [patient]


def test_a_clinicians_second_rating_replaces_her_first_on_the_server(store, server):
    rated = visit(store, "a", REFUSAL)
    for grade in (1, 2):
        amend(load_config(Path("kiosk.toml")), rated, Rating(rater="JK", grade=grade))
        assert server.post().exit_code == 0
    (rating,) = (found for found in server.stored("Observation", rated) if found["status"] == "final")
    assert rating["component"][0]["valueQuantity"]["value"] == 2


def test_a_server_that_takes_nothing_is_named_with_the_cause_and_never_the_token(store, server):
    visit(store, "a", answer())
    refused = server.post(token="wrong-token")
    assert (
        refused.exit_code == 1 and "check the token" in refused.stderr and "wrong-token" not in refused.output
    )
    server.ask("/busy?times=6")
    assert "answered 503" in server.post().stderr
    assert "add --ids" in server.post("--identifier-system", SYSTEM).stderr
    with pytest.raises(client.ServerError, match="no https"):
        client.FhirClient("http://fhir.example/r4", TOKEN, None)
