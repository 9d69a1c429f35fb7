"""Update files on the kiosk itself: on a USB stick, or handed over by `voxkiosk update install`."""

import contextlib
import errno
import io
import os
import select
import shutil
from pathlib import Path
from typing import BinaryIO

from voxkiosk.durable import replacing
from voxkiosk.hardware import usb
from voxkiosk.updates.installed import FOLDER_NAME

SUFFIX = ".update"
HELD = "held-"


class Inbox:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / FOLDER_NAME / "inbox"
        self.bell = self.folder / "bell"

    def files(self) -> list[Path]:
        with contextlib.suppress(OSError):
            return usb.files_in(self.folder, SUFFIX)
        return []

    def put(self, id: str, source: BinaryIO) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / f"{id}{SUFFIX}") as copy:
            shutil.copyfileobj(source, copy)

    def hold(self, id: str, content: bytes) -> None:
        """Keeps an update from the broker that may be needed to reach that broker again."""
        if not (self.folder / f"{HELD}{id}{SUFFIX}").exists():
            self.put(f"{HELD}{id}", io.BytesIO(content))

    def discard(self, path: Path) -> None:
        """Unless it is on a stick."""
        if path.parent == self.folder:
            with contextlib.suppress(OSError):
                path.unlink()

    def ring(self) -> bool:
        """Whether a daemon listens."""
        try:
            descriptor = os.open(self.bell, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENXIO):
                return False
            raise
        with contextlib.suppress(BlockingIOError, BrokenPipeError):
            os.write(descriptor, b"!")
        os.close(descriptor)
        return True


class Arrivals(contextlib.ExitStack):
    """Can be read when someone has rung the inbox's bell, or a drive was mounted or unmounted."""

    def __init__(self, inbox: Inbox) -> None:
        super().__init__()
        inbox.folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.mkfifo(inbox.bell)
        self._bell = self.enter_context(inbox.bell.open("r+b", buffering=0))
        os.set_blocking(self._bell.fileno(), False)
        self._events = self.enter_context(select.epoll())
        for file in (self._bell, self.enter_context(usb.MOUNTS.open("rb"))):
            self._events.register(file, select.EPOLLIN | select.EPOLLET)
        self.clear()

    def fileno(self) -> int:
        return self._events.fileno()

    def clear(self) -> None:
        self._events.poll(0)
        self._bell.read(1 << 16)
