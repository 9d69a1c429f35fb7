from rigs.fixtures import mosquitto, pty_panel, sound, subscriber  # noqa: F401
