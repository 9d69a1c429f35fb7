"""Checks the offers that reach a kiosk, and fetches the one to take next."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.errors import VoxkioskError, cause_of
from voxkiosk.hardware.usb import files_on_sticks
from voxkiosk.inference.modelset import shipped_folder
from voxkiosk.mqtt.connection import BrokerError
from voxkiosk.mqtt.messages import UpdateReport
from voxkiosk.mqtt.retained import RetainedMessages
from voxkiosk.updates import topics
from voxkiosk.updates.credentials import require_replaceable
from voxkiosk.updates.format import MAX_OFFER_BYTES, File, Offer, Update, UpdateFile, targets_of
from voxkiosk.updates.inbox import HELD, SUFFIX, Arrivals, Inbox
from voxkiosk.updates.installed import SETTLED, InstalledUpdates
from voxkiosk.updates.keys import UpdateError
from voxkiosk.updates.signature import signed_by_apart
from voxkiosk.updates.staging import Source, stage
from voxkiosk.worker import Worker

GATHER_S = 0.5  # for the offers to each target to arrive, so that they are taken in order
PIECE_WITHIN_S = 60
RETRY_S = 300
MAX_OFFERS = 100
MAX_HELD_BYTES = 4 << 20

Origin = str | Path
"""A place on the broker, or a file."""


class _WithdrawnError(Exception):
    """The offer has gone while it was fetched, or the daemon stops."""


@dataclass
class Candidate:
    origin: Origin
    offer: Offer
    update: Update
    report: UpdateReport
    staged: bool = False
    retry_at: float = 0


class Receiver(Worker):
    """Takes one offer at a time, the oldest first, but none that later ones replace in full."""

    def __init__(
        self,
        config: Config,
        installed: InstalledUpdates,
        models: Path,
        check: Callable[[Candidate], object] = lambda candidate: None,
    ) -> None:
        """`models` is the set in use, whose files need not be fetched. `check` raises to hold one back."""
        super().__init__()
        self.ready: Candidate | None = None
        """Complete and checked: the daemon may switch to it."""
        self.has_connected = False
        self._idle = False
        self._config, self._check = config, check
        self._keys, self._targets = config.updates.keys, targets_of(device_name(config.device), config.groups)
        self._installed, self._models = installed, models
        self._inbox, self._drives = Inbox(config.state_dir), config.staff.drives
        self._files: dict[Path, Offer] = {}
        self._withdrawn: set[str] = set()
        self._offers: dict[Origin, Offer] = {}
        self._looked_at: dict[Origin, tuple[Offer, Candidate | None]] = {}
        self._piece: tuple[str, bytes] | None = None
        self._heard = False
        filters = (
            [topics.offers(config.mqtt.prefix, target) for target in self._targets] if config.mqtt else []
        )
        self.retained = RetainedMessages(filters, self._received, self._connected)

    @property
    def caught_up(self) -> bool:
        """Whether it has taken all that it can of what the broker offers."""
        return self.has_connected and self._idle and not self._heard

    def work(self) -> None:
        with contextlib.ExitStack() as stack:
            arrivals = None
            while not self.stopping:
                if not arrivals:
                    try:
                        arrivals = stack.enter_context(Arrivals(self._inbox))
                        self.report(None)
                    except OSError as error:
                        self.report(f"updates: {self._inbox.folder}: {error.strerror}")
                    self._look_for_files()
                if self.wait(0 if self._step() else RETRY_S, *filter(None, [arrivals])) and arrivals:
                    arrivals.clear()
                    self._look_for_files()

    def put_off(self, candidate: Candidate, error: Exception) -> None:
        """A damaged update waits until it is offered again. Anything else may mend itself."""
        self.ready, candidate.staged = None, False
        candidate.retry_at = math.inf if isinstance(error, UpdateError) else time.monotonic() + RETRY_S
        self._installed.tell(candidate.report.now("stalled", getattr(error, "strerror", None) or str(error)))
        self.wake()

    def _step(self) -> bool:
        """Whether there may be more to do right away."""
        while self._heard and not self.stopping:
            self._idle, self.ready, self._heard = False, None, False
            self.rest(GATHER_S)
        self._drop_withdrawn_copies()
        candidate = self._next()
        self._idle = candidate is None
        staged = candidate and candidate.staged and self._installed.state.arriving == candidate.offer.id
        self.ready = candidate if staged else None
        if staged or not candidate:
            return self._heard
        try:
            self._stage(candidate)
        except _WithdrawnError:
            pass
        except (VoxkioskError, OSError) as error:
            self.put_off(candidate, error)
        return True

    def _drop_withdrawn_copies(self) -> None:
        offered = {offer.id for offer in self._offers.copy().values()}
        for path, offer in list(self._files.items()) if self.has_connected else []:
            if path.name.startswith(HELD) and offer.id not in offered:
                self._inbox.discard(path)
                del self._files[path]

    def _look_for_files(self) -> None:
        earlier, self._files = self._files, {}
        for path in [*self._inbox.files(), *files_on_sticks(self._drives, SUFFIX)][:MAX_OFFERS]:
            with contextlib.suppress(OSError):
                self._files[path] = Offer.of_file(path)
        self._withdrawn |= {offer.id for offer in earlier.values()}

    def _next(self) -> Candidate | None:
        withdrawn, self._withdrawn = self._withdrawn, set()
        offers: dict[Origin, Offer] = self._files | self._offers
        earlier, self._looked_at = self._looked_at, {}
        for origin, offer in offers.items():
            known = origin in earlier and earlier[origin][0] is offer
            try:
                self._looked_at[origin] = earlier[origin] if known else (offer, self._judge(origin, offer))
            except OSError as error:  # it is judged again at the next step
                self._installed.tell(UpdateReport(id=offer.id, state="stalled", message=str(error)))
            self.beat()
        self._installed.forget_all_but({offer.id for offer in offers.values()}, withdrawn)
        due = [c for _, c in self._looked_at.values() if c and c.retry_at <= time.monotonic()]
        due = [c for c in due if self._installed.state.newer_parts(c.update)]
        newest = {s: c.update.serial for c in sorted(due, key=_order) for s in c.update.slots}
        needed = [c for c in due if c.update.serial in map(newest.get, c.update.slots)]
        return min(needed, key=_order, default=None)

    def _judge(self, origin: Origin, offer: Offer) -> Candidate | None:
        earlier = self._installed.state.report_of(offer.id)
        on_trial = any(trial.report.id == offer.id for trial in self._installed.state.trials)
        if not (on_trial or (earlier and earlier.state in SETTLED)):
            try:
                update = offer.verified(self._keys, self._targets, signed_by_apart)
                require_replaceable(update, self._config)
            except UpdateError as error:
                self._installed.tell(UpdateReport(id=offer.id, state="refused", message=str(error)[:300]))
                return None
            report = UpdateReport(id=offer.id, serial=update.serial, holds=update.holds, state="downloading")
            if self._installed.state.newer_parts(update):
                return Candidate(origin, offer, update, report)
            self._installed.tell(report.now("outdated", "this kiosk has had a later one"))
        if isinstance(origin, Path):
            self._inbox.discard(origin)
        return None

    def _stage(self, candidate: Candidate) -> None:
        installed = self._installed
        candidate.staged = False
        installed.reserve(candidate.offer.id)
        installed.tell(candidate.report)
        parts = installed.state.newer_parts(candidate.update)
        files = {name: file for name, file in candidate.update.files.items() if name.split("/")[0] in parts}
        folders = [
            self._models,
            shipped_folder(),
            *(installed.place(*folder) for folder in installed.state.selection.folders),
        ]
        at_hand = (path for folder in folders for path in folder.rglob("*"))
        stage(installed.place(candidate.offer.id), files, self._source(candidate), at_hand, self.beat)
        try:
            self._check(candidate)
        except BrokerError:
            self._hold(candidate)
            raise
        except Exception as error:  # whatever is in a file, it must not end this thread
            raise VoxkioskError(cause_of(error)) from error
        candidate.staged = True
        installed.tell(candidate.report.now("waiting", "for the kiosk to be free, and for its self-test"))

    def _hold(self, candidate: Candidate) -> None:
        """Once the broker has its new certificate or password, the kiosk could not fetch the update again."""
        paths = [self._installed.place(candidate.offer.id) / name for name in candidate.update.files]
        small = candidate.update.size <= MAX_HELD_BYTES
        if isinstance(candidate.origin, str) and small and all(map(Path.exists, paths)):
            self._inbox.hold(
                candidate.offer.id, b"".join([candidate.offer.raw, *map(Path.read_bytes, paths)])
            )
            self._look_for_files()

    def _source(self, candidate: Candidate) -> Source:
        if isinstance(candidate.origin, str):
            return functools.partial(self._download, candidate.origin, candidate.offer)
        if (file := UpdateFile(candidate.origin)).offer != candidate.offer:
            raise UpdateError(f"{file.path} has changed")
        return file.pieces

    def _download(self, place: str, offer: Offer, file: File, first: int) -> Iterator[bytes]:
        try:
            for number in range(first, file.pieces):
                topic, deadline = topics.piece(place, file, number), time.monotonic() + PIECE_WITHIN_S
                self._piece = None
                self.retained.fetch(topic)
                while not ((piece := self._piece) and piece[0] == topic):
                    if self.stopping or self._offers.get(place) != offer:
                        raise _WithdrawnError
                    if time.monotonic() > deadline:
                        raise TimeoutError("the broker is away, or lacks a part of it")
                    self.wait(deadline - time.monotonic())
                yield piece[1]
        finally:
            self.retained.fetch()

    def _received(self, topic: str, payload: bytes) -> None:
        place, _, last = topic.rpartition("/")
        if last != topics.OFFER:
            self._piece = (topic, payload) if payload else self._piece
        else:
            self.ready, self._heard = None, True
            if not payload:
                if earlier := self._offers.pop(place, None):
                    self._withdrawn.add(earlier.id)
            elif place in self._offers or len(self._offers) < MAX_OFFERS:
                self._offers[place] = Offer(payload[: MAX_OFFER_BYTES + 1])
        self.wake()

    def _connected(self) -> None:
        """The broker now gives every offer anew, but says nothing of one that was withdrawn meanwhile."""
        self._offers, self.ready, self._heard = {}, None, True
        self.has_connected = True
        self.wake()


def _order(candidate: Candidate) -> tuple[int, bool]:
    return candidate.update.serial, isinstance(candidate.origin, str)
