"""Builds a kiosk's components, and connects them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from voxkiosk.board import device_name
from voxkiosk.config import Config
from voxkiosk.daemon.command_log import CommandLog
from voxkiosk.daemon.engines import Models
from voxkiosk.daemon.fault_log import FaultLog
from voxkiosk.daemon.maintenance import Maintenance
from voxkiosk.daemon.remote import Remote
from voxkiosk.hardware import calibration, host
from voxkiosk.hardware.microphone import Microphone, spoken_prompts
from voxkiosk.hardware.panel import Panel
from voxkiosk.hardware.replay import Replay
from voxkiosk.hardware.sound_test import SoundTestServer
from voxkiosk.mqtt.connection import Broker
from voxkiosk.mqtt.uplink import Uplink
from voxkiosk.records import Age, Record
from voxkiosk.storage.outbox import Outbox
from voxkiosk.storage.pseudonyms import site_key
from voxkiosk.storage.writer import ResultWriter
from voxkiosk.updates.active import ActiveContent
from voxkiosk.visit.conductor import Conductor
from voxkiosk.visit.events import Event
from voxkiosk.visit.views import Display
from voxkiosk.worker import Worker


class Components:
    """Everything that a user can get wrong fails here, before any device or socket is opened."""

    def __init__(
        self,
        config: Config,
        active: ActiveContent,
        replay: Sequence[Path],
        displays: Sequence[Display],
        maintenance: Maintenance | None,
        post: Callable[[Event | None], None],
        on_stored: Callable[[Record], None],
        fault_log: FaultLog | None = None,
    ) -> None:
        if not replay:
            config.require_a_way_to_start()
        self.config, self.active, self.maintenance = config, active, maintenance
        self.device, hardware = device_name(config.device), host.hardware_id()
        menu = active.menu()
        broker = Broker(config.mqtt, config) if config.mqtt else None

        self.microphone = None if replay else Microphone(config.microphone, post, spoken_prompts(*menu))
        self.source: Replay | Microphone = self.microphone or Replay(replay)
        self.panel = Panel(config.panel, post) if config.panel else None
        self.models = Models(active.models, *menu)

        config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.key = site_key(config)
        self.outbox = Outbox(config.state_dir, hardware)
        self.writer = ResultWriter(config, self.outbox, self.key, self._description, on_stored)
        self.uplink = None
        receiver = maintenance.receiver if maintenance else None
        if broker:
            commands = maintenance.commands if maintenance else CommandLog(config.state_dir)
            remote = Remote(
                config.privacy,
                self.outbox,
                post,
                commands,
                maintenance.accept if maintenance else None,
                fault_log,
            )
            retained = receiver.retained if receiver else None
            self.uplink = Uplink(broker, self.device, hardware, self.outbox, remote.obey, retained)
        self.screen = None
        if config.screen:
            from voxkiosk.screen.server import Screen

            self.screen = Screen(config, menu, post)
        self.conductor = Conductor(
            menu[0],
            self.source,
            self.models,
            self.writer.keep,
            [*displays, *filter(None, [self.panel, self.screen])],
            menu=menu,
            buttons=bool(config.panel and not config.panel.hands_free),
            age=Age(group=config.age, source="site") if config.age else None,
            date_order=config.date_order,
            calibration=lambda: calibration.current(config.state_dir, self.microphone),
            automatic=config.start == "auto" or bool(replay),
            welcome=self.screen.welcome if self.screen else None,
        )
        threads = self.uplink, receiver, self.panel, self.screen, self.microphone
        self.workers: list[Worker] = [worker for worker in threads if worker]
        if self.microphone:
            self.workers.append(SoundTestServer(self.microphone, config.state_dir))
        if config.backup and not replay:
            from voxkiosk.backup.schedule import BackupSchedule

            self.workers.append(BackupSchedule(config, config.backup, self.outbox))

    def _description(self) -> dict[str, object]:
        return {"device": self.device, "microphone": self.source.name, "versions": self.models.versions}
