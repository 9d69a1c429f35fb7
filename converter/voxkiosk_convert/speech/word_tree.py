"""The tables from which the device drafts a transcript: common words by their sound, and their tokens."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pocketsphinx
from numpy.typing import NDArray
from tokenizers import Tokenizer

_WORDS, _TOKENS_A_WORD = 25_000, 3
_NATS_A_UNIT = math.log(1.0001)  # pocketsphinx's logarithms have this base


def word_tree(dictionary: Mapping[str, bytes], tokenizer: Tokenizer) -> dict[str, NDArray[Any]]:
    """The frequencies are those of pocketsphinx's language model. Of homophones, the commonest is kept."""
    language = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    word_costs = {word: -language.prob([word]) * _NATS_A_UNIT for word in dictionary}
    # A leaf is its word's phones and a zero.
    leaves, costs = dict[bytes, list[int]](), {b"": 0.0}
    for word in sorted(word_costs, key=word_costs.__getitem__)[:_WORDS]:
        leaf = dictionary[word] + b"\0"
        leaves.setdefault(leaf, _spelling(word, tokenizer))
        for length in range(1, len(leaf) + 1):
            costs.setdefault(leaf[:length], word_costs[word])
    nodes = sorted(costs, key=lambda node: (len(node), node))  # so that siblings lie side by side
    numbers = {node: number for number, node in enumerate(nodes)}
    children = np.bincount([numbers[node[:-1]] for node in nodes[1:]], minlength=len(nodes))
    return {
        "phones": np.array([node[-1] if node else 0 for node in nodes], np.uint8),
        "children": np.cumsum([1, *children]).astype(np.int32),
        "costs": np.array([costs[node] for node in nodes], np.float32),
        "spellings": np.array([leaves.get(node, [0] * _TOKENS_A_WORD) for node in nodes], np.uint16),
    }


def _spelling(word: str, tokenizer: Tokenizer) -> list[int]:
    """With a capital if that takes fewer tokens, as it does for names. Zeros fill it up."""
    ways = (word, word.capitalize())[word.partition("'")[0] == "i" :]
    tokens = min((tokenizer.encode(f" {way}", add_special_tokens=False).ids for way in ways), key=len)
    return [*tokens, *[0] * _TOKENS_A_WORD][:_TOKENS_A_WORD]
