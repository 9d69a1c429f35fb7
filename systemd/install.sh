#!/bin/sh
# Takes Raspberry Pi OS or Debian, 12 or later, to a running voxkiosk service. Run it again to upgrade.
# It builds the Debian packages, and has apt install them.
#
#   sudo systemd/install.sh                 from a checkout, with a network
#   sudo systemd/install.sh --bundle DIR    write all that an installation needs into DIR, such as a USB stick
#   sudo sh DIR/install.sh                  from that bundle, with no network
#
# --screen, given first, also starts a locked-down browser at boot. Later upgrades keep it.
set -eu
umask 022

here=$(cd "$(dirname "$0")" && pwd)

fail() { echo "install.sh: $*" >&2; exit 1; }

[ "$(id -u)" = 0 ] || fail "run it with sudo"
system="$(. /etc/os-release && echo "${VERSION_CODENAME:-}") $(dpkg --print-architecture)"
unset ARCH

screen=""
if [ "${1:-}" = --screen ]; then
    screen=yes
    shift
fi
case "$#:${1:-}" in
    0:)
        for file in "$here/with-screen" /etc/systemd/system/voxkiosk-screen.service \
            /usr/lib/systemd/system/voxkiosk-screen.service; do
            [ ! -e "$file" ] || screen=yes
        done
        ;;
    2:--bundle) ;;
    *:--bundle) fail "--bundle needs one folder" ;;
    *) fail "unknown option $1; the options are --screen and --bundle DIR, in that order" ;;
esac

work=$(mktemp -d /var/tmp/voxkiosk-XXXXXX)
trap 'rm -rf "$work"' EXIT

apt_install() { apt-get install -y --no-install-recommends -o APT::Sandbox::User=root "$@"; }

build() {
    sh "$here/../packaging/build.sh" "$work/built"
    [ -n "$screen" ] || rm "$work"/built/voxkiosk-screen_*.deb
    apt-get update
}

make_bundle() {
    mkdir -p "$1"
    bundle=$(cd "$1" && pwd)
    build
    apt_install dpkg-dev
    # With an empty status file, apt fetches every dependency, whatever this machine already has.
    mkdir -p "$work/debs/partial"
    : >"$work/status"
    apt_install --download-only -o Dir::State::status="$work/status" -o Dir::Cache::archives="$work/debs" \
        "$work"/built/*.deb
    rm -rf "$bundle/wheels" "$bundle/debs" "$bundle/system" "$bundle/with-screen"
    mkdir "$bundle/debs"
    cp "$work"/debs/*.deb "$work"/built/*.deb "$bundle/debs"
    (cd "$bundle/debs" && dpkg-scanpackages . >Packages)
    cp "$here/install.sh" "$bundle"
    [ -z "$screen" ] || : >"$bundle/with-screen"
    echo "$system" >"$bundle/system"
    echo "Done. On a $system machine, run: sudo sh $bundle/install.sh"
}

# apt sees the bundle as its only source, and installs just what this machine lacks.
install_bundle() {
    [ -f "$here/system" ] || fail "this bundle is incomplete; make it again"
    [ "$(cat "$here/system")" = "$system" ] || fail "this bundle is for $(cat "$here/system"), not $system"
    [ -z "$screen" ] || [ -e "$here/with-screen" ] || fail "a kiosk with a screen needs a bundle made with --screen"
    mkdir -p "$work/lists/partial"
    ln -s "$here/debs" "$work/debs"
    echo "deb [trusted=yes] file:$work/debs ./" >"$work/bundle.list"
    set -- -o Dir::Etc::SourceList="$work/bundle.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$work/lists" -o APT::Sandbox::User=root
    apt-get "$@" update
    apt_install "$@" --reinstall "$work"/debs/voxkiosk_*.deb ${screen:+"$work"/debs/voxkiosk-screen_*.deb}
}

if [ $# = 2 ]; then
    make_bundle "$2"
    exit
fi
dpkg --configure --pending || true # what a power cut left unfinished; apt then says what is still wrong
if [ -d "$here/debs" ]; then
    install_bundle
else
    build
    apt_install "$work"/built/*.deb
fi
if [ ! -d /run/systemd/system ]; then
    echo "voxkiosk is installed, and starts at the next boot."
    exit
fi
systemctl enable voxkiosk
systemctl --no-block start voxkiosk
/usr/lib/voxkiosk/release wait
echo "voxkiosk is running. Edit /etc/voxkiosk/kiosk.toml, and check it with: sudo voxkiosk doctor"
