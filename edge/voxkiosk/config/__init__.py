"""The settings files. Each table is a type here, which its part of the kiosk is given."""

from voxkiosk.config.file import SettingsFile, read_secret
from voxkiosk.config.kiosk import (
    BackupSettings,
    Config,
    MicrophoneSettings,
    PanelSettings,
    PrivacySettings,
)
from voxkiosk.config.mqtt import MqttSettings, is_loopback
from voxkiosk.config.sent import load_config

__all__ = [
    "BackupSettings",
    "Config",
    "MicrophoneSettings",
    "MqttSettings",
    "PanelSettings",
    "PrivacySettings",
    "SettingsFile",
    "is_loopback",
    "load_config",
    "read_secret",
]
