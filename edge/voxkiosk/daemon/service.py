"""One start of the daemon: it settles what to run, runs it, and restarts in place to switch or to go back."""

import logging
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from voxkiosk.config import Config, load_config
from voxkiosk.config.sent import with_sent
from voxkiosk.daemon.fault_log import FaultLog
from voxkiosk.daemon.kiosk import Kiosk
from voxkiosk.daemon.maintenance import Maintenance
from voxkiosk.daemon.restart import Handover
from voxkiosk.daemon.self_test import try_clips
from voxkiosk.daemon.sent_settings import SUSPECTS, keys_set_aside, passed_over
from voxkiosk.errors import AudioError, ConfigError, PackError, VoxkioskError, cause_of
from voxkiosk.hardware import systemd
from voxkiosk.hardware.microphone import spoken_prompts
from voxkiosk.packs import load_pack
from voxkiosk.records import Record
from voxkiosk.settings_file import read_text
from voxkiosk.storage import state_dir
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.format import MODELS, PACK
from voxkiosk.updates.installed import InstalledUpdates, Trial
from voxkiosk.updates.model_files import check_files
from voxkiosk.updates.trial import TrialMonitor
from voxkiosk.visit.views import Display

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Service:
    def __init__(
        self,
        path: Path,
        replay: Sequence[Path],
        displays: Sequence[Display],
        on_record: Callable[[Record], None],
    ) -> None:
        self._path, self._replay, self._displays, self._on_record = path, replay, displays, on_record
        self._handover = Handover.received() or Handover(config=read_text(path, ConfigError))
        self._config = load_config(path, self._handover.new_config or self._handover.config)

    def run(self) -> None:
        config = self._config
        config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with state_dir.locked(config.state_dir, self._handover.lock) as lock:
            self._handover = self._handover.but(lock=lock)
            installed = InstalledUpdates.taken_over(config.state_dir)
            trial_monitor = TrialMonitor(installed)
            with FaultLog(config.state_dir) as fault_log:
                try:
                    kiosk = self._start(config, installed, trial_monitor, fault_log)
                except Exception as error:  # a bad model set can raise anything
                    if not (successor := self._way_back(error, installed, trial_monitor)):
                        raise
                else:
                    successor = self._serve(kiosk, trial_monitor)
            if successor:
                systemd.restarting(config.updates.self_test_s)
                successor.restart()

    def _start(
        self, config: Config, installed: InstalledUpdates, trial_monitor: TrialMonitor, fault_log: FaultLog
    ) -> Kiosk:
        handover = self._handover
        configured = ActiveContent.configured(config)
        trial_monitor.begin(config.updates.self_test_s, None if handover.command else handover.failure)
        sent = installed.state.selection.sent  # which going back may have changed
        config = self._config = with_sent(config.own, sent, keys_set_aside(handover.set_aside))
        choice = handover.command.pack if handover.command and not handover.failure else None
        active = configured.with_menu_of(config).updated(installed, handover.set_aside, choice)
        maintenance = (
            None
            if self._replay
            else Maintenance(self._path, config, active, installed, trial_monitor, handover)
        )
        kiosk = Kiosk(
            config,
            self._replay,
            active=active,
            maintenance=maintenance,
            displays=self._displays,
            on_record=self._on_record,
            fault_log=fault_log,
        )
        if trial := trial_monitor.untested:
            _test(kiosk, active, trial)
        trial_monitor.tested(note=passed_over(config, installed.state))
        installed.follow(configured.basis)
        if maintenance:
            maintenance.started(kiosk.components.microphone)
        return kiosk

    def _way_back(
        self, error: Exception, installed: InstalledUpdates, trial_monitor: TrialMonitor
    ) -> Handover | None:
        """Undoes the latest change. None if the fault is in what the kiosk was first started with."""
        handover, cause = self._handover, cause_of(error)
        if handover.command and not handover.failure:
            return handover.but(new_config=None, failure=f"{cause}; the kiosk runs on as before")
        if trial_monitor.untested and trial_monitor.watching:
            return handover.but(failure=cause)
        selection = installed.state.selection
        sent = {MODELS: selection.models, PACK: selection.packs or selection.choice}
        content = (PACK, MODELS) if isinstance(error, PackError | AudioError) else (MODELS, PACK)
        suspects = [part for part in content if sent[part] and not isinstance(error, ConfigError)]
        suspects += [part for part, keys in SUSPECTS.items() if keys & self._config.origins.keys()]
        if part := next((part for part in suspects if part not in handover.set_aside), None):
            what = "model set" if part == MODELS else part
            fault = f"the configuration's {what} is in use, as the operator's does not load: {cause}"
            log.warning("%s", fault)
            return handover.but(set_aside=handover.set_aside | {part: fault})
        return None

    def _serve(self, kiosk: Kiosk, trial_monitor: TrialMonitor) -> Handover | None:
        maintenance = kiosk.components.maintenance
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: kiosk.stop())
        try:
            kiosk.run()
            successor = maintenance.successor if maintenance else None
        except Exception as error:
            if not (maintenance and trial_monitor.watching) or kiosk.stopping:
                raise
            log.exception("the kiosk failed while an update was on trial")
            # Only the kind of an unforeseen error is published: its text could hold what a person said.
            cause = str(error) if isinstance(error, VoxkioskError) else type(error).__name__
            successor = maintenance.after_failure(f"the kiosk failed in use: {cause}")
        for number in STOP_SIGNALS:  # so that a stop cannot be lost between here and the next start
            signal.signal(number, signal.SIG_DFL)
        return None if kiosk.stopping else successor


def _test(kiosk: Kiosk, active: ActiveContent, trial: Trial) -> None:
    """Building the kiosk has tried the packs on its menu. The update's own may not be among them."""
    models = kiosk.components.models
    own = [load_pack(active.library[trial.pack])] if trial.pack in active.library else []
    check_files(active.models, [*active.menu(), *own])
    for pack in own:
        spoken_prompts(pack)
        models.prepare(pack)
    try_clips(models)
