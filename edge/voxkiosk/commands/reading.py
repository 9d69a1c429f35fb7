"""`voxkiosk reading`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from voxkiosk.commands._batch import json_option, models_option, open_models, report

if TYPE_CHECKING:
    from voxkiosk.reading.result import RejectedReading, ScoredReading, WordScore


def _marked(word: "WordScore") -> str:
    sounds = [f"{s.phone} as {s.heard}" if s.heard else s.phone for s in word.weak_sounds]
    fault = ": ".join(filter(None, [word.status.replace("_", " "), ", ".join(sounds)]))
    return word.text if word.status == "ok" else f"{word.text} ({fault})"


def _describe(reading: "ScoredReading | RejectedReading") -> str:
    if reading.status == "rejected":
        return f"not scored. {reading.message}"
    scores, rate = reading.scores, reading.correct_words_per_min
    summary = (
        f"{scores.total:.1f} of 10 (accuracy {scores.accuracy:.1f}, fluency {scores.fluency:.1f}, "
        f"prosody {scores.prosody:.1f}), {scores.completeness:.0%} complete"
    )
    summary += "" if rate is None else f", {rate:.0f} correct words a minute"
    added = [f"{one.kind} at {one.start_s:.1f} s: {one.text}" for one in reading.added]
    return "\n  ".join([summary, " ".join(map(_marked, reading.words)), *added])


@click.command()
@click.option("--text", required=True, metavar="TEXT", help="What was to be read.")
@json_option
@models_option
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
def command(text: str, as_json: bool, models: Path | None, files: tuple[str, ...]) -> None:
    """Score recordings of a text that is read aloud, word by word."""
    model_set = open_models(models)
    from voxkiosk import audio
    from voxkiosk.reading.scorer import ReadingScorer

    scorer = ReadingScorer(model_set)
    scorer.prepare(text)
    report(files, lambda file: scorer.score(*audio.read(Path(file)), text), _describe, as_json)
