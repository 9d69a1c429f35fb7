# The Debian packages, for the OS release of this machine. `make deb ARCH=arm64` on a PC builds a 64-bit Pi's.

TEST_DEBS += gpg gpg-agent reprepro

.PHONY: deb
deb:
	sh packaging/build.sh
