"""A user's labelled answers, heard once and held as tensors."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from voxkiosk.answers.decision import averaged, by_label
from voxkiosk.answers.labeller import Calendar
from voxkiosk.answers.question import questions_of
from voxkiosk.answers.tagger import Tagger, interpretations
from voxkiosk.answers.user_inputs import LEVELS, SpokenAnswer, level_inputs, log_chances
from voxkiosk.errors import DataError
from voxkiosk.inference.encoder import RATE
from voxkiosk.packs import Pack
from voxkiosk.speech.normalise import words_of
from voxkiosk_convert.labelled import read_answers
from voxkiosk_convert.sounds import load

log = logging.getLogger(__name__)
FOLDS = 5
_FEWEST_ANSWERS = 20


@dataclass(frozen=True)
class Dataset:
    """One row a recording. Scores have a column for each label of each question."""

    labels: dict[str, list[str]]
    inputs: dict[str, Tensor]
    examples: Tensor
    """Log chances from the example phrases."""
    truth: Tensor
    """`(recordings, questions)`: the label's position within its question, or -1 where there is none."""
    words: list[set[str]]
    folds: Tensor
    speakers: list[str]
    by_speaker: bool

    def split(self, scores: Tensor) -> tuple[Tensor, ...]:
        return scores.split([len(own) for own in self.labels.values()], -1)

    def right(self, scores: Tensor) -> Tensor:
        """`(recordings, questions)`. Only the cells with a label mean anything."""
        return torch.stack([own.argmax(-1) for own in self.split(scores)], 1) == self.truth


def read_dataset(manifest: Path, pack: Pack, tagger: Tagger) -> Dataset:
    labellers = {q.id: tagger.labeller(pack, q.id) for q in questions_of(pack) if q.labels}
    answers: dict[Path, dict[str, int]] = defaultdict(dict)
    speaker_of: dict[Path, str] = {}
    for answer in read_answers(manifest, pack):
        answers[answer.file][answer.question] = labellers[answer.question].labels.index(answer.label)
        speaker_of.setdefault(answer.file, answer.speaker)
    counts = {question: sum(question in own for own in answers.values()) for question in labellers}
    labels = {question: labellers[question].labels for question, count in counts.items() if count}
    if few := [question for question in labels if counts[question] < _FEWEST_ANSWERS]:
        raise DataError(
            f"{manifest}: {few[0]!r} has {counts[few[0]]} answers; training needs {_FEWEST_ANSWERS}"
        )
    speakers = list(speaker_of.values())
    if len(set(speakers)) < FOLDS:
        raise DataError(f"{manifest}: {len(set(speakers))} speakers; validating by speaker needs {FOLDS}")

    inputs, examples, words = [], [], []
    for number, file in enumerate(answers):
        if number % 100 == 0:
            log.info("listening to recording %d of %d", number + 1, len(answers))
        samples = load(file)
        heard = tagger.hear(samples, RATE, [labellers[question] for question in answers[file]])
        own = {
            question: log_chances(
                by_label(averaged(interpretations(labellers[question], n_best, Calendar())))
            )
            for question, n_best in zip(answers[file], heard.hypotheses, strict=True)
        }
        inputs.append(
            level_inputs(
                SpokenAnswer(samples, heard.posteriorgram, heard.transcript), tagger.tables.vocabulary
            )
        )
        examples.append(
            np.concatenate([own.get(q, np.zeros(len(labels[q]))) for q in labels], dtype=np.float32)
        )
        words.append(set(words_of(heard.transcript)))
    order = {
        name: place for place, name in enumerate(np.random.default_rng(0).permutation(sorted(set(speakers))))
    }
    return Dataset(
        labels,
        {level: torch.from_numpy(np.stack([one[level] for one in inputs])) for level in LEVELS},
        torch.from_numpy(np.stack(examples)),
        torch.tensor([[answers[file].get(question, -1) for question in labels] for file in answers]),
        words,
        torch.tensor([order[speaker] % FOLDS for speaker in speakers]),
        speakers,
        any(speaker != str(file) for file, speaker in speaker_of.items()),
    )
