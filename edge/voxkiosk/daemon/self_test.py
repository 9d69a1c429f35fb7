"""Tries a model set on bundled clips. No microphone is opened, and nothing is stored or shown."""

import time

from voxkiosk import audio
from voxkiosk.answers.tagger import Tagger
from voxkiosk.daemon.engines import CLIPS, Models, sample_take
from voxkiosk.errors import ModelError
from voxkiosk.packs import Pack, load_pack
from voxkiosk.voice.grader import Grader

LABELS = {"change": "yes", "duration": "weeks", "smoking": "former"}
"""What the clips say to the clinic pack's questions."""


def try_clips(models: Models) -> str:
    """Says how long a grade and a tag took. A wrong result raises `ModelError`."""
    models.begin(None)  # or these graphs would count as the current step's, and stay loaded with it
    # Under another name, as a set may hold a model that was trained for a changed clinic pack.
    pack = load_pack("clinic").model_copy(update={"name": "self-test"})
    reading = sample_take(pack.question("reading"))
    began = time.perf_counter()
    assessment = models.get(Grader).grade(reading.samples, reading.rate, task="speech")
    grade_ms = 1000 * (time.perf_counter() - began)
    if assessment.status != "ok":
        raise ModelError(f"the test clip of a reading was refused as {assessment.reason}")
    tag_ms = min(_timed_tag_ms(models, pack, id, label) for id, label in LABELS.items())
    seconds = len(reading.samples) / reading.rate
    return f"grading {seconds:.0f} s of speech took {grade_ms:.0f} ms, and a tag {tag_ms:.0f} ms"


def _timed_tag_ms(models: Models, pack: Pack, question_id: str, label: str) -> float:
    (samples, rate), began = audio.read_clip(CLIPS / f"{question_id}.flac"), time.perf_counter()
    if (got := models.get(Tagger).tag(samples, rate, pack, question_id).label) != label:
        raise ModelError(f"a test clip was tagged {got!r}, and not {label!r}")
    return 1000 * (time.perf_counter() - began)
