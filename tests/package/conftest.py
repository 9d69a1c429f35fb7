from rigs.fixtures import pty_panel, sound  # noqa: F401
