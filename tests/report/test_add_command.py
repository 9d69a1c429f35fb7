import pytest
import signal_voices
import soundfile
from rigs.phone_files import encode
from rigs.records import run, text_of
from rigs.voices import RATE, hum

from voxkiosk.storage.archive import Selection

CLEAR = signal_voices.recorded(RATE, signal_voices.vowel(2, RATE))
HOARSE = signal_voices.recorded(RATE, signal_voices.vowel(2, RATE, jitter=0.04, shimmer=0.25, breath_db=-3))


def test_files_join_a_persons_history_in_the_order_of_their_dates(store):
    soundfile.write("after.wav", CLEAR, RATE)
    encode("before.m4a", HOARSE, RATE, "alac.m4a", created="2026-03-01T12:00:00Z")
    assert "of 2026-06-01" in run("add", "--person", "ab-1", "--date", "2026-06-01", "after.wav").stdout
    assert "of 2026-03-01" in run("add", "--person", "AB-1", "before.m4a").stdout
    text = text_of(run("report", "--person", "AB-1", "-o", "-").stdout)
    assert text.index("1. 2026-03-01") < text.index("2. 2026-06-01 (this)") < text.index(" better (±")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ah.wav"], "give --date"),
        (["--date", "2999-01-01", "ah.wav"], "in the future"),
        (["--date", "01/02/2026", "ah.wav"], "does not match"),
        (["march.m4a", "june.m4a"], "different days"),
        (["--date", "2026-01-01", "ah.wav", "fan.wav"], "fan.wav was refused"),
    ],
)
def test_nothing_is_added_without_a_sure_date_or_with_a_refused_file(store, arguments, cause):
    soundfile.write("ah.wav", CLEAR, RATE)
    soundfile.write("fan.wav", hum(2), RATE)
    for name, month in (("march.m4a", 3), ("june.m4a", 6)):
        encode(name, CLEAR, RATE, "alac.m4a", created=f"2026-0{month}-01T12:00:00Z")
    done = run("add", "--person", "AB-1", *arguments)
    assert done.exit_code and cause in done.stderr
    assert not list(store.select(Selection()))


def test_a_recording_is_added_to_a_history_once_unless_its_visit_was_erased(store):
    for name, samples in (("ah.wav", CLEAR), ("copy.wav", CLEAR), ("other.wav", HOARSE)):
        soundfile.write(name, samples, RATE)

    def add(day, *files, person="AB-1"):
        return run("add", "--person", person, "--date", f"2026-06-0{day}", *files)

    def visits():
        return {row.record.visit for row in store.select(Selection())}

    add(1, "ah.wav")
    (first,) = visits()
    again = add(1, "copy.wav", person="ab-1")
    assert not again.exit_code and f"added before, as visit {first}" in again.stdout
    for overlapping in (add(2, "ah.wav"), add(1, "other.wav", "ah.wav")):
        assert overlapping.exit_code and f"erase --visit {first}" in overlapping.stderr
    assert visits() == {first}
    add(1, "other.wav")
    run("erase", "--visit", first)
    assert "Added visit" in add(2, "ah.wav").stdout and len(visits()) == 2
