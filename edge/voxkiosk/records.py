"""A result as it is stored and published: what was found, and where, when and by which models."""

import contextlib
import functools
import operator
from typing import Annotated, Any, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
)

from voxkiosk import tasks
from voxkiosk.device_only import public_json
from voxkiosk.questionnaires import Total
from voxkiosk.reviews import Acknowledgement, Correction, Rating
from voxkiosk.tasks.answer import Answer as Answer

Outcome = Literal["complete", "cancelled", "discarded", "abandoned", "interrupted"]


class Payload(BaseModel):
    # pydantic would cache each id that it parses, up to 16,384 of them.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, cache_strings="keys")

    format: Literal[1] = 1


class Age(BaseModel):
    """What the kiosk knew of the person's age. Voices are graded from 14."""

    model_config = ConfigDict(frozen=True)

    group: Literal["14_or_over", "under_14", "unknown"]
    source: Literal["person", "site", "assumed"]
    """`site`: its configuration says who uses the kiosk. `assumed`: it does not, and nothing could ask."""


class AskedStep(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    prompt: str
    """In English, as the pack gave it then."""
    marked: bool = False
    """Whether it has a right answer."""


class VisitEnd(BaseModel):
    """The last result of a visit."""

    model_config = ConfigDict(frozen=True)

    outcome: Outcome
    """`abandoned`: the person left. `interrupted`: the kiosk stopped, or a part of it failed.
    `discarded`: the person had their results deleted, and this one belongs to no person."""
    skipped: tuple[str, ...] = ()
    """The ids of the questions that the person skipped."""
    asked_again: int = 0
    """How many takes were silent, unclear or refused, and led to the question once more."""
    asked: tuple[AskedStep, ...] = ()
    """Every step that was put to the person, in order."""
    failed: tuple[str, ...] = ()
    """The ids of the steps that were given up after too many refused takes."""
    withdrawn: tuple[str, ...] = ()
    """The ids of the questions whose answers no longer hold, because the person went back."""


class Erasure(BaseModel):
    """Results were erased on the kiosk. Whoever holds copies should erase them too."""

    model_config = ConfigDict(frozen=True)

    visits: tuple[str, ...] = ()
    person_digest: str | None = None
    """The SHA-256 of a pseudonym, in hex. It covers that person's earlier visits on any kiosk."""


class UnknownResult(BaseModel):
    """A kind or a variant that only a later release knows. `model_dump` gives all of it."""

    model_config = ConfigDict(frozen=True, extra="allow")


Result = BaseModel
"""One of `RESULTS`, or an `UnknownResult`."""

RESULTS: dict[str, tuple[type[BaseModel], ...]] = tasks.result_kinds() | {
    "total": (Total,),
    "visit": (VisitEnd,),
    "review": (Correction, Acknowledgement, Rating),
    "erasure": (Erasure,),
}
"""The classes that a record's result can have, by the record's `kind`."""


def kind_of(result: Result) -> str:
    return next(kind for kind, shapes in RESULTS.items() if isinstance(result, shapes))


def _read_result(given: Any, info: ValidationInfo) -> Result | None:
    """The record's kind decides the class. Within a kind, a constant field such as `status` does."""
    kind = info.data.get("kind")
    shapes = RESULTS.get(kind or "", ())
    if kind == "erased" or (given is None and not shapes):
        return None
    if isinstance(given, BaseModel) and isinstance(given, (*shapes, UnknownResult)):
        return given
    if not isinstance(given, dict):
        raise ValueError(f"does not fit the kind {kind!r}")
    faults = []
    for shape in shapes:
        if all(given.get(name, value) == value for name, value in _constants(shape).items()):
            try:
                return _read_as(shape, given)
            except ValidationError as error:
                faults.append(error)
    if faults:
        raise faults[0]
    return UnknownResult.model_validate(given)


@functools.cache
def _constants(shape: type[BaseModel]) -> dict[str, str]:
    fields = shape.model_fields.items()
    return {
        n: f.default for n, f in fields if isinstance(f.default, str) and f.annotation == Literal[f.default]
    }


def _read_as(shape: type[BaseModel], given: dict[str, Any]) -> Result:
    """Passes over the fields and choices that a later release has added. The stored JSON keeps them."""
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        faults = error.errors()
        if any(fault["type"] not in ("extra_forbidden", "literal_error") for fault in faults):
            raise
    with contextlib.suppress(ValidationError):
        return shape.model_validate(functools.reduce(_without, (fault["loc"] for fault in faults), given))
    return UnknownResult.model_validate(given)


def _without(value: Any, path: tuple[int | str, ...]) -> Any:
    key, *inner = path
    if isinstance(value, list) and inner:
        return [_without(item, tuple(inner)) if place == key else item for place, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            k: _without(v, tuple(inner)) if k == key else v for k, v in value.items() if inner or k != key
        }
    return value


_ANY_RESULT = functools.reduce(
    operator.or_, [*(shape for shapes in RESULTS.values() for shape in shapes), UnknownResult, None]
)


class Record(Payload):
    """One result. `id` is unique; `epoch` and `seq` count a store's results from 1 without gaps."""

    id: str
    device: str
    epoch: str
    seq: Annotated[int, Field(ge=1)]
    previous: str | None = None
    """The id of the result that the store made before this one, in whichever epoch."""
    board: str | None = None
    """The board that it was made on. It tells apart two kiosks with one name."""
    made_as: str | None = None
    """The kiosk's name when it made the result, if it has been renamed or cloned since."""
    time: AwareDatetime
    clock_synced: bool
    kind: Annotated[str, Field(examples=[*RESULTS, "erased"])]
    """Later releases add kinds. `erased` keeps only the number of a result, and none of the fields below."""
    entered: AwareDatetime | None = None
    """When it was stored, if it did not come from the microphone: a review, or a graded file."""
    visit: str | None = None
    pack: str | None = None
    lesson: bool | None = None
    """Whether the visit was a lesson."""
    language: str | None = None
    """Of the screen."""
    age: Age | None = None
    """From the first step that depends on it."""
    person: str | None = None
    """The person's pseudonym. A guest has none."""
    microphone: str | None = None
    versions: dict[str, str] = {}
    result: SerializeAsAny[
        Annotated[Result | None, PlainValidator(_read_result, json_schema_input_type=_ANY_RESULT)]
    ] = Field(default=None, validate_default=True)

    def public_json(self) -> str:
        """The record as it may leave the device."""
        return public_json(self)

    def erased(self) -> "Record":
        kept = self.model_dump(include={"id", "device", "epoch", "seq", "previous", "board", "clock_synced"})
        return Record(kind="erased", time=self.entered or self.time, **kept)
