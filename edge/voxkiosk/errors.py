"""Faults that a user can mend. Each message is one line that names the cause and the place."""


class VoxkioskError(Exception):
    """Base of every error that the commands print without a traceback."""


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, VoxkioskError) else f"{type(error).__name__}: {error}"[:300]


class AudioError(VoxkioskError, ValueError):
    """A recording or an array that cannot be analysed."""


class PackError(VoxkioskError, ValueError):
    """A pack that is missing or mistyped, or a question that it does not hold."""


class AnswerError(VoxkioskError, ValueError):
    """A typed answer that cannot be read."""


class TextError(VoxkioskError, ValueError):
    """A text whose reading cannot be scored."""


class ConfigError(VoxkioskError, ValueError):
    """A configuration that is missing or mistyped."""


class ModelError(VoxkioskError):
    """A model set that is missing, damaged or wrong for this device."""


class DataError(VoxkioskError, ValueError):
    """A training manifest or table that is missing, mistyped or too small."""


class CalibrationError(VoxkioskError):
    """A sound, a reading or a mixer setting from which no calibration can be made."""
