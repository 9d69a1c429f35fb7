"""From the trials of a visit to its ratios, its ranges and the Dysphonia Severity Index."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, ConfigDict

from voxkiosk.measures.capacity.calibration import Calibration, NoCalibration
from voxkiosk.measures.capacity.octaves import semitones
from voxkiosk.measures.capacity.trial import Trial

Measure = Literal["mpt", "s", "z", "highest", "lowest", "softest", "loudest"]
Missing = Literal["not_done", "refused", "incomplete", "inconsistent", "noisy", "child"] | NoCalibration

SZ_CUTOFF = 1.4  # Eckel and Boone (1981): 95% of speakers with nodules or polyps were over it


class VocalCapacity(BaseModel):
    """The best trial of each task of a visit, and what follows from them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    mpt_s: float | None = None
    """Maximum phonation time."""
    s_s: float | None = None
    """The longest /s/."""
    z_s: float | None = None
    """The longest /z/."""
    s_z_ratio: float | None = None
    lowest_hz: float | None = None
    highest_hz: float | None = None
    pitch_range_semitones: float | None = None
    softest_db_spl: float | None = None
    """A-weighted, over one second, at 30 cm. So is the next."""
    loudest_db_spl: float | None = None
    loudness_range_db: float | None = None
    """It needs no calibration."""
    jitter_percent: float | None = None
    """The mean over the trials of maximum phonation time."""
    dsi: float | None = None
    """The Dysphonia Severity Index: about +5 for a normal voice, and -5 for a severely dysphonic one."""
    at_least: tuple[str, ...] = ()
    """The fields that reached a limit of the recording, so that their true value may be higher."""
    calibrated: datetime | None = None
    """When the calibration behind the sound pressure levels was made."""
    missing: dict[str, Missing] = {}
    """Why each null value is null."""

    def brief(self) -> str:
        shown = {"MPT": self.mpt_s, "s/z": self.s_z_ratio, "DSI": self.dsi}
        shown |= {"semitones": self.pitch_range_semitones, "dB range": self.loudness_range_db}
        return ", ".join(f"{name} {value:g}" for name, value in shown.items() if value is not None)


def dysphonia_severity_index(
    mpt_s: float, highest_hz: float, softest_db_spl: float, jitter_percent: float
) -> float:
    """Wuyts et al. (2000)."""
    return 0.13 * mpt_s + 0.0053 * highest_hz - 0.26 * softest_db_spl - 1.18 * jitter_percent + 12.4


def best(measure: Measure, trials: Sequence[Trial]) -> Trial:
    return (min if measure in ("lowest", "softest") else max)(trials, key=lambda trial: trial.value)


def summary(
    trials: Mapping[Measure, Sequence[Trial]],
    calibration: Calibration | NoCalibration,
    *,
    child: bool = False,
) -> VocalCapacity:
    """`trials` has each task that was tried, with its good trials. Levels are in dB full scale."""
    bests = {measure: best(measure, good) for measure, good in trials.items() if good}

    def of(measure: Measure) -> float | Missing:
        return bests[measure].value if measure in bests else "refused" if measure in trials else "not_done"

    def span(low: Measure, high: Measure) -> tuple[float, float] | Missing:
        if isinstance(a := of(low), str) or isinstance(b := of(high), str):
            return "incomplete" if low in trials or high in trials else "not_done"
        return a, b

    def spl(measure: Measure) -> float | Missing:
        if isinstance(level := of(measure), str):
            return level
        return calibration if isinstance(calibration, str) else round(level + calibration.offset_db, 1)

    sibilants, notes, levels = span("s", "z"), span("lowest", "highest"), span("softest", "loudest")
    jitters = [trial.jitter_percent for trial in trials.get("mpt", ()) if trial.jitter_percent is not None]
    values: dict[str, float | Missing] = {
        "mpt_s": of("mpt"),
        "s_s": of("s"),
        "z_s": of("z"),
        "s_z_ratio": sibilants if isinstance(sibilants, str) else round(sibilants[0] / sibilants[1], 2),
        "lowest_hz": of("lowest"),
        "highest_hz": of("highest"),
        "pitch_range_semitones": notes if isinstance(notes, str) else _positive(semitones(*notes)),
        "softest_db_spl": spl("softest"),
        "loudest_db_spl": spl("loudest"),
        "loudness_range_db": levels if isinstance(levels, str) else _positive(levels[1] - levels[0]),
        "jitter_percent": round(fmean(jitters), 2) if jitters else "noisy" if "mpt" in bests else of("mpt"),
    }
    limited = {measure for measure, trial in bests.items() if trial.at_least}
    if limited & {"s", "z"}:  # a ratio of two lower bounds bounds nothing
        values["s_z_ratio"] = "incomplete"
    if calibration == "automatic_gain" and not isinstance(levels, str):
        values["loudness_range_db"] = "automatic_gain"
    values["dsi"] = _index(values, child)
    known = {name: value for name, value in values.items() if not isinstance(value, str)}
    return VocalCapacity(
        **known,
        at_least=tuple(name for name in known if limited & _BOUNDED_BY.get(name, set())),
        calibrated=None if isinstance(calibration, str) else calibration.time,
        missing={name: value for name, value in values.items() if isinstance(value, str)},
    )


_BOUNDED_BY: dict[str, set[Measure]] = {
    "mpt_s": {"mpt"},
    "s_s": {"s"},
    "z_s": {"z"},
    "highest_hz": {"highest"},
    "pitch_range_semitones": {"highest"},
    "loudest_db_spl": {"loudest"},
    "loudness_range_db": {"loudest"},
    "dsi": {"mpt", "highest"},
}


def _positive(difference: float) -> float | Missing:
    """A lowest note above the highest, or a loudest voice under the softest, means that a task went wrong."""
    return round(difference, 1) if difference > 0 else "inconsistent"


def _index(values: Mapping[str, float | Missing], child: bool) -> float | Missing:
    terms = [values[name] for name in ("mpt_s", "highest_hz", "softest_db_spl", "jitter_percent")]
    reasons = [term for term in terms if isinstance(term, str)]
    if "not_done" in reasons:
        return "not_done" if reasons.count("not_done") > 1 else "incomplete"
    if reasons:
        return "incomplete" if "refused" in reasons else reasons[0]
    if "inconsistent" in (values["pitch_range_semitones"], values["loudness_range_db"]):
        return "inconsistent"
    return "child" if child else round(dysphonia_severity_index(*map(float, terms)), 1)
