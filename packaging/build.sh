#!/bin/sh
# Builds the Debian packages voxkiosk and voxkiosk-screen, for the OS release that it runs on.
#
#   sh packaging/build.sh [FOLDER]    by default into build/deb, where it replaces earlier builds
#
# ARCH=arm64 on a PC builds for a 64-bit Pi. REVISION ends the version, and is by default the time.
set -eu
umask 022

fail() { echo "build.sh: $*" >&2; exit 1; }

checkout=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$checkout/build/deb}
# Not uname: a 32-bit system on a Pi 4 runs a 64-bit kernel.
builder_architecture=$(dpkg --print-architecture)
architecture=${ARCH:-$builder_architecture}
os_release=$(. /etc/os-release && echo "${VERSION_CODENAME:-}")
case $os_release in
    buster | bullseye | "") fail "voxkiosk needs Debian or Raspberry Pi OS 12 (Bookworm) or later" ;;
esac
# The number keeps a build for a later OS release above one of the same voxkiosk for an earlier release.
os_number=$(. /etc/os-release && echo "${VERSION_ID:-}")
version=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' "$checkout/edge/voxkiosk/__init__.py")
version=$version+deb$os_number.${REVISION:-$(date -u +%Y%m%d%H%M%S)}

build_packages="python3-dev python3-venv gcc libc6-dev"
# Debian's own Python packages, and what is linked from them into the environment.
debian_packages="python3-pyaudio"
debian_modules="pyaudio"
extras="fleet,pdf"
as_target=""
case "$builder_architecture $architecture $os_release" in
    "amd64 amd64 "* | "arm64 arm64 "*) ;;
    "amd64 arm64 "*) build_packages="$build_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross" ;;
    "armhf armhf bookworm")
        # PyPI has no numpy or Pillow for 32-bit ARM, and cffi is compiled.
        build_packages="$build_packages libffi-dev python3-numpy"
        debian_packages="$debian_packages, python3-numpy, python3-pil"
        debian_modules="$debian_modules numpy PIL"
        extras="fleet"
        as_target=linux32 # or pip would see aarch64, and choose the 64-bit runtime
        ;;
    "armhf armhf "*) fail "32-bit $os_release has no TFLite runtime: use a 64-bit system, or 32-bit Bookworm" ;;
    *) fail "an $builder_architecture machine cannot build for $architecture" ;;
esac

missing=$(for name in $build_packages; do
    dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || printf '%s ' "$name"
done)
if [ -n "$missing" ]; then
    echo "Installing Debian packages: $missing"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    # shellcheck disable=SC2086
    $sudo apt-get install -y -qq --no-install-recommends $missing
fi

# Not /tmp, which can be in memory.
work=$(mktemp -d "${TMPDIR:-/var/tmp}/voxkiosk-XXXXXX")
trap 'rm -rf "$work"' EXIT
export TMPDIR="$work"
minor=$(/usr/bin/python3 -c 'import sys; print(sys.version_info.minor)')
environment=$work/voxkiosk/opt/voxkiosk/packaged
site=$environment/lib/python3.$minor/site-packages

pip() { $as_target "$work/builder/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }

# Fetches the target's pyconfig.h with apt state of its own, so that this machine gains no architecture.
prepare_cross_compiler() {
    mkdir -p "$work/apt/lists/partial"
    set -- -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$work/apt" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt" -o APT::Sandbox::User=root
    apt-get "$@" update
    (cd "$work/apt" && apt-get "$@" download "libpython3.$minor-dev" && dpkg -x ./*.deb .)
    export CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
        CFLAGS="-idirafter $work/apt/usr/include"
}

# From a copy, which gets the package's version, so that a kiosk reports the very build that it runs.
build_wheel() (
    mkdir "$work/source"
    tar -C "$checkout" -c --exclude='*.so' --exclude=__pycache__ \
        edge converter models native pyproject.toml setup.py README.md LICENSE NOTICE | tar -C "$work/source" -x
    sed -i "s/^__version__ = .*/__version__ = \"$version\"/" "$work/source/edge/voxkiosk/__init__.py"
    if [ "$architecture" != "$builder_architecture" ]; then
        prepare_cross_compiler
        set -- --config-settings=--build-option=--plat-name=linux_aarch64
    fi
    pip wheel "$@" --no-deps --wheel-dir "$work/wheel" "$work/source"
)

install_wheel() {
    /usr/bin/python3 -m venv --without-pip "$environment"
    set -- --prefer-binary --no-warn-script-location "$(echo "$work"/wheel/*.whl)[$extras]"
    if [ "$architecture" = "$builder_architecture" ]; then
        # With Debian's record of it, pip takes numpy as installed.
        [ "$architecture" != armhf ] || ln -s /usr/lib/python3/dist-packages/numpy-*-info "$site"
        pip --python "$environment/bin/python" install "$@"
    else
        glibc=$(getconf GNU_LIBC_VERSION | cut -d . -f 2)
        # shellcheck disable=SC2046
        pip install --target "$site" --only-binary :all: --platform linux_aarch64 \
            --platform manylinux2014_aarch64 $(seq -f --platform=manylinux_2_%g_aarch64 17 "$glibc") "$@"
        mv "$site/bin/voxkiosk" "$environment/bin"
    fi
    for module in $debian_modules; do ln -s "/usr/lib/python3/dist-packages/$module" "$site"; done
    # The other scripts name the folder that they were built in.
    rm -rf "${site:?}/bin"
    find "$environment/bin" -type f ! -name voxkiosk -delete
    sed -i '/^command = /d' "$environment/pyvenv.cfg"
    sed -i '1s|.*|#!/opt/voxkiosk/packaged/bin/python|' "$environment/bin/voxkiosk"
    echo "$version" >"$environment/version"
}

# add PACKAGE MODE FOLDER FILE...
add() (
    package=$1 mode=$2 folder=$3
    shift 3
    cd "$checkout" && install -D -m "$mode" -t "$work/$package/$folder" "$@"
)

pack() {
    add "$1" 644 "usr/share/doc/$1" LICENSE NOTICE
    add "$1" 755 DEBIAN "packaging/$1/postinst" "packaging/$1/prerm" "packaging/$1/postrm"
    sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@OS_RELEASE@/$os_release/
         s/@PYTHON@/python3 (>= 3.$minor), python3 (<< 3.$((minor + 1))), $debian_packages/
         s/@SIZE@/$(du -sk "$work/$1" | cut -f 1)/" "$checkout/packaging/$1/control" >"$work/$1/DEBIAN/control"
    (cd "$work/$1" && find . -path ./DEBIAN -prune -o -type f -printf '%P\0' | xargs -0 md5sum >DEBIAN/md5sums)
    rm -f "$out/$1"_*+deb"$os_number".*_"$architecture.deb"
    dpkg-deb --root-owner-group -Zzstd -z3 --build "$work/$1" "$out/$1_${version}_$architecture.deb" >/dev/null
    echo "$out/$1_${version}_$architecture.deb"
}

/usr/bin/python3 -m venv "$work/builder"
# Under linux32 a Pi 4 calls itself armv8l. Only from 24.1 on does pip take armv7l wheels for that.
pip install 'pip>=24.1'
build_wheel
install_wheel

add voxkiosk 644 usr/lib/systemd/system systemd/voxkiosk.service systemd/voxkiosk-enrol.service \
    systemd/voxkiosk-upgrade.service systemd/voxkiosk-upgrade.timer deploy/voxkiosk-collector.service
add voxkiosk 644 usr/lib/udev/rules.d systemd/90-voxkiosk-usb.rules
add voxkiosk 755 usr/lib/voxkiosk systemd/release systemd/mount-stick
add voxkiosk 644 usr/share/voxkiosk systemd/kiosk.toml systemd/unattended-upgrades.conf systemd/upgrade.pref
mkdir "$work/voxkiosk/usr/bin"
ln -s /opt/voxkiosk/current/bin/voxkiosk "$work/voxkiosk/usr/bin/voxkiosk"
add voxkiosk-screen 644 usr/lib/systemd/system systemd/voxkiosk-screen.service
add voxkiosk-screen 644 usr/share/voxkiosk systemd/chromium-policies.json
mkdir -p "$out"
pack voxkiosk
pack voxkiosk-screen
