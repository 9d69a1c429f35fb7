import os
import subprocess
import sys
import threading
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from rigs.phone_files import FORMATS, encode

from voxkiosk import audio
from voxkiosk.audio.wav import plain_wav
from voxkiosk.errors import AudioError

TONE = (0.5 * np.sin(2 * np.pi * 220 * np.arange(48_000) / 16_000)).astype(np.float32)
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 96_000).astype(np.float32)


@pytest.fixture
def saved(tmp_path):
    def save(samples, rate=16_000, name="take.wav", **options):
        soundfile.write(tmp_path / name, samples, rate, **options)
        return tmp_path / name

    return save


def refusal(path):
    with pytest.raises(AudioError) as caught:
        audio.read(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "subtype", "tolerance"),
    [
        ("a.wav", "PCM_U8", 0.01),
        ("a.wav", "PCM_24", 1e-6),
        ("a.wav", "DOUBLE", 1e-7),
        ("a.wav", "ULAW", 0.02),
        ("a.wav", "GSM610", 0.6),
        ("a.aiff", "PCM_16", 1e-4),
        ("a.flac", "PCM_16", 1e-4),
        ("a.ogg", "VORBIS", 0.1),
    ],
)
@pytest.mark.parametrize("read", [audio.read, audio.read_clip])
def test_any_sample_format_reads_as_floats(saved, read, name, subtype, tolerance):
    tone = np.tile(TONE, 5)  # of a Vorbis file that fits in one Ogg page, FFmpeg drops the last 16 ms
    samples, rate = read(saved(tone, name=name, subtype=subtype))
    assert (samples.dtype, rate) == (np.float32, 16_000)
    assert np.abs(samples[: len(tone)] - tone).max() < tolerance
    assert np.corrcoef(samples[: len(tone)], tone)[0, 1] > 0.95


@given(st.integers(1, 40_000), st.sampled_from([1, 2]), st.sampled_from([8000, 44_100]), st.booleans())
def test_a_plain_wav_reads_exactly_as_through_ffmpeg(tmp_path_factory, frames, channels, rate, titled):
    path = tmp_path_factory.mktemp("wav") / "take.wav"
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        if titled:
            file.title = "An answer"
        file.write(NOISE[: frames * channels].reshape(frames, channels))
    with path.open("rb") as stream:
        assert plain_wav(stream)
    quick = audio.decode(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(audio.files, "plain_wav", lambda stream: None)
        slow = audio.decode(path)
    assert np.array_equal(quick.samples, slow.samples)
    assert (quick.rate, quick.lossy_codec, quick.created) == (slow.rate, slow.lossy_codec, slow.created)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_big_endian_wav_reads_like_any_other(saved, subtype):
    np.testing.assert_allclose(audio.read(saved(TONE, subtype=subtype, endian="BIG"))[0], TONE, atol=1e-4)


@pytest.mark.parametrize("name", ["TAKE.WAV", "take.mp3", "take", "take.raw", "prise é 1.wav"])
def test_the_content_and_not_the_name_gives_the_format(saved, name):
    path = saved(TONE)
    assert len(audio.read(path.rename(path.with_name(name)))[0]) == len(TONE)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, -1, 1, 0), (1, 0.001)])
def test_a_silent_or_inverted_channel_leaves_the_sound_as_it_is(saved, gains):
    frames = np.outer(TONE, gains)
    assert audio.read(saved(frames, subtype="FLOAT"))[0] == pytest.approx(TONE, abs=1e-6)
    assert audio.mono(frames) == pytest.approx(TONE, abs=1e-6)
    assert audio.mono((frames * 32768).astype(np.int16)) == pytest.approx(TONE, abs=1e-4)


def test_a_dead_channel_with_an_offset_is_left_out():
    assert audio.mono(np.column_stack([np.full(len(TONE), 0.9), TONE / 10])) == pytest.approx(
        TONE / 10, abs=1e-6
    )


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.aiff", "a.mp3"])
@pytest.mark.parametrize("many_channels", [False, True])
def test_a_cut_off_file_gives_what_it_still_holds(saved, name, many_channels):
    channels = (2 if name == "a.mp3" else 4) if many_channels else 1
    path = saved(np.tile(NOISE[:, None], channels), name=name)
    whole, _ = audio.read(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    samples, _ = audio.read(path)
    assert 0.55 * len(whole) < len(samples) < 0.8 * len(whole)
    assert samples[:-2000] == pytest.approx(whole[: len(samples) - 2000], abs=1e-6)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg", "a.flac"])
def test_reading_in_blocks_gives_what_one_read_gives(saved, name):
    path = saved(NOISE * np.resize(TONE, len(NOISE)), 48_000, name)
    assert np.abs(audio.read_clip(path)[0] - soundfile.read(path)[0]).max() < 1e-6
    assert np.abs(audio.read(path)[0] - soundfile.read(path)[0]).max() < 1e-5  # another decoder's rounding


def test_a_streamed_flac_whose_header_gives_no_length_is_read_to_its_end(saved):
    path = saved(TONE, name="a.flac")
    content = path.read_bytes()
    path.write_bytes(content[:22] + bytes(4) + content[26:])
    assert len(audio.read(path)[0]) == len(TONE)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_phones_file_is_read_whole_under_any_name(tmp_path, kind):
    file = audio.decode(encode(tmp_path / "take.wav", TONE, 16_000, kind))
    assert len(file.samples) / file.rate == pytest.approx(3, abs=0.15)
    spectrum = np.abs(np.fft.rfft(file.samples[file.rate : 2 * file.rate]))
    assert spectrum.argmax() == 220
    assert (file.lossy_codec is None) == (kind == "alac.m4a")


def test_a_variable_rate_mp3_with_no_header_is_read_to_its_end(tmp_path):
    loud_then_plain = np.concatenate([NOISE[:16_000], TONE, TONE])
    variable = {"flags": "+qscale", "global_quality": "236"}
    path = tmp_path / "a.mp3"
    encode(path, loud_then_plain, 16_000, "mp3", options={"write_xing": "0"}, codec_options=variable)
    assert soundfile.info(path).duration < 5  # as guessed from the first frame
    assert len(audio.read(path)[0]) / 16_000 == pytest.approx(7, abs=0.15)


@pytest.mark.parametrize("stale_bytes", [0, 2, 32_000, 2**32 - 1])
@pytest.mark.parametrize("stale_riff_size", [False, True])
def test_an_unfinished_wav_is_read_to_its_end(saved, stale_bytes, stale_riff_size):
    content = bytearray((path := saved(TONE)).read_bytes())
    content[40:44] = stale_bytes.to_bytes(4, "little")
    if stale_riff_size:
        content[4:8] = min(stale_bytes + 36, 2**32 - 1).to_bytes(4, "little")
    path.write_bytes(content)
    np.testing.assert_allclose(audio.read(path)[0], TONE, atol=1e-4)


@pytest.mark.parametrize("tag", [b"LIST\x0c\0\0\0INFOICMT\0\0\0\0", b"TAG" + b"x" * 125])
def test_the_tags_after_a_finished_wav_are_not_sound(saved, tag):
    (path := saved(TONE)).write_bytes(path.read_bytes() + tag)
    assert len(audio.read(path)[0]) == len(TONE)


def test_a_file_gives_the_time_that_its_recorder_wrote(tmp_path):
    dated = encode(tmp_path / "a.m4a", TONE, 16_000, "m4a", created="2026-03-01T09:30:00Z")
    assert audio.decode(dated).created == datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
    assert audio.decode(encode(tmp_path / "b.m4a", TONE, 16_000, "m4a")).created is None


def test_a_playlist_is_not_followed(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(saved(TONE).parent)
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile take.wav\n")
    assert "not an audio file" in refusal(tmp_path / "list.wav")


def test_two_recordings_joined_at_different_rates_are_refused_and_not_cut_short(tmp_path):
    parts = [encode(tmp_path / "a.aac", TONE, rate, "aac").read_bytes() for rate in (16_000, 44_100)]
    (tmp_path / "a.aac").write_bytes(b"".join(parts))
    assert "change part of the way" in refusal(tmp_path / "a.aac")


def test_the_daemons_reader_gives_the_same_samples_without_ffmpeg(saved):
    path = saved(np.outer(TONE, [1, -1]), name="a.flac")
    assert np.array_equal(audio.read_clip(path)[0], audio.read(path)[0])
    code = f"import sys, voxkiosk.audio as a; a.read_clip({str(path)!r}); sys.exit('av' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reading_leaves_no_descriptor_open(saved, tmp_path):
    (tmp_path / "text.wav").write_text("Dear clinic,\n" * 50)
    before = len(os.listdir("/proc/self/fd"))
    refusal(tmp_path / "text.wav")
    audio.read(saved(np.outer(TONE, [1, 1, 1])))
    assert len(os.listdir("/proc/self/fd")) == before


def test_a_pipe_reads_like_a_file(saved, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[saved(TONE).read_bytes()])
    writer.start()
    assert audio.read(pipe)[0] == pytest.approx(TONE, abs=1e-4)
    writer.join()


def test_what_is_no_recording_is_refused_by_name_and_cause(saved, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("Dear clinic,\n" * 50)
    assert "No such file" in refusal(tmp_path / "absent.wav")
    assert "directory" in refusal(tmp_path)
    assert "is empty" in refusal(tmp_path / "empty.wav")
    assert "not an audio file" in refusal(tmp_path / "text.wav")
    assert "no samples" in refusal(saved(TONE[:0]))


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity"), (30_000, r"[-1, 1]")])
def test_a_file_with_an_impossible_sample_is_refused(saved, value, cause):
    assert cause in refusal(saved(np.append(TONE, value), subtype="FLOAT"))


@pytest.mark.parametrize("rate", [7_999, 192_001])
def test_a_rate_out_of_range_is_refused(saved, rate):
    assert "8000 to 192000 Hz" in refusal(saved(TONE, rate))


def test_the_length_limit_is_exact(saved):
    longest = np.zeros(audio.MAX_MINUTES * 60 * 8_000, np.int16)
    assert len(audio.read(saved(longest, 8_000))[0]) == len(longest)
    assert "15 minutes" in refusal(saved(np.append(longest, longest[:1]), 8_000))


@given(st.sampled_from(["a.wav", "a.flac", "a.ogg"]), st.integers(0, 200), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, at, damage):
    path = tmp_path_factory.getbasetemp() / name
    soundfile.write(path, TONE[:4000], 16_000)
    content = path.read_bytes()
    path.write_bytes(content[:at] + damage + content[at + len(damage) :])
    try:
        samples, _ = audio.read(path)
    except AudioError as error:
        assert str(path) in str(error)
    else:
        assert samples.ndim == 1 and np.isfinite(samples).all()


def test_the_public_sample_of_odd_wav_files_is_read_or_refused(shared):
    read = 0
    for path in (shared / "data/formats").glob("*.wav"):
        try:
            read += len(audio.read(path)[0]) > 0
        except AudioError as error:
            assert path.name in str(error)
    assert read >= 12


@pytest.mark.parametrize(
    "given_as",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.astype(">f4"),
        lambda x: (x * 32768).astype(np.int16),
        lambda x: (x * 32768).astype(">i2"),
        lambda x: x.repeat(2)[::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1),
        lambda x: x.tolist(),
    ],
)
def test_arrays_become_contiguous_aligned_float32(given_as):
    samples = audio.checked(given_as(TONE), 16_000)
    assert samples.dtype == np.float32 and samples.flags.c_contiguous and samples.flags.aligned
    assert np.abs(samples - TONE).max() < 1e-4


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros((9, 2)), 16_000, "shape"),
        (0.5, 16_000, "shape"),
        (np.zeros(9, np.int32), 16_000, "int32"),
        (np.zeros(9, complex), 16_000, "complex"),
        ([[0.0], [0.0, 0.0]], 16_000, "not an array"),
        ([0.0, np.nan], 16_000, "NaN"),
        ([1e300], 16_000, "must lie in"),
        (TONE, 16_000.5, "sample rate"),
        (TONE, "16000", "sample rate"),
        (TONE, np.nan, "sample rate"),
        (TONE, 10**400, "sample rate"),
    ],
)
def test_wrong_arrays_and_rates_are_refused(samples, rate, cause):
    with pytest.raises(AudioError, match=cause):
        audio.checked(samples, rate)
