"""The recipe of the shipped quality gate and grader."""

import random
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from voxkiosk.inference.encoder import RATE
from voxkiosk.inference.manifest import GRADER
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.measures import Analysis
from voxkiosk.tables import read_rows
from voxkiosk.voice.acoustics import ACOUSTICS_MODEL
from voxkiosk.voice.quality_gate import QUALITY_GATE
from voxkiosk_convert.answers.synthetic_speech import VOICES, speak
from voxkiosk_convert.cache import cached, versions
from voxkiosk_convert.install import add_settings, install
from voxkiosk_convert.sounds import load
from voxkiosk_convert.voice import fused, quality_gate
from voxkiosk_convert.voice.conditions import Surroundings
from voxkiosk_convert.voice.corpus import (
    Recording,
    read_adults,
    read_rated,
    read_unrated,
    speaker_folds,
    talkers_of,
)
from voxkiosk_convert.voice.examples import Example, healthy_examples, rated_examples
from voxkiosk_convert.voice.mixtures import Mixture, Sources, mix

FOLDS = 10
MIXTURE_GROUPS = 5
TEST_GROUP = 4  # the quality gate never trains on these speakers, so that the shipped one can be measured
SOURCE = (
    "Trained on the Perceptual Voice Qualities Database (Walden 2020), the Saarbrücken Voice Database, "
    "speechocean762, LibriSpeech, AN4 and room responses from the MIT survey (Traer and McDermott 2016)"
)
LICENCE = "CC BY 4.0"
PENALTIES = (0.12,)  # chosen by cross-validation on these corpora; a search would triple the time
EXAMPLE_MODELS = ("encoder", QUALITY_GATE, ACOUSTICS_MODEL)  # those that an example has passed through
_MIXTURES = 22_000
_SYNTHETIC_TAKES = 120


class Materials:
    """The public corpora, and what is slow to make from them."""

    def __init__(self, data: Path, cache: Path) -> None:
        self.data, self._cache = data, cache
        self.rated = read_rated(data / "voice/manifest.csv")
        corpora = ("learners", "librispeech", "an4")
        self.adults = {name: read_adults(data / "speech" / name / "manifest.csv") for name in corpora}
        rows = read_rows(data / "svd/manifest.csv", ["file", "task", "speaker", "healthy"])
        self.svd = dict(zip(read_unrated(data / "svd/manifest.csv"), rows, strict=True))
        """The Saarbrücken recordings, each with its row of their manifest."""
        self.fold: dict[Recording, int] = {}
        for recordings in (self.rated, *self.adults.values(), list(self.svd)):
            folds = speaker_folds([recording.speaker for recording in recordings], FOLDS)
            self.fold.update(zip(recordings, folds.tolist(), strict=True))

    @cached_property
    def talkers(self) -> dict[Recording, Floats]:
        return talkers_of(recording for recordings in self.adults.values() for recording in recordings)

    @cached_property
    def impulse_responses(self) -> list[Floats]:
        return [load(path) for path in sorted((self.data / "rooms").glob("*.flac"))]

    def mixtures(self, models: ModelSet, group: int) -> list[Mixture]:
        """Mixed from the speakers of every fifth fold, so that no speaker is in two groups."""
        return cached(
            self._cache,
            f"grader-mixtures-{versions(models, 'encoder')}-{group}",
            lambda: mix(models, self._sources(group), _MIXTURES // MIXTURE_GROUPS, group),
        )

    def examples(self, models: ModelSet) -> list[Example]:
        def around() -> Surroundings:
            return Surroundings(list(self.talkers.values()), self.impulse_responses)

        def german() -> dict[Recording, Floats]:
            return {who: who.samples() for who, row in self.svd.items() if row["healthy"] == "1"}

        makers = {
            "rated": lambda: rated_examples(models, self.rated, around())[0],
            "healthy": lambda: healthy_examples(models, self.talkers, around()),
            "svd": lambda: healthy_examples(models, german(), around()),
        }
        version = versions(models, *EXAMPLE_MODELS)
        return [
            example
            for name, make in makers.items()
            for example in cached(self._cache, f"grader-{name}-{version}", make)
        ]

    def _sources(self, group: int) -> Sources:
        members = {who for who, fold in self.fold.items() if fold % MIXTURE_GROUPS == group}
        rated = [recording for recording in self.rated if recording in members]
        severe = [recording for recording in rated if recording.ratings[0] > 2]  # they count double
        patients = [recording.samples() for recording in rated + severe]
        vowels = [
            samples[round(segment.start_s * RATE) : round(segment.end_s * RATE)]
            for samples in patients
            for segment in Analysis(samples, RATE).segments
            if segment.kind == "vowel"
        ]
        phrases: list[Floats] = []
        for recording, row in self.svd.items():
            if recording in members:
                (phrases if row["task"] == "speech" else vowels).append(recording.samples())
        talkers = [talker for who, talker in self.talkers.items() if who in members]
        around = Surroundings(talkers, self.impulse_responses)
        return Sources(patients, vowels, phrases, self._synthetic(group), around)

    def _synthetic(self, seed: int) -> Sequence[Floats]:
        """Demonstrations and self-tests speak with such voices, so the quality gate must let them pass."""
        rng = random.Random(seed)
        texts = [row["text"] for row in read_rows(self.data / "speech/learners/manifest.csv", ["text"])]
        voices = [voice for voice in VOICES if not voice.startswith("piper")]
        said = [(", ".join(rng.sample(texts, 2)), rng.choice(voices)) for _ in range(_SYNTHETIC_TAKES)]
        held = [(f"[['{'A:' * 16}]]", voice) for voice in voices if voice.startswith("espeak")]
        return [speak(text, voice, rng) for text, voice in said + 3 * held]


def build_quality_gate(materials: Materials, out: Path) -> None:
    groups = [group for group in range(MIXTURE_GROUPS) if group != TEST_GROUP]
    mixtures = [mixture for group in groups for mixture in materials.mixtures(ModelSet(out), group)]
    install(quality_gate.candidate(quality_gate.train(mixtures), mixtures, SOURCE, LICENCE), out)


def build_grader(materials: Materials, out: Path) -> None:
    examples = materials.examples(ModelSet(out))
    earlier = ModelSet().entry(GRADER).settings["uncertainty"]  # for the results that earlier graders gave
    install(fused.fit(examples, PENALTIES).candidate(examples, SOURCE, LICENCE), out)
    add_settings(GRADER, out, uncertainty=earlier)


def build(data: Path, out: Path, cache: Path) -> None:
    """Puts the quality gate and the grader in the set `out`, which holds the encoder."""
    materials = Materials(data, cache)
    build_quality_gate(materials, out)
    build_grader(materials, out)
