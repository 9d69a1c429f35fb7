"""What staff add to a visit afterwards. Each is stored as a further result of that visit."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

GRBAS = ("grade", "roughness", "breathiness", "asthenia", "strain")
Score = Annotated[int, Field(ge=0, le=3)]


class _Review(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Correction(_Review):
    """A teacher's mark for one question. The latest takes the place of the kiosk's."""

    review: Literal["correction"] = "correction"
    question: str
    correct: bool


class Acknowledgement(_Review):
    """Staff have seen the visit's alert on this question."""

    review: Literal["acknowledgement"] = "acknowledgement"
    question: str


class Rating(_Review):
    """A clinician's own GRBAS for the visit's voice. The latest by each rater counts."""

    review: Literal["rating"] = "rating"
    rater: Annotated[str, Field(max_length=20)] = ""
    """Initials, which tell one clinician's rating from another's."""
    grade: Score
    roughness: Score | None = None
    breathiness: Score | None = None
    asthenia: Score | None = None
    strain: Score | None = None


def standing_ratings(results: Iterable[object]) -> list[Rating]:
    """Of a visit's results, each rater's latest."""
    return list({result.rater: result for result in results if isinstance(result, Rating)}.values())
