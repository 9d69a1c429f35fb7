import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from voxkiosk.speech.normalise import words_of
from voxkiosk.speech.tokenizers import BytePairs, WordPieces

ODD = [
    "don't",
    "I'm",
    "o'clock",
    "café",
    "naïve",
    "3.5%",
    "$1,200",
    "well,",
    "part-time",
    "OK?!",
    "McCoy",
    "A1",
]


@pytest.fixture(scope="module")
def words(models):
    lines = zlib.decompress(models.file("lexicon", "dictionary.zlib").read_bytes()).splitlines()
    return [line.split()[0].decode() for line in random.Random(0).sample(lines, 3000)]


def with_oracle(models, name, kind):
    path = models.file(name, "tokenizer.json")
    oracle = Tokenizer.from_file(str(path))
    return kind.of(models, name), lambda text: oracle.encode(text, add_special_tokens=False).ids


@pytest.fixture(scope="module")
def word_pieces(models):
    return with_oracle(models, "text", WordPieces)


def test_byte_pairs_are_those_of_the_tokenizers_library(models, words):
    ours, oracle = with_oracle(models, "decoder", BytePairs)
    for word in [*words, *map(str.capitalize, words), *ODD]:
        assert ours.split(word) == oracle(f" {word}"), word
        assert ours.text(ours.split(word)) == f" {word}" or word == "naïve"


def test_word_pieces_are_those_of_the_tokenizers_library(word_pieces, words):
    ours, oracle = word_pieces
    for word in [*words_of(" ".join([*words, *ODD]), pauses=True), "", "a" * 100, "a" * 101]:
        assert ours.split(word) == oracle(word), word


@given(st.text(st.characters(max_codepoint=0x52F), max_size=40))
def test_word_pieces_agree_on_any_european_text(word_pieces, text):
    ours, oracle = word_pieces
    assert [ours.split(word) for word in words_of(text)] == [oracle(word) for word in words_of(text)]
