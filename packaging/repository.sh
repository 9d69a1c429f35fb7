#!/bin/sh
# Keeps an operator's signed apt repository with reprepro. Serve FOLDER/public, and nothing else of FOLDER.
#
#   repository.sh FOLDER add GROUP FILE.deb...    offer packages to a group; the first use makes the key
#   repository.sh FOLDER promote GROUP OTHER      offer to OTHER what GROUP is offered
#   repository.sh FOLDER list                     show what each group is offered
#   repository.sh FOLDER source GROUP URL         print a kiosk's /etc/apt/sources.list.d/voxkiosk.sources
#
# To apt, a group is a suite and an OS release is a component. A kiosk drops the components that are not its own.
set -eu

fail() { echo "repository.sh: $*" >&2; exit 1; }
usage() { sed -n '4,7s/^#  //p' "$0" >&2; exit 2; }

[ $# -ge 2 ] || usage
for tool in reprepro gpg gpg-agent; do
    command -v $tool >/dev/null || fail "first: sudo apt install reprepro gpg gpg-agent"
done
folder=$(realpath -m "$1")
action=$2
shift 2
groups=$folder/conf/distributions
export GNUPGHOME="$folder/key"
trap 'gpgconf --kill gpg-agent' EXIT

repository() { reprepro --silent --basedir "$folder" --outdir +b/public "$@"; }

need_group() { [ -e "$groups/$1.conf" ] || fail "$folder has no group '$1'"; }

make_group() {
    case $1 in
        "" | [!A-Za-z0-9]* | *[!A-Za-z0-9_.-]*) fail "'$1' cannot name a group: use letters, digits, - and _" ;;
    esac
    if [ ! -d "$groups" ]; then
        mkdir -p "$folder"
        install -d -m 700 "$GNUPGHOME"
        # It never expires, since a kiosk could then be reached only by a visit.
        gpg --quiet --batch --passphrase "" --quick-generate-key "voxkiosk software" ed25519 sign never
        mkdir -p "$groups"
        echo "Made the signing key in $GNUPGHOME. Keep it secret, and back it up." >&2
    fi
    [ ! -e "$groups/$1.conf" ] || return 0
    cat >"$groups/$1.conf" <<END
Origin: voxkiosk
Codename: $1
Architectures: amd64 arm64 armhf
Components: bookworm trixie
SignWith: yes
END
    repository export "$1"
}

# reprepro would skip or copy an older version, and the kiosks would ignore it, all without an error.
# need_newer GROUP OS_RELEASE ARCHITECTURE PACKAGE VERSION
need_newer() {
    offered=$(repository -C "$2" -A "$3" --list-format '${version}' list "$1" "$4")
    dpkg --compare-versions "$5" ge "$offered" ||
        fail "$1 has $4 $offered, and kiosks never go down to $5. To go back, see docs/reference/software.md"
}

case "$action $#" in
    add\ [01]) usage ;;
    add\ *)
        group=$1
        shift
        for file in "$@"; do
            [ -n "$(dpkg-deb --field "$file" Built-For-Release)" ] || fail "$file is not from make deb"
        done
        make_group "$group"
        for file in "$@"; do
            # shellcheck disable=SC2046
            set -- $(dpkg-deb --show --showformat '${Built-For-Release} ${Architecture} ${Package} ${Version}' "$file")
            need_newer "$group" "$@"
            repository -C "$1" includedeb "$group" "$file"
        done
        repository list "$group"
        ;;
    "promote 2")
        need_group "$1"
        make_group "$2"
        repository --list-format '${$component} ${$architecture} ${package} ${version}\n' list "$1" |
            while read -r os_release architecture package version; do
                need_newer "$2" "$os_release" "$architecture" "$package" "$version"
            done
        repository copymatched "$2" "$1" '*'
        repository list "$2"
        ;;
    "list 0")
        [ -d "$groups" ] || fail "$folder is not a repository"
        for file in "$groups"/*.conf; do repository list "$(basename "$file" .conf)"; done
        ;;
    "source 2")
        need_group "$1"
        case $2 in
            *[[:space:]]*) fail "the URL has a space" ;;
            http://?* | https://?* | file:/*) ;;
            *) fail "'$2' is not an http://, https:// or file: URL" ;;
        esac
        printf 'Types: deb\nURIs: %s\nSuites: %s\nComponents: bookworm trixie\nSigned-By:\n' "$2" "$1"
        gpg --armor --export | sed 's/^$/./; s/^/ /'
        ;;
    *) usage ;;
esac
