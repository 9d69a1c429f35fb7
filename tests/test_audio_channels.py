import numpy as np
import pytest
import soundfile

from voxkiosk import audio


@pytest.mark.parametrize("layout", ["PRRRRS", "PPRRRR", "RRRRRRSS", "-R--SS", "--R---"])
def test_of_many_channels_one_raw_microphone_is_read(tmp_path, layout):
    """Processed, raw, the speaker's playback, and unused."""
    random = np.random.default_rng(0)
    voice, playback = (np.convolve(random.normal(0, 0.001, 16000), np.hanning(40), "same") for _ in range(2))
    loud = 20 if "P" in layout else 3
    sources = {"P": 20 * np.roll(voice, 800), "S": loud * playback, "-": 1e-4 * voice}
    frames = np.column_stack([sources.get(kind, np.roll(voice, n)) for n, kind in enumerate(layout)])
    frames += random.normal(0, 1e-5, frames.shape)
    soundfile.write(tmp_path / "array.wav", frames, 16000, "FLOAT")
    for samples in audio.read(tmp_path / "array.wav")[0], audio.mono(frames):
        assert samples == pytest.approx(frames[:, layout.index("R")], abs=1e-6)
