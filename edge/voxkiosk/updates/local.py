"""Hands update files to the daemon of this kiosk, and follows what becomes of them."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.hardware.usb import files_in
from voxkiosk.storage.state_dir import as_owner_of, require_space
from voxkiosk.updates.format import UpdateFile, targets_of
from voxkiosk.updates.inbox import SUFFIX, Inbox
from voxkiosk.updates.installed import SETTLED, InstalledUpdates
from voxkiosk.updates.keys import UpdateError

NOTICED_WITHIN_S = 3  # until then, a report may be that of an earlier attempt


def install(config: Config, paths: Sequence[Path], wait_s: float) -> Iterator[tuple[bool, str]]:
    """For each file, whether all is well, and a sentence. The daemon checks everything again."""
    inbox, handed = Inbox(config.state_dir), {}
    for path in _files(paths):
        try:
            file = UpdateFile(
                path, config.updates.keys, targets_of(device_name(config.device), config.groups)
            )
            if _is_new(file, InstalledUpdates(config.state_dir)):
                _hand_over(file, config.state_dir, inbox)
                handed[file.offer.id] = path
            else:
                yield True, f"{path}: this kiosk has installed it already"
        except UpdateError as error:
            yield False, str(error)
        except OSError as error:
            yield False, f"{path}: {error}"
    if not handed:
        return
    with as_owner_of(config.state_dir):
        heard = inbox.ring()
    for id, path in handed.items():
        if heard:
            yield _outcome(config.state_dir, id, path, wait_s)
        else:
            yield True, f"{path}: copied; it is tested and installed when the kiosk next starts"


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := files_in(path, SUFFIX):
            yield from found
        else:
            raise UpdateError(f"{path} holds no *{SUFFIX} file")


def _is_new(file: UpdateFile, installed: InstalledUpdates) -> bool:
    report = installed.state.report_of(file.offer.id)
    if installed.damage:
        raise UpdateError(installed.damage)
    if report and report.state == "failed":
        raise UpdateError(f"{file.path}: {report.sentence}; it is not tried twice")
    if report and report.state == "installed" and file.offer.id in installed.state.selection.ids:
        return False
    if not installed.state.newer_parts(file.update):
        raise UpdateError(f"{file.path}: this kiosk has had it or a later one; sign it anew to go back to it")
    return True


def _hand_over(file: UpdateFile, state_dir: Path, inbox: Inbox) -> None:
    state_dir.mkdir(parents=True, exist_ok=True)
    require_space(state_dir, 2 * file.update.size)
    with file.path.open("rb") as source, as_owner_of(state_dir):
        inbox.put(file.offer.id, source)


def _outcome(state_dir: Path, id: str, path: Path, wait_s: float) -> tuple[bool, str]:
    began = time.monotonic()
    while True:
        report, waited_s = InstalledUpdates(state_dir).state.report_of(id), time.monotonic() - began
        stuck = ("stalled", "refused") if waited_s > NOTICED_WITHIN_S else ()
        if report and report.state in (*SETTLED, *stuck):
            return report.state in ("installed", "outdated"), f"{path}: {report.sentence}"
        if waited_s >= wait_s:
            return True, f"{path}: copied; it is tested and installed when the kiosk is free"
        time.sleep(0.1)
