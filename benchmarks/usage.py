"""What running processes use, as Linux tells it."""

import contextlib
import os
import threading
import time
from pathlib import Path

IDLE_S = 40


def family(pid):
    """The process, and then its children."""
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(int(child) for some in children for child in some)]


def status_mb(pid, field):
    """`VmRSS` is the resident memory, and `VmHWM` its peak."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


class PeakMemory(threading.Thread):
    """The highest sum of the daemon's and its children's resident memory, read every 5 ms."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self.pid, self.peak_mb = pid, 0

    def now_mb(self):
        # Between fork and exec, a child shows its parent's command and memory once more.
        apart = {Path(f"/proc/{pid}/cmdline").read_bytes(): pid for pid in reversed(family(self.pid))}
        return sum(status_mb(pid, "VmRSS") for pid in apart.values())

    def run(self):
        while Path(f"/proc/{self.pid}").exists():
            try:
                self.peak_mb = max(self.peak_mb, self.now_mb())
            except (OSError, IndexError):  # a child has just ended
                continue
            time.sleep(0.005)

    def take_peak_mb(self):
        peak_mb, self.peak_mb = self.peak_mb, 0
        return peak_mb


def cpu_s(pid):
    """With that of its children, living or not."""
    while True:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # a child ended meanwhile
            stats = [Path(f"/proc/{member}/stat").read_text().split() for member in family(pid)]
            return sum(int(ticks) for stat in stats for ticks in stat[13:17]) / os.sysconf("SC_CLK_TCK")
        os.kill(pid, 0)


def idle_percent(pid):
    before = cpu_s(pid)
    time.sleep(IDLE_S)
    return 100 * (cpu_s(pid) - before) / IDLE_S
