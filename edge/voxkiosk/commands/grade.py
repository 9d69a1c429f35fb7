"""`voxkiosk grade`."""

import contextlib
import functools
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._archive import OUTPUT, write
from voxkiosk.commands._batch import attempt, json_option, open_models, show
from voxkiosk.commands._folders import cores, in_order, recordings_in
from voxkiosk.commands._takes import Takes, sex_option, takes_options
from voxkiosk.errors import AudioError

if TYPE_CHECKING:
    from voxkiosk.measures.norms import Sex
    from voxkiosk.voice.grader import Grader
    from voxkiosk.voice.result import Assessment, Rejection

_FILES_A_WORKER = 2  # fewer are done before a worker has started


@click.command()
@click.argument("files", metavar="FILE|FOLDER...", nargs=-1)
@takes_options
@sex_option
@json_option
@click.option("--csv", "table", type=OUTPUT, help="Write a table to this file; - is standard output.")
@click.option("-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="Use N cores, not all.")
def command(
    files: tuple[str, ...],
    vowel: tuple[str, ...],
    speech: tuple[str, ...],
    rainbow: bool,
    age: float | None,
    sex: "Sex | None",
    models: Path | None,
    as_json: bool,
    table: Path | None,
    jobs: int | None,
) -> None:
    """Grade the voice in recordings on the GRBAS scale.

    Each FILE, and each recording in a FOLDER, is graded alone, and may hold sustained vowels, speech or both.
    All --vowel and --speech takes are one person's, and give one fused assessment. This is a screening aid,
    not a diagnosis.
    """
    found = (file for name in files for file in (recordings_in(name) if os.path.isdir(name) else [name]))
    inputs = [
        takes for takes in (*(Takes.of([file]) for file in found), Takes.of((), vowel, speech)) if takes
    ]
    if not inputs:
        raise click.UsageError("Give at least one FILE or FOLDER, or a visit's --vowel and --speech.")
    if as_json and str(table) == "-":
        raise click.UsageError("--json and --csv - cannot share standard output.")

    _grader.cache_clear()
    _grader(models)  # a damaged set fails here, and once
    work = functools.partial(attempt, functools.partial(_assess, models, age, rainbow))
    outcomes = in_order(work, inputs, min(jobs or cores(), len(inputs) // _FILES_A_WORKER))
    counts: Counter[str] = Counter()
    prints_results = as_json or not table
    # Results that appear on the terminal show the progress themselves.
    quiet = len(inputs) < 2 or not sys.stderr.isatty()
    quiet |= (prints_results or str(table) == "-") and sys.stdout.isatty()
    progress = click.progressbar(outcomes, len(inputs), hidden=quiet, show_pos=True, file=sys.stderr)

    def graded() -> Iterator[tuple[str, "Assessment | Rejection | str"]]:
        for takes, outcome in zip(inputs, progress, strict=True):
            name = click.format_filename(str(takes))
            counts["error" if isinstance(outcome, str) else outcome.status] += 1
            if prints_results or isinstance(outcome, str):
                show(name, outcome, functools.partial(_describe, sex), as_json)
            yield name, outcome

    with contextlib.closing(outcomes), progress:
        if table:
            from voxkiosk.export.table import graded_lines

            write(table, graded_lines(graded()), ".csv", [file for takes in inputs for file in takes.files])
        else:
            for _ in graded():
                pass
    if table and str(table) != "-":
        tally = f"{counts['ok']} graded, {counts['rejected']} refused, {counts['error']} unreadable"
        click.echo(f"Wrote {click.format_filename(table)}: {tally}.", err=True)
    if counts["error"]:
        raise click.exceptions.Exit(1)


@functools.cache
def _grader(models: Path | None) -> "Grader":
    model_set = open_models(models)
    from voxkiosk.voice.grader import Grader

    return Grader(model_set)


def _assess(models: Path | None, age: float | None, rainbow: bool, takes: Takes) -> "Assessment | Rejection":
    if len(takes) == 1 and takes[0][1] is None and os.path.isdir(folder := str(takes)):
        why = "holds no file that is named as audio" if os.access(folder, os.R_OK) else "cannot be read"
        raise AudioError(f"the folder {folder} {why}")
    result = _grader(models).assess(takes.read(rainbow), age)
    if result.status == "rejected" and len(takes) > 1:
        name = click.format_filename(takes.files[result.take])
        return result.model_copy(update={"message": f"{result.message} ({name})"})
    return result


def _describe(sex: "Sex | None", result: "Assessment | Rejection") -> str:
    from voxkiosk.measures.norms import placings
    from voxkiosk.voice.quantities import GRADE_NAMES

    if result.status == "rejected":
        return f"not graded. {result.message}"
    if result.grade is None or result.scores is None or result.interval is None:
        lines = [f"not graded. {result.note}"]
    else:
        (low, high), others = result.interval, result.scores.model_dump(exclude={"grade"}, exclude_none=True)
        lines = [
            f"Grade {result.grade} ({GRADE_NAMES[result.grade]}), "
            f"score {result.scores.grade:.2f}, 90% interval {low:.1f} to {high:.1f}",
            ", ".join(f"{k} {v:.0f}/100" if k == "severity" else f"{k} {v:.1f}" for k, v in others.items()),
        ]
    measures, placed = result.measures, placings(result.measures, result.quality, sex)
    for kind, part in measures.parts.items():
        shown = {
            "CPPS {:.1f} dB": part.cpps_db,
            "cut-off {:.2f} dB": part.cpps_cutoff_db,
            "F0 {:.0f} Hz": part.f0_mean_hz,
            "HNR {:.1f} dB": part.hnr_db,
        }
        values = ", ".join(form.format(value) for form, value in shown.items() if value is not None)
        mean = f" (mean of {part.repeats})" * (part.repeats > 1)
        lines.append(f"{kind}{mean}, {part.duration_s:.1f} s: {values}")
        if kind in placed and part.cpps_cutoff_db is None:
            among = " and ".join(map(str, placed[kind]))
            lines.append(f"  without pauses {part.active_cpps_db:.1f} dB: {among}")
    if measures.avqi is not None:
        lines.append(f"AVQI {measures.avqi:.2f}")
    if scored := [f"{take.scores.grade:.2f}" for take in result.takes if take.scores]:
        lines.append(f"each take alone scores {', '.join(scored)}")
    if codec := result.quality.lossy_codec:
        lines.append(f"lossy coding ({codec}): no AVQI, HNR, jitter, shimmer or cut-off is given for it")
    return "\n  ".join(line for line in lines if line)
