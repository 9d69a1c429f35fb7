"""How each type of result appears in lists, reports, CSV and FHIR.

Each module of `presentation.kinds` has `PRESENTATIONS`, so a new type of result needs only a module there.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from voxkiosk.quantities import Quantity

_PLAIN_SECTION = "report/templates/measurements.html"


class Detail(NamedTuple):
    """A fact of a result that is no measurement: a CSV column, and a FHIR component if it has a `name`."""

    code: str
    of: Callable[[Any], str | float | bool | None]
    name: str | None = None
    private: bool = False
    """It holds the person's words, so it is exported only with transcripts."""


class Limit(NamedTuple):
    """A cut-off that holds for one quantity of one result."""

    normal_side: Literal["above", "below"]
    value: float
    source: str


@dataclass(frozen=True)
class Presentation:
    """Every callable takes the result."""

    result_type: type
    title: str
    code: str | None = None
    """With one, the result is a FHIR Observation of that code."""
    quantities: tuple[Quantity, ...] = ()
    details: tuple[Detail, ...] = ()
    headline: Callable[[Any], str] | None = None
    """A few words for the list of visits, and for a lesson's table of answers."""
    subtitle: Callable[[Any], str | None] = lambda result: None
    """What tells results of this type apart, such as a questionnaire's name."""
    limits: Callable[[Any], Mapping[str, Limit]] = lambda result: {}
    """By the quantity's code."""
    notes: Callable[[Any], list[str]] = lambda result: []
    """Sentences that must go wherever the numbers go."""
    why_missing: Callable[[Any, Quantity], str | None] = lambda result, quantity: None
    """A clause that says why the result has no value for a quantity."""
    trend: tuple[str, ...] = ()
    """The codes of the quantities to show over a person's visits."""
    template: str | None = _PLAIN_SECTION
    """The report's section. It is given `presentation`, and the visit's `results` of this type."""

    @property
    def has_section(self) -> bool:
        """In a visit's report. The plain section is only for a result with a `code`."""
        return bool(self.code if self.template == _PLAIN_SECTION else self.template)


@functools.cache
def presentations() -> dict[type, Presentation]:
    from voxkiosk.presentation import kinds

    modules = pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}.")
    found = (each for module in modules for each in importlib.import_module(module.name).PRESENTATIONS)
    return {presentation.result_type: presentation for presentation in found}


def presentation_of(result: object) -> Presentation | None:
    """None for a result that a later release made."""
    known = presentations()
    return known.get(type(result)) or next(
        (known[base] for base in type(result).__mro__ if base in known), None
    )


def headline(result: object) -> str | None:
    presentation = presentation_of(result)
    return presentation.headline(result) if presentation and presentation.headline else None
