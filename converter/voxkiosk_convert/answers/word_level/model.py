"""The word level in PyTorch: from labelled questions to a loss, and then to the device's graphs."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from voxkiosk.answers import matcher
from voxkiosk.answers.features import EXAMPLE_WORDS, Comparison, Features
from voxkiosk.answers.matcher import Mode, NoLabel
from voxkiosk.answers.phrases import PhraseIndex, phrase_of
from voxkiosk.answers.relations import WordTables
from voxkiosk.answers.thesaurus import Thesaurus
from voxkiosk.answers.vocabulary import Vocabulary
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.lexicon import Lexicon
from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.tokenizers import WordPieces, token_tables
from voxkiosk_convert.answers.word_level.graphs import MINILM, MatcherGraph, TextGraph, vocabulary_files
from voxkiosk_convert.answers.word_level.questions import LabelledQuestion
from voxkiosk_convert.answers.word_level.wordnet import WordNet
from voxkiosk_convert.install import Candidate
from voxkiosk_convert.training import fast_math

_SMOOTHING = 0.015
_INPUTS = ("normalised_words", "word_features")
_OF_EACH_ANSWER = ("states", "keys", "features", "example_features", "summary")
_SOURCE = (
    "fine-tuned on Circa, Schema-Guided Dialogue, SemEval-2013 student answers, PriMock57, HWU64, CLINC150, "
    "transcripts of speechocean762 and LibriSpeech, WordNet, and model-written, model-labelled questions"
)


@dataclass(frozen=True)
class Pass:
    """A question as the networks take it: the examples, then the answers, in one sequence."""

    inputs: dict[str, Floats]
    lengths: list[int]
    members: Floats
    key_rows: Tensor
    """`(examples, words)`: the tokens of each example's compared words."""
    features: list[Floats]
    compared: list[Comparison]
    mode: Mode
    classes: Tensor
    """`(answers, sets, classes)`: each answer's `truth`, whose probabilities are in `shares`."""
    shares: Tensor


def answer_losses(scores: Tensor, one: Pass) -> Tensor:
    log_odds = scores.log_softmax(1)
    in_sets = log_odds[:, None].masked_fill(~one.classes, -1e4).logsumexp(2)
    if one.mode.multiple:
        margins = scores[:, : NoLabel.UNLISTED] - scores[:, NoLabel.UNLISTED :].logsumexp(1, keepdim=True)
        named = one.classes[..., : NoLabel.UNLISTED]
        holds = (named & (one.classes.sum(2, keepdim=True) == 1)).any(1)
        is_known = holds | ~named.any(1)
        losses = binary_cross_entropy_with_logits(margins, holds * (1 - _SMOOTHING), reduction="none")
        return (losses * is_known).sum(1) - in_sets[:, 0] * ~holds.any(1)
    return -(in_sets * one.shares).sum(1)


class WordLevel(nn.Module):
    def __init__(self, models: ModelSet, wordnet: WordNet) -> None:
        from transformers import AutoModel

        super().__init__()
        bert, lexicon = AutoModel.from_pretrained(MINILM), Lexicon(models)
        self.text, self.head = TextGraph(bert), MatcherGraph()
        self.tokenizer, self.embeddings = vocabulary_files(bert)
        self.whole_words = {word for word in self.tokenizer.get_vocab() if word.isalpha()}
        self.known_words = self.whole_words | set(filter(lexicon.listed, wordnet.lemmas))
        self.thesaurus = wordnet.thesaurus_tables(self.known_words)
        vocabulary = Vocabulary(WordPieces(*token_tables(self.tokenizer.to_str())), **self.embeddings)
        self.tables = WordTables(vocabulary, lexicon, Thesaurus(**self.thesaurus))

    def prepared(self, question: LabelledQuestion, rng: random.Random | None = None) -> Pass:
        """With `rng`, labels may lose their names and answers their punctuation."""
        vocabulary, prompt = self.tables.vocabulary, matcher.prompt_words(question.prompt)
        named = not question.mode.strict and (rng is None or rng.random() < 0.7)
        examples = [matcher.label_phrases(k * named, v, vocabulary) for k, v in question.examples.items()]
        phrases = [phrase for own in examples for phrase in own]
        texts = [matcher.example_sentence(phrase, vocabulary) for phrase in phrases]
        offsets = np.cumsum([0, *(len(text.vectors) for text in texts)])
        key_rows = [
            torch.tensor(matcher.compared_tokens(phrase, text)) + offset
            for phrase, text, offset in zip(phrases, texts, offsets, strict=False)
        ]
        # "No, milk" without its pause would be another answer.
        answers = [
            list(phrase_of(one.text)) if rng and rng.random() < 0.35 else words_of(one.text, pauses=True)
            for one in question.answers
        ]
        answers = [words or ["um"] for words in answers]
        pack = PhraseIndex([map(phrase_of, question.elsewhere)])
        compared = Features(prompt, examples, pack, self.tables).compare(answers)
        said = [matcher.answer_sentence(*pair, vocabulary) for pair in zip(answers, compared, strict=True)]
        texts += [text for text, _ in said]

        columns = {label: column for column, label in enumerate([*question.examples, *NoLabel])}
        shares = np.zeros((len(answers), max(len(one.truth) for one in question.answers)), np.float32)
        classes = np.zeros((*shares.shape, len(columns)), bool)
        for row, one in enumerate(question.answers):
            for number, (own, share) in enumerate(one.truth.items()):
                classes[row, number, [columns[label] for label in own]], shares[row, number] = True, share
        return Pass(
            matcher.text_inputs(vocabulary.sentence(prompt)[0], texts),
            [len(text.vectors) for text in texts],
            matcher.membership([len(own) for own in examples]),
            pad_sequence(key_rows, True),
            [features for _, features in said],
            compared,
            question.mode,
            torch.from_numpy(classes),
            torch.from_numpy(shares),
        )

    def head_inputs(self, passes: Sequence[Pass], words: int | None = None) -> Iterator[dict[str, Any]]:
        """Runs the text model, and gives each pass as `MatcherGraph.batch` takes it.

        An example has `words` places, by default as few as the pass needs.
        """
        vectors, marks, masks = (
            [torch.from_numpy(one.inputs[name]) for one in passes] for name in ("vectors", "marks", "mask")
        )
        with fast_math():
            states = self.text.states(torch.cat(vectors), torch.cat(marks), masks).float()
        both = torch.cat([states, self.text.keys(states)], 1)
        for one, own in zip(passes, both.split([len(mask) for mask in masks]), strict=True):
            count, places, width = len(one.key_rows), words or one.key_rows.shape[1], states.shape[1]
            lengths = torch.tensor(one.lengths)
            starts, steps = lengths.cumsum(0) - lengths, torch.arange(max(one.lengths[count:]))
            present = steps < lengths[count:, None]
            answers = own[(starts[count:, None] + steps) * present]
            owners = torch.eye(count).repeat_interleave(lengths[:count], 1)
            key_rows = nn.functional.pad(one.key_rows, (0, places - one.key_rows.shape[1]))
            features = [torch.from_numpy(features).transpose(0, 1) for features in one.features]
            example_features = np.stack([compared.examples[:, :places] for compared in one.compared])
            yield {
                "states": answers[..., :width],
                "keys": answers[..., width:],
                "features": pad_sequence(features, True).transpose(1, 2),
                "present": present[..., None].float(),
                "example_states": owners @ own[: owners.shape[1], :width] / lengths[:count, None],
                "example_keys": own[key_rows.ravel(), width:],
                "example_features": torch.from_numpy(example_features).flatten(1, 2),
                "summary": torch.from_numpy(np.stack([compared.summary for compared in one.compared])),
                "members": torch.from_numpy(one.members),
                "mode": torch.tensor([one.mode], dtype=torch.float32),
                "words": places,
            }

    def forward(self, passes: Sequence[Pass]) -> list[Tensor]:
        return [self.head.batch(**inputs) for inputs in self.head_inputs(passes)]

    def loss(self, passes: Sequence[Pass]) -> Tensor:
        losses = [
            answer_losses(scores, one) - _SMOOTHING * scores.log_softmax(1).mean(1)
            for scores, one in zip(self(passes), passes, strict=True)
        ]
        return torch.cat(losses).mean()

    @torch.no_grad()
    def candidates(self, passes: Sequence[Pass], settings: dict[str, Any]) -> list[Candidate]:
        heads = [
            {
                name: (value[0] if name in _OF_EACH_ANSWER else value).numpy()
                for name, value in given.items()
                if name not in ("present", "words")
            }
            for given in self.eval().head_inputs(passes, EXAMPLE_WORDS)
        ]
        tokens, labels, examples = 37, 13, 29  # to trace with
        rows = {"features": (labels, tokens), "states": (tokens,), "keys": (tokens,), "mode": (1,)}
        rows |= dict.fromkeys(["example_keys", "example_features"], (examples * EXAMPLE_WORDS,))
        head = {
            name: np.resize(v, (*rows.get(name, [examples]), v.shape[-1])) for name, v in heads[0].items()
        }
        text = {name: values[:tokens] for name, values in passes[0].inputs.items()}
        shared: dict[str, Any] = {"min_int8_weights": 20_000, "licence": "Apache-2.0", "inputs": _INPUTS}
        return [
            Candidate(
                name="text",
                module=self.text,
                example=text | {"mask": np.zeros((tokens, tokens), np.float32)},
                free=(tokens,),
                checks=[one.inputs for one in passes[:10]],
                source=f"{MINILM}, {_SOURCE}",
                tables=self.embeddings,
                extras={"tokenizer.json": self.tokenizer.to_str().encode()},
                **shared,
            ),
            Candidate(
                name="matcher",
                module=self.head,
                example=head | {"members": np.eye(labels, examples, dtype=np.float32)},
                free=(tokens, labels, labels + len(NoLabel), examples, examples * EXAMPLE_WORDS),
                checks=heads,
                source=_SOURCE,
                built_on=["text"],
                tables=self.thesaurus,
                settings=settings,
                **shared,
            ),
        ]
