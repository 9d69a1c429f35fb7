"""Fine-tunes MiniLM together with the matcher's head, and calibrates it on questions that it has not seen."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from voxkiosk.answers.matcher import NoLabel
from voxkiosk.durable import replacing
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.speech.normalise import words_of
from voxkiosk.tables import read_rows
from voxkiosk_convert.answers.word_level import choices, corpora, screening, teacher
from voxkiosk_convert.answers.word_level.general_replies import GeneralReplies
from voxkiosk_convert.answers.word_level.mishearing import Mishearing
from voxkiosk_convert.answers.word_level.model import Pass, WordLevel, answer_losses
from voxkiosk_convert.answers.word_level.near_misses import NearMisses
from voxkiosk_convert.answers.word_level.questions import NO_LABEL, LabelledQuestion, answer
from voxkiosk_convert.answers.word_level.splits import TOPICS, Split, rows_in
from voxkiosk_convert.answers.word_level.wordnet import WordNet
from voxkiosk_convert.cache import cached
from voxkiosk_convert.install import Candidate
from voxkiosk_convert.training import Schedule

log = logging.getLogger(__name__)
EPOCHS = 5
_WRONG_MARKED_RIGHT = 0.03
_QUESTIONS_A_STEP = 6
_ANSWERS_A_PASS = 18  # attention over a pass costs the square of its length
_AVERAGING = 0.998  # the shipped weights are a moving average of those during training


class TrainingData:
    """`texts` is the folder of text corpora, and `overheard` talk that answers no question."""

    def __init__(
        self, level: WordLevel, wordnet: WordNet, texts: Path, overheard: Sequence[Sequence[str]], cache: Path
    ) -> None:
        self._texts, self._topics = texts, corpora.written()
        held_out = {name for names in TOPICS.values() for name in names}
        self._written = [one for name, topic in self._topics.items() if name not in held_out for one in topic]
        self._guesses = cached(cache, "teacher", lambda: teacher.labelled_pairs(texts))
        self._replies = GeneralReplies(self._written, texts, overheard)
        self._mishearing = Mishearing(level.whole_words, level.tables.lexicon)
        # With rare words too, such as the names of drugs, or they would all be taken for another language.
        names = level.known_words | set(sorted(wordnet.lemmas)[::4])
        self._categories = choices.wordnet_categories(wordnet, names, level.tables.vocabulary)
        sentences = [
            *map(" ".join, overheard),
            *(row["text"] for row in rows_in("train", texts / "circa.csv")),
            *(row["text"] for row in read_rows(texts / "clinc150.csv", ["text"])),
        ]
        self._near_misses = NearMisses(sentences, wordnet, level.whole_words, self._mishearing)

    @property
    def largest(self) -> LabelledQuestion:
        """Larger in every way than what the graphs are traced with, to check that they take any size."""
        examples = {
            f"{n} {k}": own for n, one in enumerate(self._written[:6]) for k, own in one.examples.items()
        }
        text = ", ".join(one.text for one in self._written[0].answers[:10])
        return LabelledQuestion("Which?", examples, [answer(text, *NO_LABEL)])

    def epoch(self, rng: random.Random) -> list[LabelledQuestion]:
        def some(questions: Iterator[LabelledQuestion], share: float) -> list[LabelledQuestion]:
            return [question for question in questions if rng.random() < share]

        questions = [
            *some(corpora.indirect(self._texts, "train", self._guesses, rng), 0.9),
            *some(corpora.dialogues(self._texts, "train", rng), 0.25),
            *some(corpora.student_answers(self._texts, "train", rng), 0.12),
            *corpora.intents(self._texts, 200, rng),
            *corpora.mentions(self._texts, 500, rng),
        ]
        for make, count in (
            (lambda rng: choices.choice(self._categories, rng), 950),
            (choices.order, 220),
            (self._near_misses.task, 420),
            (self._near_misses.request, 280),
            (self._near_misses.repetition, 230),
            (self._near_misses.opposite, 160),
            (screening.symptoms, 220),
            (screening.habit, 30),
        ):
            questions += [make(rng) for _ in range(count)]
        passes = [self._replies.added(question, 2, rng) for question in questions if question.answers]
        passes += [part for question in self._written for part in self._varied(question, rng)]
        return rng.sample(passes, len(passes))

    def _varied(self, question: LabelledQuestion, rng: random.Random) -> Iterator[LabelledQuestion]:
        """A written question as another pack might have it, and its answers as they might be recognised."""
        if rng.random() < 0.45:
            question = corpora.without_a_label(question, rng)
        heard = [
            replace(one, text=" ".join(self._mishearing.roughened(words_of(one.text, pauses=True), rng)))
            for one in question.answers
        ]
        answers = self._replies.added(replace(question, answers=heard), 9, rng).answers
        rng.shuffle(answers)
        count = -(-len(answers) // _ANSWERS_A_PASS)
        for asked in (answers[part::count] for part in range(count)):
            examples = {}
            for label, (first, *rest) in question.examples.items():
                spare = [
                    one.text
                    for one in heard
                    if one.label == label and one not in asked and len(one.text) < 45
                ]
                promoted = rng.sample(spare, 1) if spare and rng.random() < 0.25 else []
                examples[label] = [first, *(phrase for phrase in rest if rng.random() < 0.8), *promoted]
            yield replace(question, examples=examples, answers=asked)

    def held_out(self, split: Split) -> dict[str, list[LabelledQuestion]]:
        rng = random.Random(0)
        return {
            "written": [question for name in TOPICS[split] for question in self._topics[name]],
            "circa": list(corpora.indirect(self._texts, split, [], rng)),
            "dialogues": list(corpora.dialogues(self._texts, split, rng))[::3],
            "tasks": [
                self._near_misses.task(rng, held_out=True) for _ in range(120 * (split == "calibration"))
            ],
        }


@torch.no_grad()
def _scores(level: WordLevel, passes: Sequence[Pass]) -> list[torch.Tensor]:
    return [
        scores for start in range(0, len(passes), 8) for scores in level.eval()(passes[start : start + 8])
    ]


def _accuracy(level: WordLevel, passes: Sequence[Pass]) -> float:
    right = [
        one.classes[torch.arange(len(scores)), one.shares.argmax(1), scores.argmax(1)]
        for scores, one in zip(_scores(level, passes), passes, strict=True)
    ]
    return round(float(torch.cat(right).float().mean()), 3)


def _strict_margin(level: WordLevel, passes: Sequence[Pass]) -> float:
    """How far a label must lead, so that few wrong answers to tasks that were not trained on are accepted."""
    leads = [
        (scores[:, : NoLabel.UNLISTED].amax(1) - scores[:, NoLabel.UNLISTED :].logsumexp(1))[
            one.classes[:, 0, NoLabel.UNLISTED]
        ]
        for scores, one in zip(_scores(level, passes), passes, strict=True)
        if one.mode.strict
    ]
    return max(0.0, float(torch.cat(leads).quantile(1 - _WRONG_MARKED_RIGHT)))


def _train(level: WordLevel, data: TrainingData, checks: dict[str, list[Pass]], checkpoint: Path) -> None:
    """Leaves the averaged weights in `level`. It goes on from the checkpoint's last whole epoch."""
    epochs = [data.epoch(random.Random(number)) for number in range(EPOCHS)]
    new = [*level.head.parameters(), *level.text.keys.parameters()]
    groups = [(level.text.layers.parameters(), 1.5e-4), (level.text.marks.parameters(), 5e-4), (new, 1.5e-3)]
    schedule = Schedule(groups, sum(-(-len(own) // _QUESTIONS_A_STEP) for own in epochs), decay=0.02)
    weights = list(level.state_dict().values())
    average, done = [own.clone() for own in weights], 0
    if checkpoint.exists():
        done, state, average, progress = torch.load(checkpoint, weights_only=True)
        level.load_state_dict(state)
        schedule.restore(progress)
    for number, epoch in enumerate(epochs[done:], done + 1):
        level.train()
        rng, losses = random.Random(number), []
        for start in range(0, len(epoch), _QUESTIONS_A_STEP):
            passes = [level.prepared(question, rng) for question in epoch[start : start + _QUESTIONS_A_STEP]]
            losses.append(schedule.step(level.loss(passes)))
            if len(losses) % 8 == 0:
                torch._foreach_lerp_(average, weights, 1 - _AVERAGING**8)
            if len(losses) % 200 == 0:
                log.info(
                    "epoch %d, question %d of %d: loss %.3f",
                    number,
                    start,
                    len(epoch),
                    np.mean(losses[-200:]),
                )
        with replacing(checkpoint) as file:
            torch.save((number, level.state_dict(), average, schedule.progress()), file)
        log.info("epoch %d: right %s", number, {name: _accuracy(level, own) for name, own in checks.items()})
    torch._foreach_copy_(weights, average)


def word_models(
    models: ModelSet, texts: Path, overheard: Sequence[Sequence[str]], cache: Path
) -> list[Candidate]:
    """The text model and the matcher."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    wordnet = WordNet()
    level = WordLevel(models, wordnet)
    data = TrainingData(level, wordnet, texts, overheard, cache)
    splits: tuple[Split, ...] = ("calibration", "test")
    calibration, test = (
        {name: list(map(level.prepared, own)) for name, own in data.held_out(split).items()}
        for split in splits
    )
    _train(level, data, calibration, cache / "word_level.pt")

    level.head.margins[0] = _strict_margin(level, calibration["tasks"])
    passes = [*calibration["written"], *calibration["circa"]]
    scored = list(zip(_scores(level, passes), passes, strict=True))
    level.head.sharpness[:] = min(
        np.arange(0.4, 1.5, 0.05),
        key=lambda s: sum(answer_losses(s * scores, one).sum() for scores, one in scored),
    )
    figures = {"held_out_accuracy": {name: _accuracy(level, own) for name, own in test.items() if own}}
    return level.candidates([*test["written"][:20], level.prepared(data.largest)], figures)
