"""Marks on a setting's annotation, and settings by their dotted keys, such as `screen.timeout_s`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from pydantic.fields import FieldInfo

from voxkiosk.settings_file import Section


@dataclass(frozen=True)
class Open:
    """A signed update may change the setting. One without this mark is the site's own decision.

    Mark nothing that could open the microphone, send more data or send it elsewhere, keep more, or delete.
    """

    but: tuple[Any, ...] = ()
    """Values that only the site can give."""
    files: bool = False
    """A value may name a file, which then travels with the update."""


class PerDevice:
    """The setting, or the whole table, may well differ between kiosks that are otherwise set up alike."""


def table_of(field: FieldInfo) -> type[Section] | None:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def marks_of(shape: type[Section]) -> Iterator[tuple[str, list[Any]]]:
    """Every setting's dotted key, with its marks and those of its table."""
    for name, field in shape.model_fields.items():
        if table := table_of(field):
            yield from ((f"{name}.{key}", [*marks, *field.metadata]) for key, marks in marks_of(table))
        else:
            yield name, field.metadata


def values_of(section: Section) -> Iterator[tuple[str, Any]]:
    """By dotted key, the settings that differ from their defaults. A table that is switched on gives True."""
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            if field.default is None:
                yield name, True
            yield from ((f"{name}.{key}", inner) for key, inner in values_of(value))
        elif value != field.default:
            yield name, value
