"""The kinds of task. Each module of this package that defines a `Task` with a default `task` adds one."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel

from voxkiosk.tasks.base import Task

DEFAULT_KIND = "answer"


@cache
def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


@cache
def _kinds_in(module: str) -> dict[str, type[Task]]:
    members = vars(importlib.import_module(f"{__name__}.{module}")).values()
    tasks = (member for member in members if isinstance(member, type) and issubclass(member, Task))
    return {key.default: task for task in tasks if not (key := task.model_fields["task"]).is_required()}


def kinds() -> dict[str, type[Task]]:
    """By the value of a step's `task` key."""
    return {name: kind for module in _modules() for name, kind in _kinds_in(module).items()}


def result_kinds() -> dict[str, tuple[type[BaseModel], ...]]:
    """The classes that a record's result can have, by the record's `kind`."""
    return {name: classes for kind in kinds().values() for name, classes in kind.result_kinds.items()}


def _kind(name: str) -> type[Task]:
    """Imports modules only until it finds the kind, and begins with those that most packs need."""
    for module in (DEFAULT_KIND, "voice", *_modules()):
        if kind := _kinds_in(module).get(name):
            return kind
    close = difflib.get_close_matches(name, kinds(), n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"the tasks are {', '.join(kinds())}"
    raise ValueError(f"unknown task {name!r}; {hint}")


def task_of(table: Any) -> Task:
    """A pack's `[[question]]` table as the kind that it names."""
    if isinstance(table, Task):
        return table
    if not isinstance(table, Mapping):
        raise ValueError("is not a table; begin each question with a [[question]] line")
    given = {key.lower(): value for key, value in table.items()}
    name = str(given.get("task", DEFAULT_KIND)).strip().lower()
    foreign = set(given) - set(_kind(name).model_fields)
    if foreign and (
        misplaced := [key for kind in kinds().values() for key in kind.model_fields if key in foreign]
    ):
        raise ValueError(f"{given.get('id', 'this')!r} is a {name} task, which takes no {misplaced[0]}")
    return _kind(name).model_validate({k: name if k.lower() == "task" else v for k, v in table.items()})
