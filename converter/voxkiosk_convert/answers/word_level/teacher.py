"""More indirect answers than Circa has, labelled by an entailment model that is too large for the device.

The model is fine-tuned on Circa. It then labels Circa's answers against other, similar questions, those
answers with their polarity changed, and the unlabelled answers of the consultations.
"""

import logging
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from voxkiosk_convert.answers.word_level.splits import rows_in
from voxkiosk_convert.training import Schedule, fast_math, fast_type, length_batches

log = logging.getLogger(__name__)
TEACHER = "cross-encoder/nli-deberta-v3-xsmall"
_SIMILARITY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CLASSES = ("no", "yes", "neither")  # the teacher's contradiction, entailment and neutral
_EPOCHS, _BATCH_WORDS, _ANSWERS_A_QUESTION = 2, 420, 9
_POLAR_QUESTION = re.compile(r"\b(do|did|does|are|is|have|has|were|was|any)\b[^,.?]*\?$", re.I)
_OPEN_QUESTION = re.compile(r"\b(what|when|where|which|who|how|why|or|confirm)\b", re.I)
_OPPOSITES = (
    "love/hate|like/dislike|always/never|am/am not|i'm/i'm not|can/can't|have/don't have|do/don't|is/isn't|"
    "it's/it's not|was/wasn't|would/wouldn't|will/won't|did/didn't|best/worst|good/bad|great/awful|"
    "favorite/least favorite|like/don't like|i've/i've never|often/rarely|early/late|free/busy|more/less|"
    "enjoy/can't stand|cheap/expensive|big/small|fun/boring|want/don't want"
)

Pair = tuple[str, str]
"""A question and an answer."""


def _batches(pairs: Sequence[Pair], tokenizer: Any, size: int, rng: random.Random) -> Iterator[Any]:
    lengths = [len(f"{question} {answer}".split()) for question, answer in pairs]
    for batch in length_batches(lengths, size, rng):
        questions, answers = zip(*(pairs[index] for index in batch), strict=True)
        yield batch, tokenizer(list(answers), list(questions), padding=True, return_tensors="pt")


@torch.no_grad()
def _probabilities(model: Any, tokenizer: Any, pairs: Sequence[Pair]) -> Tensor:
    result = torch.zeros(len(pairs), len(CLASSES))
    with fast_math():
        for batch, inputs in _batches(pairs, tokenizer, 4 * _BATCH_WORDS, random.Random(0)):
            result[batch] = model(**inputs).logits.float().softmax(-1)
    return result


def _fine_tuned(rows: Sequence[Any], rng: random.Random) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    model = AutoModelForSequenceClassification.from_pretrained(TEACHER).float().train()
    model.deberta.embeddings.requires_grad_(False)
    model.deberta.encoder.rel_embeddings.requires_grad_(False)
    _shorten_relative_positions(model.deberta.encoder)
    pairs = [(row["prompt"], row["text"]) for row in rows]
    truth = [CLASSES.index(row["label"]) if row["label"] in CLASSES else 2 for row in rows]
    unrelated = [(rng.choice(pairs)[0], rng.choice(pairs)[1]) for _ in range(len(pairs) // 16)]
    pairs, targets = pairs + unrelated, torch.tensor(truth + [2] * len(unrelated))
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(pairs, tokenizer, _BATCH_WORDS, rng)]
    schedule = Schedule([(model.parameters(), 7e-5)], len(batches), decay=0.01)
    for batch, inputs in batches:
        with fast_math():
            logits = model(**inputs).logits
        schedule.step(cross_entropy(logits.float(), targets[batch]))
    return model.eval(), tokenizer


def _shorten_relative_positions(encoder: Any, reach: int = 32) -> None:
    """DeBERTa projects all 512 relative positions in each layer, which costs as much as the batch itself."""
    whole, middle = encoder.get_rel_embedding, encoder.position_buckets
    encoder.get_rel_embedding = lambda: whole()[middle - reach : middle + reach]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = reach


@torch.no_grad()
def _similar_questions(questions: list[str]) -> list[list[int]]:
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(_SIMILARITY_MODEL)
    model, vectors = AutoModel.from_pretrained(_SIMILARITY_MODEL).to(fast_type()), []
    for start in range(0, len(questions), 128):
        inputs = tokenizer(questions[start : start + 128], padding=True, return_tensors="pt")
        vectors.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1))
    unit = normalize(torch.cat(vectors).float())
    return list((unit @ unit.T).topk(13).indices[:, 1:].tolist())


def _with_other_polarity(answer: str, rng: random.Random) -> str | None:
    swaps = [pair.split("/") for pair in _OPPOSITES.split("|")]
    changed = [
        re.sub(pattern, new, answer, count=1, flags=re.I)
        for old, new in (*swaps, *(swap[::-1] for swap in swaps))
        if re.search(pattern := rf"\b{old}\b(?!'| not| never)", answer, re.I)
    ]
    return rng.choice(changed) if changed else None


def _new_pairs(rows: Sequence[Any], consultations: Sequence[Any], rng: random.Random) -> list[Pair]:
    answers: dict[str, list[str]] = {}
    for row in rows:
        answers.setdefault(row["prompt"], []).append(row["text"])
    questions, pairs = list(answers), []
    for question, similar in zip(questions, _similar_questions(questions), strict=True):
        borrowed = [answer for other in similar for answer in answers[questions[other]]]
        borrowed = rng.sample(borrowed[: 2 * _ANSWERS_A_QUESTION], _ANSWERS_A_QUESTION)
        flipped = [_with_other_polarity(answer, rng) for answer in (*answers[question], *borrowed[:2])]
        pairs += [(question, text) for text in (*answers[question], *borrowed, *flipped) if text]
    return pairs + [
        (row["prompt"], row["text"])
        for row in consultations
        if _POLAR_QUESTION.search(row["prompt"]) and not _OPEN_QUESTION.search(row["prompt"])
    ]


def labelled_pairs(texts: Path) -> list[tuple[str, str, list[float]]]:
    """Questions, answers and the teacher's probabilities of `CLASSES`, from the training splits alone."""
    torch.manual_seed(0)
    rng, rows = random.Random(0), rows_in("train", texts / "circa.csv")
    model, tokenizer = _fine_tuned(rows, rng)
    checks = [r for r in rows_in("calibration", texts / "circa.csv") if r["label"] in CLASSES]
    found = _probabilities(model, tokenizer, [(r["prompt"], r["text"]) for r in checks])[:, :2].argmax(1)
    right = sum(CLASSES[best] == row["label"] for best, row in zip(found, checks, strict=True))
    log.info("the teacher is right on %.3f of other questions' yes and no", right / len(checks))
    pairs = _new_pairs(rows, rows_in("train", texts / "consultations.csv"), rng)
    labels = _probabilities(model, tokenizer, pairs).tolist()
    return [(*pair, own) for pair, own in zip(pairs, labels, strict=True)]
