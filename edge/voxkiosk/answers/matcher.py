"""The word level: one pass of the text model over an answer, against examples that were encoded once."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from voxkiosk.answers.features import EXAMPLE_WORDS, Comparison, Feature, Features, compared_places
from voxkiosk.answers.phrases import Phrase, PhraseIndex, phrase_of
from voxkiosk.answers.relations import Relation, WordTables
from voxkiosk.answers.vocabulary import Vocabulary
from voxkiosk.inference.cache import Arrays
from voxkiosk.inference.modelset import ModelSet
from voxkiosk.inference.runtime import Floats, softmax
from voxkiosk.speech.normalise import PAUSE, words_of

# These features are added to a token's embedding. An example's own words have the first three.
_MARKED = [
    *(Feature.PHRASE, Relation.STEM, Feature.CORE),
    *(Relation.SYNONYM, Relation.NARROWER, Relation.OPPOSITE, Relation.CLASS),
    *(Feature.IN_PROMPT, Feature.ELSEWHERE, Feature.UNKNOWN),
]
MARKS = len(_MARKED) + 1
_PROMPT_WORDS = 40
_PROMPT_BIAS = -1.0  # on attention to the prompt, which is often longer than the answer
_EXAMPLES_A_PASS, _RECENT_CLAUSES = 16, 48
USUAL_WORDS = 48
_CLAUSE_WORDS, _FEWEST_WORDS = 24, 4
_EARLIER_CLAUSE_WEIGHT, _CLARITY = 0.95, 4


class NoLabel(IntEnum):
    """The matcher's classes after the labels, as positions from the end."""

    UNLISTED = -6
    """An answer to the question that no label covers."""
    OFF_TOPIC = -5
    DONT_KNOW = -4
    REPEAT = -3
    STOP = -2
    NOT_ENGLISH = -1


class Mode(NamedTuple):
    strict: bool = False
    """The question has a right answer, so all of an example must be said, and nothing against it."""
    multiple: bool = False


class Sentence(NamedTuple):
    """A text as the text model takes it, with a row for each token."""

    vectors: Floats
    marks: Floats
    places: list[int]
    """The position of each token's word."""


def label_phrases(name: str, examples: Iterable[str], vocabulary: Vocabulary) -> list[Phrase]:
    """The examples and, if it is made of words, the label's name."""
    phrases = [phrase_of(example) for example in examples]
    if len(name) > 1 and not any(c.isdigit() for c in name) and all(map(vocabulary.knows, words_of(name))):
        phrases.append(phrase_of(name))
    return [phrase for phrase in dict.fromkeys(phrases) if phrase] or [("?",)]


def prompt_words(prompt: str) -> list[str]:
    return words_of(prompt)[-_PROMPT_WORDS:]


def example_sentence(example: Phrase, vocabulary: Vocabulary) -> Sentence:
    vectors, places = vocabulary.sentence(example)
    marks = np.zeros((len(vectors), MARKS), np.float32)
    marks[1:-1, :3] = 1, 1, 1 / len(example)
    return Sentence(vectors, marks, places)


def compared_tokens(example: Phrase, sentence: Sentence) -> list[int]:
    """The first token of each word that `Features` compares, or the last token if it was cut off."""
    return [int(np.searchsorted(sentence.places[1:-1], place)) + 1 for place in compared_places(example)]


def answer_sentence(
    words: Sequence[str], compared: Comparison, vocabulary: Vocabulary
) -> tuple[Sentence, Floats]:
    """Also the answer's features by token: `(labels, tokens, features)`."""
    vectors, places = vocabulary.sentence(words)
    features = compared.answer[:, places]
    features[:, [0, -1]] = 0  # the tokens that open and close it
    marks = np.zeros((len(vectors), MARKS), np.float32)
    marks[:, :-1] = features[..., _MARKED].max(axis=0)
    return Sentence(vectors, marks, places), features


def text_inputs(prompt: Floats, texts: Sequence[Sentence]) -> dict[str, Floats]:
    """The sentences, then the prompt's vectors, as one sequence. Each sentence sees itself and the prompt."""
    owners = np.repeat(np.arange(len(texts) + 1), [*(len(text.vectors) for text in texts), len(prompt)])
    mask = np.where(owners[:, None] == owners, np.float32(0), np.float32(-1e4))
    mask[: -len(prompt), -len(prompt) :] = _PROMPT_BIAS
    prompt_marks = np.zeros((len(prompt), MARKS), np.float32)
    prompt_marks[:, -1] = 1
    return {
        "vectors": np.concatenate([*(text.vectors for text in texts), prompt]),
        "marks": np.concatenate([*(text.marks for text in texts), prompt_marks]),
        "mask": mask,
    }


def membership(counts: Sequence[int]) -> Floats:
    """`(labels, examples)`, from each label's number of examples: 1 where the example is the label's."""
    return np.repeat(np.eye(len(counts), dtype=np.float32), counts, axis=1)


def probabilities(scores: Floats, mode: Mode) -> Floats:
    """With `multiple`, each label competes only with the `NoLabel` classes, so several can be likely."""
    result = softmax(scores)
    if mode.multiple:
        margins = scores[: NoLabel.UNLISTED] - np.logaddexp.reduce(scores[NoLabel.UNLISTED :])
        result[: NoLabel.UNLISTED] = (1 + np.tanh(margins / 2)) / 2
    return result


def _clauses_backwards(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """An answer of usual length is one piece. A longer one is cut at its pauses, or else with an overlap."""
    if len(words) <= USUAL_WORDS:
        yield words
        return
    stop = len(words)
    while stop > 0:
        earliest = max(stop - _CLAUSE_WORDS, 0)
        if pauses := [place for place in range(earliest, stop - _FEWEST_WORDS) if words[place] == PAUSE]:
            yield words[pauses[-1] + 1 : stop]
            stop = pauses[-1]
        else:
            yield words[earliest:stop]
            stop = earliest + _CLAUSE_WORDS // 2 if earliest else 0


class Matcher:
    """For one question. Its probabilities are for the labels in their order, and then for each `NoLabel`."""

    def __init__(
        self,
        models: ModelSet,
        tables: WordTables,
        prompt: str,
        examples: Sequence[Sequence[Phrase]],
        pack: PhraseIndex,
        mode: Mode,
    ) -> None:
        self._text, self._head = models.graph("text"), models.graph("matcher")
        self._vocabulary, self._mode, self._prompt = tables.vocabulary, mode, prompt_words(prompt)
        self._features = Features(self._prompt, examples, pack, tables)
        self._counts = [len(phrases) for phrases in examples]
        self._recent: dict[int, Floats] = {}
        phrases = [phrase for own in examples for phrase in own]
        self._means, self._keys, self._key_rows = models.cache.arrays(
            ("examples", models.version("text"), self._prompt, phrases), lambda: self._encoded(phrases)
        )

    def _encoded(self, phrases: Sequence[Phrase]) -> Arrays:
        """Each example's mean state, the keys of all their words, and those words' places in the matcher."""
        means, keys = [], []
        for start in range(0, len(phrases), _EXAMPLES_A_PASS):
            batch = phrases[start : start + _EXAMPLES_A_PASS]
            texts = [example_sentence(phrase, self._vocabulary) for phrase in batch]
            outputs, offset = self._encode(texts), 0
            for phrase, text in zip(batch, texts, strict=True):
                means.append(outputs["states"][offset : offset + len(text.vectors)].mean(axis=0))
                keys.append(outputs["keys"][offset:][compared_tokens(phrase, text)])
                offset += len(text.vectors)
        rows = np.flatnonzero(np.arange(EXAMPLE_WORDS) < np.array([[len(own)] for own in keys]))
        return np.stack(means, dtype=np.float16), np.concatenate(keys, dtype=np.float16), rows

    def of_clause(self, words: Sequence[str]) -> Floats:
        """The wordings of a long answer share most clauses, as do its analyses while it grows."""
        key = hash(tuple(words))  # so that nobody's words are kept
        self._recent[key] = found = self._recent.pop(key) if key in self._recent else self._read(words)
        if len(self._recent) > _RECENT_CLAUSES:
            del self._recent[next(iter(self._recent))]
        return found.copy()

    def _read(self, words: Sequence[str]) -> Floats:
        (compared,) = self._features.compare([words])
        text, features = answer_sentence(words, compared, self._vocabulary)
        outputs = self._encode([text])
        keys = np.zeros((len(self._means) * EXAMPLE_WORDS, self._keys.shape[1]), np.float32)
        keys[self._key_rows] = self._keys
        scores = self._head(
            states=outputs["states"][: len(text.vectors)],
            keys=outputs["keys"][: len(text.vectors)],
            features=features,
            example_states=self._means,
            example_keys=keys,
            example_features=compared.examples.reshape(len(keys), -1),
            summary=compared.summary,
            members=membership(self._counts),
            mode=np.array([self._mode], np.float32),
        )
        return probabilities(scores["scores"].ravel(), self._mode)

    def of_answer(self, words: Sequence[str]) -> Floats:
        """Reads a long answer backwards in clauses: each counts only as far as later ones chose nothing."""
        clauses = map(self.of_clause, _clauses_backwards(words))
        result = next(clauses)
        labels, rest = result[: NoLabel.UNLISTED], result[NoLabel.UNLISTED :]
        undecided = float(rest.sum())
        while (self._mode.multiple or undecided > 0.02) and (clause := next(clauses, None)) is not None:
            own = clause[: NoLabel.UNLISTED]
            own *= own.max() ** _CLARITY  # or a little doubt in each clause would add up to a label
            if self._mode.multiple:
                np.maximum(labels, own, out=labels)
                rest *= 1 - own.max()
            else:
                undecided *= _EARLIER_CLAUSE_WEIGHT
                labels += undecided * own
                rest *= 1 - undecided * own.sum() / rest.sum()
                undecided *= 1 - own.sum()
        return result

    def label_likeness(self) -> Floats:
        """The cosine between each two labels' examples."""
        means = self._means.astype(np.float32)
        typical = membership(self._counts) @ (means / np.linalg.norm(means, axis=1, keepdims=True))
        typical /= np.linalg.norm(typical, axis=1, keepdims=True)
        return np.asarray(typical @ typical.T)

    def _encode(self, texts: Sequence[Sentence]) -> dict[str, Floats]:
        return self._text(**text_inputs(self._vocabulary.sentence(self._prompt)[0], texts))
