#!/bin/bash
# sysroot.sh arm64|armhf DIR: Debian 12's Python and the device's dependencies for an ARM processor.
# Packages are unpacked under DIR with apt state of their own, so the host is left as it is.
set -euo pipefail
arch=$1
root=$(realpath -m "$2")
state=$root/apt

debs=(python3 libpython3.11-dev libstdc++6 python3-cffi-backend python3-soundfile)
# The requirement as the project states it, so that this gets the version that a new install gets.
stated() { grep -m1 -oP "\"\K$1[<>=][^\";]*" "$(dirname "$0")/../../pyproject.toml"; }
wheels=("$(stated av)" "$(stated click)" "$(stated pydantic)")
if [ "$arch" = arm64 ]; then
    machine=aarch64
    bare=(numpy "$(stated ai-edge-litert)" backports.strenum flatbuffers)
else
    machine=armv7l
    debs+=(python3-numpy) # PyPI has no wheel for it
    bare=("$(stated tflite-runtime)")
fi

mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"
apt=(apt-get -qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o "Dir::State=$state"
    -o "Dir::State::status=$state/status" -o "Dir::Cache=$state")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "${debs[@]}"
for deb in "$state"/archives/*.deb; do dpkg -x "$deb" "$root"; done
find "$root" -type l -lname '/*' ! -lname "$root/*" | while read -r link; do
    ln -sfn "$root$(readlink "$link")" "$link"
done

pip=("${PIP:-pip}" install --quiet --upgrade --no-compile --no-warn-conflicts --only-binary=:all: --python-version 3.11 --target "$root/site")
for glibc in 2014 _2_27 _2_28 _2_31 _2_34; do pip+=(--platform "manylinux${glibc}_$machine"); done
"${pip[@]}" "${wheels[@]}"
"${pip[@]}" --no-deps "${bare[@]}"

# LiteRT reads /proc/cpuinfo and crashes on an x86 one. qemu serves this Cortex-A72's in its place.
if [ "$arch" = arm64 ]; then
    mkdir -p "$root/proc"
    for core in $(seq 0 $(($(nproc --all) - 1))); do
        printf 'processor\t: %d\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n' "$core"
        printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n'
    done >"$root/proc/cpuinfo"
fi
