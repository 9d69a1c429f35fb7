"""The grader's accuracy, with each voice scored by a grader that was trained without its speaker or its site.

python benchmarks/grade_accuracy.py DATA CACHE
"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from grade_conditions import RATE, Conditions
from tqdm import tqdm

from voxkiosk.inference.modelset import ModelSet
from voxkiosk.measures import Analysis
from voxkiosk.voice.interval import interval
from voxkiosk.voice.result import SCALE_TOPS, Rejection, Scores
from voxkiosk.voice.statistics import sums
from voxkiosk.voice.take_analysis import summarise
from voxkiosk_convert import augment
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.markdown import table
from voxkiosk_convert.voice import fused
from voxkiosk_convert.voice.agreement import FIT_COLUMNS, Verdicts, comparison, fit_cells
from voxkiosk_convert.voice.build import EXAMPLE_MODELS, FOLDS, PENALTIES, Materials
from voxkiosk_convert.voice.examples import example_of
from voxkiosk_convert.voice.study import breakdown

EVERY = 3  # changes to the recording are tried on every third one
HEALTHY = ("learners", "librispeech", "German")


class Graded(NamedTuple):
    scores: Scores
    interval: tuple[float, float]
    status: str = "ok"


def takes(materials):
    """Each is its condition's name, its recording, and samples at 16 kHz or (samples, rate)."""
    conditions = Conditions(materials.data)
    for number, recording in enumerate(tqdm(materials.rated, desc="Test conditions")):
        about = recording.file.stem, recording.samples(), number
        own = conditions.main(*about)
        if number % EVERY == 0:
            own |= conditions.changes(*about)
            own["whispered (simulated)"] = augment.whispered(about[1], np.random.default_rng(number))
        yield from ((name, recording, take) for name, take in own.items())
    german = [r for r, row in materials.svd.items() if (row["task"], row["healthy"]) == ("speech", "1")]
    for name, own in (materials.adults | {"German": german}).items():
        if name in HEALTHY:
            yield from ((name, r, r.samples()[: 6 * RATE]) for r in own[:: 4 if name == "learners" else 1])


def test_examples(materials, models):
    """By condition and recording, what a grader reads of the take, or the gate's refusal."""
    found = defaultdict(dict)
    for name, recording, take in takes(materials):
        voice = summarise(models, Analysis(*take if isinstance(take, tuple) else (take, RATE)), sums)
        found[name][recording] = (
            voice if isinstance(voice, Rejection) else example_of(recording, "clean", voice)
        )
    return found


def graded(fit, example):
    if isinstance(example, Rejection):
        return example
    scores = Scores(**dict(zip(fit.settings.scales, fit.scores([example])[0].tolist(), strict=True)))
    return Graded(scores, interval(scores.grade, example.evidence, fit.settings.interval))


def cross_validate(data, cache):
    """Each condition's result for each recording."""
    materials, models, results = Materials(data, cache), ModelSet(), defaultdict(dict)
    examples = materials.examples(models)
    tests = cached(
        cache, f"grader-tests-{versions(models, *EXAMPLE_MODELS)}", lambda: test_examples(materials, models)
    )
    for site in tqdm(sorted({recording.site for recording in materials.rated}), desc="Sites"):
        fit = fused.fit([example for example in examples if example.recording.site != site], PENALTIES)
        results["site left out"] |= {
            r: graded(fit, own) for r, own in tests["clean"].items() if r.site == site
        }
    for fold in tqdm(range(FOLDS), desc="Folds"):
        fit = fused.fit(
            [example for example in examples if materials.fold[example.recording] != fold], PENALTIES
        )
        for name, own in tests.items():
            results[name] |= {
                r: graded(fit, example) for r, example in own.items() if materials.fold[r] == fold
            }
    return results


def grades(own):
    return np.array([result.scores.grade if result.status == "ok" else np.nan for result in own])


def condition_row(name, own, clean):
    truth, scores = np.array([recording.ratings[0] for recording in own]), grades(own.values())
    refused = Counter(result.reason for result in own.values() if result.status != "ok")
    cells = [name, f"{np.isfinite(scores).mean():.0%}", *fit_cells(truth, scores)]
    ok = np.isfinite(scores)
    if ok.any():
        moved = scores - grades(clean[recording] for recording in own)
        low, high = np.array([result.interval for result in own.values() if result.status == "ok"]).T
        covered = np.mean((low <= truth[ok]) & (truth[ok] <= high))
        cells += [f"{np.nanmean(moved):+.3f}", f"{np.nanmean(abs(moved)):.3f}", f"{covered:.0%}"]
        cells.append(f"{np.mean(high - low):.2f}")
    return [*cells, *["-"] * 4 * (not ok.any()), ", ".join(f"{n} {why}" for why, n in refused.most_common())]


def one_clinician(data, recordings):
    """The RMSE of one rating against the mean of the other clinicians'."""
    ratings = defaultdict(lambda: defaultdict(list))
    with open(data / "voice/ratings.csv") as file:
        for row in csv.DictReader(file):
            if row["rating"] and row["recording"] in recordings:
                ratings[row["scale"], row["recording"]][row["rater"]].append(float(row["rating"]))
    errors = defaultdict(list)
    for (scale, _), raters in ratings.items():
        for rater, own in raters.items():
            others = np.mean(
                [value for other, values in raters.items() if other != rater for value in values]
            )
            errors[scale] += [value - others for value in own]
    return table(["Scale", "One clinician's RMSE"], [[s, f"{np.std(e):.3f}"] for s, e in errors.items()])


def report(data, results):
    clean = results["clean"]
    truth = np.array([recording.ratings[0] for recording in clean])
    by_site = grades(results["site left out"][recording] for recording in clean)
    yield comparison(
        truth, {"by speaker": Verdicts.of(grades(clean.values())), "by site": Verdicts.of(by_site)}
    )
    scores = [
        list(r.scores.model_dump().values()) if r.status == "ok" else [np.nan] * len(SCALE_TOPS)
        for r in clean.values()
    ]
    yield breakdown(list(clean), np.array(scores))
    yield one_clinician(data, {recording.file.stem for recording in clean})
    header = ["Condition", "Graded", *FIT_COLUMNS, "Shift", "Moved", "Covered", "Width", "Refused"]
    yield table(
        header, [condition_row(name, own, clean) for name, own in results.items() if name not in HEALTHY]
    )
    for name in HEALTHY:
        scores = grades(results[name].values())
        given = scores[np.isfinite(scores)]
        yield f"{name}: {len(given)} of {len(scores)} takes graded, {np.mean(given < 1):.1%} under 1.0"
    for name in ("clean", "4 s of speech, Opus"):
        scores = grades(results[name][recording] for recording in clean)
        for label, ill in (("a mean Grade of 2 or more", truth >= 2), ("class 2 or 3", truth > 1.5)):
            yield f"{name}, {label}: {np.sum(scores[ill] >= 1.5)} of {ill.sum()} score 1.5 or more"
        yield f"{name}, class 0-1: {np.sum(scores[truth <= 1.5] >= 1.5)} of {np.sum(truth <= 1.5)} do too"
    whispered = grades(results["whispered (simulated)"].values())
    yield f"whispered: median score {np.nanmedian(whispered):.2f}, lowest {np.nanmin(whispered):.2f}"


if __name__ == "__main__":
    data, cache = map(Path, sys.argv[1:])
    print("\n\n".join(report(data, cross_validate(data, cache))))
