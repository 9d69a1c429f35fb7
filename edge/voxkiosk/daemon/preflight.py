"""Checks, beside a running daemon, that it could start again.

A restart reads packs, prompts, translations and credentials anew. If one of those has been broken
since, going back to the earlier configuration would not help.
"""

from collections.abc import Sequence

from voxkiosk import audio
from voxkiosk.config import Config
from voxkiosk.mqtt.connection import Broker
from voxkiosk.packs import Pack
from voxkiosk.storage.pseudonyms import site_key
from voxkiosk.updates.active import ActiveContent
from voxkiosk.updates.model_files import check_files


def check_screen(config: Config, menu: Sequence[Pack]) -> None:
    """Its menu, its translations and the staff's passphrase. No port is opened."""
    if config.screen:
        from voxkiosk.screen.server import Screen

        Screen(config, menu, lambda event: None)


def check_start(config: Config, active: ActiveContent, *, models: bool = True) -> None:
    config.require_a_way_to_start()
    menu = active.menu()
    for prompt in {file for pack in menu for file in pack.files("prompt_audio")}:
        audio.read_clip(prompt)
    if models:
        check_files(active.models, menu)
    if config.mqtt:
        Broker(config.mqtt, config)
    site_key(config)
    if config.backup:
        from voxkiosk.backup.schedule import scheduled_passphrase

        scheduled_passphrase(config)
    check_screen(config, menu)
