"""Counts each kiosk's latest visits, for the dashboard."""

from voxkiosk.fleet.collector.engines import Engine
from voxkiosk.storage.archive import DAY_S

# The two parts each have an index. A result whose own time is not trusted counts from its arrival.
_QUERY = """
SELECT kiosk, count(DISTINCT visit) FROM (
    SELECT COALESCE(sender, device) AS kiosk, visit FROM result
    WHERE dated >= :since AND kind = 'visit' AND entered = 0
    UNION ALL
    SELECT COALESCE(sender, device), visit FROM result
    WHERE dated IS NULL AND run_s IS NOT NULL AND received >= :since AND kind = 'visit' AND entered = 0
) AS ended GROUP BY kiosk
"""


def visits_in_last_day(engine: Engine, now: float) -> dict[str, int]:
    """Those that ended in the last 24 hours, however they ended. Graded files are no visits to a kiosk."""
    return {device: int(count) for device, count in engine.run(_QUERY, since=now - DAY_S)}
