"""Builds the encoder and the decoder's three graphs from the hub's Whisper."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from sklearn.cluster import KMeans
from torch import Tensor

from voxkiosk import audio, dsp
from voxkiosk.inference.encoder import FRAME_SAMPLES, LAYERS, MAX_FRAMES, RATE, encoder_inputs, output_name
from voxkiosk.inference.runtime import Floats
from voxkiosk.speech.recogniser import NO_TIMESTAMPS, START
from voxkiosk_convert.answers.letter_to_sound import dictionary
from voxkiosk_convert.install import Candidate
from voxkiosk_convert.speech.graphs import DecoderGraph, EncoderGraph, MemoryGraph, ShortlistGraph
from voxkiosk_convert.speech.vocabulary import spoken_vocabulary
from voxkiosk_convert.speech.word_tree import word_tree
from voxkiosk_convert.tflite import int8_rows

WHISPER = "openai/whisper-tiny.en"
_SOURCE: dict[str, Any] = {"source": f"{WHISPER} (OpenAI), converted", "licence": "MIT"}
# Lengths to trace with: primes that differ from every fixed size in the model.
_FRAMES, _NEW, _PAST = 37, 5, 23
_POOLED_KEYS = 32
_SHORTLIST_RANK = 96
_POSITIONS = 160


@cache
def _whisper() -> Any:
    from transformers import WhisperForConditionalGeneration

    return WhisperForConditionalGeneration.from_pretrained(WHISPER).eval().requires_grad_(False).model


def _log_mel(recording: Path, seconds: int = 6, silence: int = 0) -> Floats:
    samples, rate = audio.read(recording)
    samples = dsp.resample(samples[: seconds * rate], rate, RATE)
    return dsp.finish_log_mel(dsp.log_mel(np.pad(samples, (0, silence * RATE))))


def _encoded(log_mel: Floats) -> Tensor:
    inputs = {name: torch.from_numpy(value) for name, value in encoder_inputs(log_mel).items()}
    return EncoderGraph(_whisper().encoder)(**inputs)[output_name(LAYERS)]


def _arrays(tensors: dict[str, Tensor]) -> dict[str, Floats]:
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def encoder(recordings: Sequence[Path]) -> Candidate:
    log_mels = [_log_mel(recording) for recording in recordings]
    return Candidate(
        name="encoder",
        module=EncoderGraph(_whisper().encoder),
        example=encoder_inputs(log_mels[0][: 2 * _FRAMES]),
        free=(_FRAMES, 3 * _FRAMES),
        checks=[encoder_inputs(log_mel) for log_mel in log_mels],
        max_drift=0.07,
        **_SOURCE,
    )


@torch.no_grad()
def decoder(speech: Sequence[tuple[Path, str]]) -> list[Candidate]:
    """The memory, decoder and shortlist models, fitted on a few hundred transcribed recordings."""
    weights = _whisper().decoder
    memory, layers = MemoryGraph(weights), DecoderGraph(weights)
    rows, tokenizer = spoken_vocabulary(Path(hf_hub_download(WHISPER, "tokenizer.json")).read_text("utf-8"))
    embeddings = weights.embed_tokens.weight[rows]
    padding, padding_bias = _pooled_padding(memory, [recording for recording, _ in speech[:4]])

    def inputs(frames: Tensor, text: str, past: int = 1) -> dict[str, Tensor]:
        ids = tokenizer.encode(f"{START}{NO_TIMESTAMPS} {text.capitalize()}.").ids
        masked = torch.ones(len(ids), past + len(ids)).triu(past + 1)
        masked[:, :past] = 1
        given = {
            "tokens": embeddings[ids] + weights.embed_positions.weight[: len(ids)],
            "mask": -1e4 * masked,
        }
        audio_states = memory(frames)
        for n, (bias, pooled) in enumerate(zip(padding_bias, padding, strict=True)):
            bias = torch.nn.functional.pad(bias + np.log(MAX_FRAMES - len(frames)), (len(frames), 0))
            given[f"audio_bias{n}"] = bias[:, None]
            for name, rest in zip(("keys", "values"), pooled, strict=True):
                given[f"audio_{name}{n}"] = torch.cat([audio_states[f"audio_{name}{n}"], rest], 1)
                given[f"past_{name}{n}"] = torch.zeros(len(rest), past, rest.shape[2])
        return given

    encoded = [(_encoded(_log_mel(recording, silence=1)), text) for recording, text in speech]
    states = [layers(**inputs(frames, text))["states"][1:] for frames, text in encoded]
    example = inputs(encoded[0][0][: _FRAMES - _POOLED_KEYS], "yes please", _PAST)
    example["mask"] = torch.zeros_like(example["mask"])
    quantized, steps = int8_rows(embeddings.numpy())
    return [
        Candidate(
            name="memory",
            module=memory,
            example={"frames": encoded[0][0][:_FRAMES].numpy()},
            free=(_FRAMES,),
            checks=[{"frames": frames.numpy()} for frames, _ in encoded[:20]],
            built_on=["encoder"],
            **_SOURCE,
        ),
        Candidate(
            name="decoder",
            module=layers,
            example=_arrays(example),
            free=(_FRAMES, _NEW, _PAST, _PAST + _NEW),
            checks=[_arrays(inputs(frames, text)) for frames, text in encoded[:20]],
            built_on=["memory"],
            tables={
                "embeddings": quantized,
                "steps": steps,
                "positions": weights.embed_positions.weight[:_POSITIONS].half().numpy(),
                "padding": padding.half().numpy(),
                "padding_bias": padding_bias.numpy(),
            },
            extras={"tokenizer.json": tokenizer.to_str().encode()},
            **_SOURCE,
        ),
        Candidate(
            name="shortlist",
            module=ShortlistGraph(embeddings, torch.cat(states), _SHORTLIST_RANK),
            example={"states": torch.cat(states)[:_NEW].numpy()},
            free=(_NEW,),
            checks=[{"states": rows.numpy()} for rows in states[:20]],
            built_on=["decoder"],
            tables=word_tree(dictionary(), tokenizer),
            **_SOURCE,
        ),
    ]


def _pooled_padding(memory: MemoryGraph, recordings: Sequence[Path]) -> tuple[Tensor, Tensor]:
    """Keys and values for the silence that fills Whisper's 30 s, clustered for each attention head.

    Returns `(layers, 2, heads, pooled, size)`, and the log of each cluster's share of the silence.
    """
    window = [_log_mel(recording, seconds=3, silence=30)[: 2 * MAX_FRAMES] for recording in recordings]
    silence = memory(torch.cat([_encoded(log_mel)[4 * RATE // FRAME_SAMPLES :] for log_mel in window]))
    pooled, shares = [], []
    for n in range(len(memory.attentions)):
        for keys, values in zip(silence[f"audio_keys{n}"], silence[f"audio_values{n}"], strict=True):
            clusters = torch.from_numpy(KMeans(_POOLED_KEYS, random_state=0).fit_predict(keys.numpy()))
            members = torch.nn.functional.one_hot(clusters.long(), _POOLED_KEYS).T.float()
            pooled.append(torch.stack([members @ keys, members @ values]) / members.sum(1, keepdim=True))
            shares.append(members.mean(1).log())
    by_layer = (len(memory.attentions), -1)
    return torch.stack(pooled).unflatten(0, by_layer).transpose(1, 2), torch.stack(shares).unflatten(
        0, by_layer
    )
