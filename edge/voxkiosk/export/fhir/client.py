"""Posts visits to a FHIR server, one transaction each."""

import json
import re
from urllib.parse import urlencode

import urllib3

from voxkiosk.config import is_loopback
from voxkiosk.errors import VoxkioskError
from voxkiosk.export.fhir import bundle
from voxkiosk.export.fhir.elements import Json
from voxkiosk.storage.visits import StoredVisit
from voxkiosk.tls import client_context

TIMEOUT = urllib3.Timeout(connect=10, read=60)
# A transaction of PUTs can be sent again safely. No redirect is followed: it could lead results anywhere.
RETRY = urllib3.Retry(
    total=5,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)
_JSON = "application/fhir+json"
_REFUSALS = (400, 409, 412, 413, 422)  # of this content; any other status would meet every visit


class ServerError(VoxkioskError):
    """The server cannot be reached, or takes nothing from us."""


class VisitRefusedError(VoxkioskError):
    """One visit was not stored. Others may be."""


class FhirClient:
    def __init__(self, url: str, token: str | None, identifier_system: str | None) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except urllib3.exceptions.LocationParseError as error:
            raise ServerError("the FHIR server's address is not a URL") from error
        if parts.auth or parts.query or parts.fragment:
            raise ServerError("give the FHIR server's base URL alone, and a token with --token-file")
        if not parts.host or parts.scheme not in ("https", *["http"] * is_loopback(parts.host.strip("[]"))):
            raise ServerError(f"{url} is no https:// address, so results would not travel encrypted")
        headers = {"Accept": _JSON, "Content-Type": _JSON}
        if token is not None:
            if not re.fullmatch(r"[!-~]+", token := token.removeprefix("Bearer ")):
                raise ServerError("the token's file must hold the bearer token and nothing else")
            headers["Authorization"] = f"Bearer {token}"
        self._url = url.rstrip("/")
        self._system = identifier_system
        self._pool = urllib3.PoolManager(
            headers=headers, timeout=TIMEOUT, retries=RETRY, ssl_context=client_context()
        )

    def send(self, visit: StoredVisit) -> None:
        patient = bundle.subject(visit, self._system)
        if patient and visit.person_id and self._system:
            patient["reference"] = self._patient(patient["identifier"])
        entries = [bundle.entry(resource) for resource in bundle.resources(visit, patient)]
        reply = self._request("POST", "", bundle.HEAD | {"entry": entries})
        responses = [entry.get("response", {}) for entry in reply.get("entry", [])]
        if reply.get("type") != "transaction-response" or len(responses) != len(entries):
            raise ServerError(f"{self._url} did not process the transaction; is it the server's base URL?")
        for response in responses:
            if not str(response.get("status")).startswith("2"):
                raise VisitRefusedError(f"{response.get('status')} {_issues(response.get('outcome', {}))}")

    def _patient(self, identifier: Json) -> str:
        """The match is checked here, since a server may ignore a search parameter or letter case."""
        token = "|".join(re.sub(r"([\\|,$])", r"\\\1", identifier[part]) for part in ("system", "value"))
        found = self._request("GET", f"/Patient?{urlencode({'identifier': token})}")
        ids = {
            resource["id"]
            for resource in (entry.get("resource", {}) for entry in found.get("entry", []))
            if resource.get("resourceType") == "Patient"
            and any(identifier.items() <= own.items() for own in resource.get("identifier", []))
        }
        if len(ids) != 1:
            who = "several patients on the server have" if ids else "no patient on the server has"
            raise VisitRefusedError(f"{who} the id {identifier['value']!r}")
        return f"Patient/{ids.pop()}"

    def _request(self, method: str, path: str, body: Json | None = None) -> Json:
        try:
            response = self._pool.request(method, self._url + path, json=body, redirect=False)
        except urllib3.exceptions.HTTPError as error:
            raise ServerError(f"{self._url} cannot be reached: {getattr(error, 'reason', error)}") from error
        try:
            reply = dict(json.loads(response.data))
        except (ValueError, TypeError):
            reply = {}
        if response.status == 200 and reply.get("resourceType") == "Bundle":
            return reply
        cause = f"{response.status} {_issues(reply) or response.reason}"
        if response.status in _REFUSALS:
            raise VisitRefusedError(cause)
        hint = "check the token" if response.status in (401, 403) else "no FHIR Bundle came back"
        raise ServerError(f"{self._url} answered {cause}; {hint}")


def _issues(outcome: Json) -> str:
    """Of an OperationOutcome, fit for a terminal."""
    texts = (
        issue.get("diagnostics") or issue.get("details", {}).get("text") for issue in outcome.get("issue", [])
    )
    return "".join(filter(str.isprintable, "; ".join(map(str, filter(None, texts)))))[:500]
