"""What turns a level in dB full scale into a sound pressure level, and when it stops holding."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

METER_RANGE_DB = (40.0, 120.0)

NoCalibration = Literal[
    "not_calibrated", "microphone_changed", "gain_changed", "gain_unknown", "automatic_gain"
]
EXPLANATIONS: dict[NoCalibration, str] = {
    "not_calibrated": "the microphone has not been calibrated",
    "microphone_changed": "the microphone is not the one that was calibrated",
    "gain_changed": "the microphone's gain has changed since it was calibrated",
    "gain_unknown": "the microphone's gain could not be read",
    "automatic_gain": "the microphone's automatic gain is on",
}


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Setup(_Stored):
    """All that the kiosk can see of what decides the level that a sound is recorded at."""

    board: str
    """A card that is cloned or moved to another kiosk does not take its calibration along."""
    microphone: str
    rate: int
    channels: int
    channel: int | None = None
    """The one that is listened to, unless all are."""
    gain: dict[str, str]
    """The mixer's capture controls, by name."""


class Reference(_Stored):
    """A steady sound as the kiosk recorded it, while someone read a meter."""

    setup: Setup
    level_dbfs: Annotated[float, Field(ge=-100, le=3)]
    """A-weighted."""


class Calibration(Reference):
    format: Literal[1] = 1
    time: AwareDatetime
    meter_db: Annotated[float, Field(ge=METER_RANGE_DB[0], le=METER_RANGE_DB[1])]
    """What the sound level meter read, in dB(A), 30 cm from the mouth."""

    @property
    def offset_db(self) -> float:
        return self.meter_db - self.level_dbfs

    def holding_for(self, setup: Setup) -> "Calibration | NoCalibration":
        if setup == self.setup:
            return self
        same_microphone = setup.model_copy(update={"gain": self.setup.gain}) == self.setup
        return "gain_changed" if same_microphone else "microphone_changed"
