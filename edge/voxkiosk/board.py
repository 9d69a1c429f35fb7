"""The name of the board that this runs on."""

import hashlib
import socket
from collections.abc import Iterator
from pathlib import Path


def hardware_id(root: Path = Path("/")) -> str:
    """A name for the board. Cloned cards share a machine id and a host name, so those come last."""

    def sources() -> Iterator[Path]:
        yield root / "sys/firmware/devicetree/base/serial-number"
        for interface in sorted(root.glob("sys/class/net/*")):
            burnt_in = system_text(interface / "addr_assign_type") == "0"
            if burnt_in and (interface / "device").exists():
                yield interface / "address"
        yield root / "etc/machine-id"

    marks = (text for path in sources() if (text := system_text(path)).strip("0:"))
    return hashlib.sha256(f"voxkiosk {next(marks, socket.gethostname())}".encode()).hexdigest()[:12]


def device_name(configured: str | None) -> str:
    return configured or f"vk-{hardware_id()}"


def system_text(path: Path) -> str:
    """Empty if this machine has no such file."""
    try:
        return path.read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""
