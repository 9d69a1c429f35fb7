# `make demo` and `make test` set up everything that they need: Debian packages, then a virtual environment.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RUN := $(VENV)/.run
DEV := $(VENV)/.dev
BUILD_INPUTS := pyproject.toml setup.py $(wildcard native/*.[ch] native/*.py native/*/*.[ch])

RUN_DEBS := gcc libc6-dev libportaudio2 libsndfile1 portaudio19-dev python3-dev python3-venv
TEST_DEBS := espeak-ng flite
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Installs those of the listed Debian packages that are missing, and says which.
define debs
	@missing=$$(for name in $(sort $(1)); do \
	    dpkg-query -W -f '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; done); \
	if [ -n "$$missing" ]; then \
	    echo "Installing Debian packages:" $$missing; \
	    $(SUDO) apt-get update -qq && \
	    $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; \
	fi
endef

.PHONY: help test lint models
help:
	@echo "make demo    run a whole kiosk on this machine, with synthetic speech"
	@echo "make test    run the tests"
	@echo "make test-screen  only those of the screen, in Chromium"
	@echo "make test-boot    install, use and upgrade kiosks in virtual machines"
	@echo "make lint    run ruff and mypy"
	@echo "make bench   time every feature beside its peers"
	@echo "make models  rebuild models/ from the public corpora in DATA"

include $(wildcard make/*.mk)

# The converter and the Praat oracle have wheels for x86-64 only. Elsewhere, tests that need them skip themselves.
ARCHITECTURE ?= $(shell dpkg --print-architecture)
ifeq ($(ARCHITECTURE),amd64)
EXTRAS := mic,demo,fleet,test,convert,oracles
else
EXTRAS := mic,demo,fleet,test
TEST_DEBS := $(filter-out qemu-user %-linux-gnu %-linux-gnueabihf %-cross,$(TEST_DEBS))
endif

$(RUN): $(BUILD_INPUTS)
	$(call debs,$(RUN_DEBS))
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[mic,demo]"
	touch $@

$(DEV): $(RUN) Makefile $(wildcard make/*.mk)
	$(call debs,$(TEST_DEBS))
	$(BIN)/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

# Four processes keep two cores busy, since many tests wait on real-time audio.
# They start many commands, each of which would compile the source again under PYTHONDONTWRITEBYTECODE.
test: $(DEV)
	$(BIN)/python -m compileall -q edge converter
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(TESTS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

DATA ?= ../shared/data
models: $(DEV)
	$(BIN)/voxkiosk-convert build $(DATA) --out models --cache build/cache
