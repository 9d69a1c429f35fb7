"""The order in which one kiosk's results were really made, through restores and wrong clocks.

Its results form a chain, each naming the one before. A restore makes the chain branch, and a new card
starts another. The evidence, strongest first: the chain; synchronised times; the order of arrival.
"""

import bisect
import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter


@dataclass(slots=True, eq=False)
class Link:
    """A result's place in its chain. An erased one keeps its place, and has no visit or time."""

    position: int
    """Rises in the order of arrival."""
    epoch: str
    seq: int
    id: str
    previous: str | None
    visit: str | None
    kind: str | None
    made: float | None
    received: float | None
    trusted: int | None
    entered: int | None
    children: list["Link"] = field(default_factory=list)
    made_by: float = math.inf
    """The earliest trusted time of this result and those that follow from it."""
    arrived_by: int = 0
    """The earliest position of any result that is known to be no older: one that was lost arrives late."""

    def __lt__(self, other: "Link") -> bool:
        return self.position < other.position


def follows(later: Link, earlier: Link) -> bool:
    """Whether two neighbours by number are plainly in that order."""
    return earlier.epoch == later.epoch and earlier.seq < later.seq and later.previous in (None, earlier.id)


def in_order(links: list[Link]) -> list[Link]:
    """`links` are sorted by epoch and seq."""
    if all(follows(later, earlier) for earlier, later in itertools.pairwise(links)):
        return links
    numbers = [(link.epoch, link.seq) for link in links]
    by_id, roots = {link.id: link for link in links}, list[Link]()
    for place, link in enumerate(links):
        if link.previous:
            parent = by_id.get(link.previous) or _parent_across_gap(links, place)
        else:
            parent = _likely_parent(link, links, numbers)
        (parent.children if parent else roots).append(link)
        link.arrived_by = link.position
    timed = sorted((link for link in links if link.trusted), key=attrgetter("made", "position"), reverse=True)
    for later, earlier in itertools.pairwise(timed):
        earlier.arrived_by = min(earlier.arrived_by, later.arrived_by)
    parents_first = roots.copy()
    for link in parents_first:
        parents_first += link.children
    for link in reversed(parents_first):
        own = link.made if link.trusted and link.made else math.inf
        link.made_by = min([own, *(child.made_by for child in link.children)])
        link.arrived_by = min([link.arrived_by, *(child.arrived_by for child in link.children)])
    ordered = list(_walk(roots))
    reached = set(ordered)
    return ordered + [link for link in links if link not in reached]  # those whose chain is a loop


def _walk(roots: list[Link]) -> Iterator[Link]:
    """Parents before children. A trusted result waits for every branch that has an earlier trusted time.

    Among the results that need not wait, the first to have arrived is next.
    """
    by_time: list[tuple[float, int, Link]] = []
    untrusted: list[tuple[int, Link]] = []
    done, ready = set[Link](), roots
    while True:
        for link in ready:
            heapq.heappush(by_time, (link.made_by, link.arrived_by, link))
            if not link.trusted:
                heapq.heappush(untrusted, (link.arrived_by, link))
        while by_time and by_time[0][-1] in done:
            heapq.heappop(by_time)
        while untrusted and untrusted[0][-1] in done:
            heapq.heappop(untrusted)
        if not by_time:
            return
        _, link = min([by_time[0][1:], *untrusted[:1]], key=itemgetter(0))
        done.add(link)
        ready = link.children
        yield link


def _parent_across_gap(links: list[Link], place: int) -> Link | None:
    """For a result whose predecessor is missing. A lower number may be of a later branch."""
    link = links[place]
    for other in (links[at] for at in range(place - 1, -1, -1)):
        if other.epoch != link.epoch:
            break
        timed = link.trusted and other.trusted
        older = (
            other.made <= link.made if timed and other.made and link.made else other.position < link.position
        )
        if older and other.seq < link.seq:
            return other
    return None


def _likely_parent(link: Link, links: list[Link], numbers: list[tuple[str, int]]) -> Link | None:
    """For a result of release 0.2.0, which names none."""
    end = bisect.bisect_left(numbers, (link.epoch, link.seq))
    if not end or numbers[end - 1][0] != link.epoch:
        return None

    def likelihood(other: Link) -> tuple[bool, float, bool, int]:
        timed = link.trusted and other.trusted
        gap = link.made - other.made if timed and link.made and other.made else math.inf
        same_visit = bool(link.visit) and other.visit == link.visit
        return same_visit, -gap if gap >= 0 else -math.inf, other.position < link.position, other.position

    return max(links[bisect.bisect_left(numbers, numbers[end - 1]) : end], key=likelihood)
