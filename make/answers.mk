# The tagger: its benchmarks, and the second TFLite runtime that the tests run the shipped models on.

OLD_RUNTIME := $(VENV)/tflite-runtime
export VOXKIOSK_OLD_RUNTIME := $(abspath $(OLD_RUNTIME))

TEST_DEBS += time wordnet-base

.PHONY: bench-tag bench-startup bench-scaling bench-work accuracy-tag

test: $(OLD_RUNTIME)/ready

# tflite-runtime has wheels up to Python 3.11 only. With a later Python its tests are skipped.
$(OLD_RUNTIME)/ready: | $(DEV)
	mkdir -p $(@D)
	if $(BIN)/python -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; then \
	    $(BIN)/pip install --quiet --upgrade --no-deps --target $(@D) tflite-runtime==2.14.0 'numpy<2'; \
	fi
	touch $@

bench: bench-tag bench-startup bench-scaling bench-work

bench-startup: $(DEV)
	$(BIN)/pip install --quiet faster-whisper
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/startup.py $(DATA)

bench-tag: $(DEV)
	$(BIN)/pip install --quiet faster-whisper
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/tag_speed.py $(DATA)

bench-scaling bench-work: bench-%: $(DEV)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/$*.py $(DATA)

accuracy-tag: $(DEV)
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=tests $(BIN)/python benchmarks/tag_accuracy.py $(DATA)
