"""What Linux says about this machine: its identity, clock, memory and temperature."""

import contextlib
import ctypes
import shutil
from pathlib import Path

from voxkiosk.board import hardware_id as hardware_id
from voxkiosk.board import system_text

_TIME_ERROR = 5  # adjtimex(2): the clock is not synchronised
_TIMEX_BYTES = 256  # more than struct timex on any platform
_libc = ctypes.CDLL(None)


def clock_synced() -> bool:
    """Whether a time service, whichever it is, disciplines the kernel's clock."""
    return _libc.adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES)) not in (-1, _TIME_ERROR)


def memory_mb(*pids: int | None) -> float:
    """The resident memory of those processes that still run."""
    lines = (line for pid in pids if pid for line in system_text(Path(f"/proc/{pid}/status")).splitlines())
    return round(sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS:")) / 1024, 1)


def temperature_c() -> float | None:
    text = system_text(Path("/sys/class/thermal/thermal_zone0/temp"))
    return int(text) / 1000 if text else None


def disk_free_mb(folder: Path) -> float:
    with contextlib.suppress(OSError):
        return round(shutil.disk_usage(folder).free / 2**20)
    return 0
