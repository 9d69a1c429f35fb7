"""Real automatic gain and noise suppression, on float samples at the rigs' rate."""

import ctypes
from fractions import Fraction

import av
import numpy as np

from rigs.voices import RATE

_SPEEX_FRAME = RATE // 50
_SPEEX_SET_DENOISE, _SPEEX_SET_AGC = 0, 2


def as_int16(samples):
    return np.round(np.clip(samples, -1, 1) * 32767).astype(np.int16)


def speex(samples, *, suppression, gain):
    library = ctypes.CDLL("libspeexdsp.so.1")
    library.speex_preprocess_state_init.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.speex_preprocess_state_init(_SPEEX_FRAME, RATE))
    for request, on in ((_SPEEX_SET_DENOISE, suppression), (_SPEEX_SET_AGC, gain)):
        library.speex_preprocess_ctl(state, request, ctypes.byref(ctypes.c_int(on)))
    frames = as_int16(samples[: len(samples) // _SPEEX_FRAME * _SPEEX_FRAME]).reshape(-1, _SPEEX_FRAME)
    for frame in frames:
        library.speex_preprocess_run(state, ctypes.c_void_p(frame.ctypes.data))
    library.speex_preprocess_state_destroy(state)
    return frames.ravel() / np.float32(32768)


def ffmpeg(samples, name, options=""):
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono", time_base=Fraction(1, RATE)),
        graph.add(name, options),
        graph.add("aformat", "sample_fmts=flt"),
        graph.add("abuffersink"),
    ).configure()
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    graph.push(frame)
    graph.push(None)
    parts = []
    while True:
        try:
            parts.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(parts)
