import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from voxkiosk.dsp.word_search import WordTree, best_words
from voxkiosk.speech.lexicon import Lexicon
from voxkiosk.speech.phones import PHONES

WORDS = ["we", "walk", "school", "because", "brother", "morning", "family", "with"]


@pytest.fixture(scope="module")
def tree(models):
    return WordTree(*(models.table("shortlist", name) for name in WordTree._fields))


@pytest.fixture(scope="module")
def parts(models):
    tokenizer = Tokenizer.from_file(str(models.file("decoder", "tokenizer.json")))
    return Lexicon(models), tokenizer, models.table("shortlist", "spellings")


@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_clear_phones_give_their_words(tree, parts, words):
    lexicon, tokenizer, spellings = parts
    path = [frame for phone in lexicon.phrase(words) for frame in (phone, phone, phone, 0)]
    leaves = best_words(np.eye(len(PHONES), dtype=np.float32)[path], tree, beam=40)
    tokens = spellings[leaves[leaves > 0]]
    assert tokenizer.decode(tokens[tokens > 0].tolist()).split() == words


def test_a_tree_that_points_outside_itself_is_refused(tree):
    flat = np.full((5, len(PHONES)), 1 / len(PHONES), np.float32)
    for broken in (tree._replace(children=tree.children + 10**6), tree._replace(costs=tree.costs[:-1])):
        with pytest.raises(ValueError, match=r"refused|differ"):
            best_words(flat, broken, beam=12)
