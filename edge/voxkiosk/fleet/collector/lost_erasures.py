"""Sends a kiosk its own erasures when it has lost them, as it does when a lost card's backup is restored."""

import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterator

from voxkiosk.fleet.collector.database import Database
from voxkiosk.fleet.roster import Roster
from voxkiosk.mqtt.messages import MAX_ERASED_VISITS, Command, Health
from voxkiosk.records import Erasure, Record

COMMANDS_A_HEALTH = 30  # half of what a kiosk obeys in a row


class LostErasures:
    """A kiosk's health counts its erased visits. It has lost some if it has reported more than that."""

    def __init__(self) -> None:
        self._erased: defaultdict[str, dict[str, float]] = defaultdict(dict)  # by kiosk and visit, when
        self._read_after = self._last_position = 0
        self._answered: dict[str, Health] = {}
        self._unsent: dict[str, list[str]] = {}

    def round(self, database: Database, roster: Roster) -> list[tuple[str, str]]:
        """Gives the commands to send, each with its device."""
        self._read(database)
        commands = list[tuple[str, str]]()
        for device in roster.devices():
            name = device.name
            online = name in self._erased and device.status and device.status.state == "online"
            if online and (health := device.health) and health != self._answered.get(name):
                self._answered[name] = health
                batches = itertools.islice(self._batches(name, health), COMMANDS_A_HEALTH)
                commands += [(name, _command(visits)) for visits in batches]
        return commands

    def _read(self, database: Database) -> None:
        """Each row is read in two rounds, since another collector may commit an earlier position later."""
        [(last,)] = database.engine.run("SELECT coalesce(max(position), 0) FROM result")
        query = "SELECT record FROM result WHERE position > :after AND kind = 'erasure'"
        for (text,) in database.engine.run(query, after=self._read_after):
            record = Record.model_validate_json(text)
            for visit in record.result.visits if isinstance(record.result, Erasure) else ():
                self._erased[record.device].setdefault(visit, record.time.timestamp())
        self._read_after, self._last_position = self._last_position, last

    def _batches(self, name: str, health: Health) -> Iterator[list[str]]:
        # A health message cannot count an erasure that came after it.
        visits = [visit for visit, time in self._erased[name].items() if time < health.time.timestamp()]
        unsent = self._unsent.pop(name, None)
        if health.erased_visits is None or health.erased_visits >= len(visits):
            return
        self._unsent[name] = unsent = unsent or visits
        while batch := unsent[-MAX_ERASED_VISITS:]:
            del unsent[-MAX_ERASED_VISITS:]
            yield batch


def _command(visits: list[str]) -> str:
    command = Command(id=f"collect-{secrets.token_hex(8)}", command="erase", visits=tuple(visits))
    return command.model_dump_json(exclude_unset=True)
