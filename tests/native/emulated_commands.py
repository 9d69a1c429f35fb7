"""`grade` and `tag`, whole, under emulated aarch64 (LiteRT) and armv7 (tflite-runtime): `make test-arm`.

It takes minutes and needs the system roots that sysroot.sh builds, so `make test` does not collect it.
"""

import functools
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from signal_voices import recorded

from voxkiosk import audio, dsp

ROOT = Path(__file__).parents[2]
CLIPS = ROOT / "edge/voxkiosk/daemon/clips"
TARGETS = {
    "arm64": ("aarch64-linux-gnu", ["qemu-aarch64", "-cpu", "cortex-a72"]),
    "armhf": ("arm-linux-gnueabihf", ["qemu-arm", "-cpu", "cortex-a15"]),
}
MAIN = ["-c", "from voxkiosk.cli import main; main()"]


def results(command, arguments, **environment):
    done = subprocess.run(
        [*command, *MAIN, *arguments, "--json"], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return [json.loads(line) for line in done.stdout.splitlines()]


@functools.cache
def on_host(*arguments):
    return results([sys.executable], arguments)


@pytest.fixture(scope="module", params=TARGETS)
def on_arm(request, tmp_path_factory):
    """Installs the package, with a cross-compiled extension, and runs its command under qemu."""
    (triplet, qemu), site = TARGETS[request.param], tmp_path_factory.mktemp(request.param)
    root = Path(os.environ["VOXKIOSK_ARM_ROOTS"]) / request.param
    shutil.copytree(ROOT / "edge/voxkiosk", site / "voxkiosk", ignore=shutil.ignore_patterns("*.so"))
    shutil.copytree(ROOT / "models", site / "voxkiosk_models")

    build = runpy.run_path(str(ROOT / "native/build_ffi.py"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        build["builder"]().emit_c_code(str(site / "native.c"))
    includes = [f"-I{ROOT}/native", f"-I{root}/usr/include/python3.11", "-idirafter", root / "usr/include"]
    sources = [site / "native.c", *ROOT.glob("native/*.c")]
    compiler = [f"{triplet}-gcc", *build["compiler_flags"](f"{triplet}-gcc"), "-shared", "-fPIC", *includes]
    subprocess.run([*compiler, *sources, "-lm", "-o", site / "voxkiosk/_native.abi3.so"], check=True)

    libraries = ":".join(f"{root}/usr/lib/{triplet}/{name}" for name in ("blas", "lapack"))
    python = [*qemu, "-L", root, "-E", f"LD_LIBRARY_PATH={libraries}", root / "usr/bin/python3.11"]
    paths = {"PYTHONPATH": f"{site}:{root}/site", "XDG_CACHE_HOME": str(site / "cache")}
    return lambda *arguments: results(python, arguments, **paths)


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    """A vowel and speech at 44.1 kHz in a faint hiss, so that the resamplers and the AVQI run too."""
    vowel, speech = (
        dsp.resample(*audio.read(CLIPS / name), 44_100) for name in ("vowel.flac", "reading.flac")
    )
    path = tmp_path_factory.mktemp("take") / "take.wav"
    soundfile.write(path, recorded(44_100, vowel, speech, noise_dbfs=-70), 44_100)
    return str(path)


def numbers(value, path=""):
    if isinstance(value, dict):
        return {key: n for name, item in value.items() for key, n in numbers(item, f"{path}.{name}").items()}
    return {path: value} if isinstance(value, float) else {}


def test_grade_agrees_with_the_host(on_arm, take):
    (found,), (expected,) = on_arm("grade", take), on_host("grade", take)
    assert found["status"] == expected["status"] == "ok"
    assert expected["measures"]["avqi"] is not None
    for part, tolerance in (("measures", {"abs": 0.02, "rel": 0.002}), ("quality", {"abs": 0.02})):
        assert numbers(found[part]) == pytest.approx(numbers(expected[part]), **tolerance)
    gaps = {name: round(abs(score - expected["scores"][name]), 3) for name, score in found["scores"].items()}
    print("\nscores differ by", gaps)
    assert gaps.pop("severity") <= 2.5  # on a scale of 100
    assert max(gaps.values()) <= 0.08


@pytest.mark.parametrize("question", ["duration", "smoking"])
def test_tag_agrees_with_the_host(on_arm, question):
    arguments = "tag", "--pack", "clinic", "--question", question, str(CLIPS / f"{question}.flac")
    (found,), (expected,) = on_arm(*arguments), on_host(*arguments)
    print(f"\n{found['transcript']!r}: confidence {found['confidence']} against {expected['confidence']}")
    assert found["label"] == expected["label"] != "nomatch"
    assert found["confidence"] == pytest.approx(expected["confidence"], abs=0.05)
