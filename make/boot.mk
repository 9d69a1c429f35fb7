# Kiosks in QEMU machines with a real systemd. SYSTEMS chooses among them, as in SYSTEMS=trixie-amd64.

BOOT_DEBS := apt-utils cpio debian-archive-keyring debootstrap dosfstools e2fsprogs git gpg gpg-agent kmod mtools \
    qemu-system-arm qemu-system-x86 qemu-utils reprepro socat tesseract-ocr
SYSTEMS ?= trixie-amd64 bookworm-amd64 trixie-arm64

.PHONY: test-boot

# As root, for debootstrap and chroot. Each test goes on from the one before it, so the first failure ends the run.
test-boot: $(DEV)
	$(call debs,$(BOOT_DEBS))
	$(if $(SUDO),sudo --preserve-env) env BOOT_SYSTEMS="$(SYSTEMS)" PATH="$$PATH:/usr/sbin" \
	    $(BIN)/python -B -m pytest -p no:cacheprovider --exitfirst --verbose --durations=0 tests/boot $(TESTS)
