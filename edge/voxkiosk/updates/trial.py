"""Watches an update from its first start until it has proved itself on real takes.

A crash or a hang leaves no Python to act. So `faulthandler` notes it in a file, and the next start goes
back. A power cut leaves that file empty, and the update gets another try.
"""

import contextlib
import faulthandler
import time
from collections.abc import Collection
from typing import TextIO

from voxkiosk.updates.installed import InstalledUpdates, Trial

MAX_STARTS = 3  # for a set that takes all memory, or the whole machine, and so leaves no note
TAKES, LONGEST_S = 10, 86400


class TrialMonitor:
    def __init__(self, installed: InstalledUpdates) -> None:
        self._installed = installed
        self._path = installed.folder / "crash"
        self._note: TextIO | None = None
        self._began = time.monotonic()

    @property
    def untested(self) -> Trial | None:
        trial = self._installed.state.trial
        return trial if trial and not trial.passed else None

    @property
    def watching(self) -> bool:
        return self._note is not None

    def begin(self, limit_s: float, failure: str | None) -> None:
        """Before anything is loaded. Goes back if the update has failed, and otherwise watches it."""
        if not (trial := self._installed.state.trial):
            return
        cause = failure or self._crash()
        if not (cause or trial.passed) and trial.starts >= MAX_STARTS:
            cause = f"the kiosk went down {MAX_STARTS} times while it tested it"
        try:
            if not cause:
                self._note = self._path.open("w")
                faulthandler.enable(self._note)
                if not trial.passed:
                    self._installed.count_start(trial)
                    faulthandler.dump_traceback_later(limit_s, exit=True, file=self._note)
        except OSError as error:
            cause = None if trial.passed else f"its test could not be recorded: {error.strerror}"
        if cause:
            self._installed.go_back(trial, cause)
            self.stop()
            self.begin(limit_s, None)

    def tested(self, working: Collection[str] = (), note: str = "") -> None:
        """After the self-test. The update has passed once all that must work with it is `working`."""
        faulthandler.cancel_dump_traceback_later()
        if (trial := self.untested) and set(trial.must_work) <= set(working):
            self._installed.approve(trial, note)

    def review(self, takes: int) -> None:
        if (
            self.watching
            and not self.untested
            and (takes >= TAKES or time.monotonic() - self._began > LONGEST_S)
        ):
            self._installed.end_trials()
            self.stop()

    def stop(self) -> None:
        if self._note:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()
            self._note.close()
        self._note = None
        with contextlib.suppress(OSError):
            self._path.unlink()

    def _crash(self) -> str | None:
        with contextlib.suppress(OSError), self._path.open(errors="replace") as note:
            if line := note.readline(200).strip():
                hung = line.startswith("Timeout")
                return "its self-test hung" if hung else f"the kiosk crashed: {line.rpartition(': ')[2]}"
        return None
