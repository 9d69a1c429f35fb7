"""Keeps voices out of swap on a disk. The service runs this module as root before each start.

The units' MemorySwapMax=0 does that where the kernel has its memory controller, which Raspberry Pi OS boots
without. Locking the daemon's memory would not do: it covers no browser, and locked pages of a model cannot be
given back after an analysis.
"""

import subprocess
from pathlib import Path


def _on_disk(root: Path) -> list[str]:
    """The swap areas in use, but for compressed memory (zram) that is never written out."""
    areas = [line.split()[0].replace(r"\040", " ") for line in _text(root / "proc/swaps").splitlines()[1:]]
    return [
        area
        for area in areas
        if not area.startswith("/dev/zram")
        or _text(root / "sys/block" / Path(area).name / "backing_dev") not in ("", "none")
    ]


def exposed(root: Path = Path("/")) -> list[str]:
    """The swap areas on a disk that the memory of the kiosk's units can be written to."""
    return [] if "memory" in _text(root / "sys/fs/cgroup/cgroup.controllers").split() else _on_disk(root)


def _text(path: Path) -> str:
    return path.read_text(errors="surrogateescape").strip() if path.exists() else ""


if __name__ == "__main__":
    for area in exposed():
        print(f"turning off the swap {area}, as this kernel cannot keep voices out of it", flush=True)
        subprocess.run(["swapoff", area], check=False)
