# The grader's benchmarks. The accuracy run keeps what is slow to make in build/cache.

TEST_DEBS += espeak-ng libopencore-amrnb0

.PHONY: bench-grade accuracy-grade grade-uncertainty cpps-norms compare-graders

bench: bench-grade

bench-grade: $(DEV)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/grade_speed.py $(DATA)

accuracy-grade: $(DEV)
	$(BIN)/pip install --quiet webrtc-noise-gain
	PYTHONPATH=tests $(BIN)/python benchmarks/gate_accuracy.py $(DATA)
	PYTHONPATH=tests $(BIN)/python benchmarks/grade_accuracy.py $(DATA) build/cache

# After every change to the shipped grader.
grade-uncertainty: $(DEV)
	$(BIN)/pip install --quiet webrtc-noise-gain
	PYTHONPATH=tests $(BIN)/python benchmarks/grade_uncertainty.py $(DATA) build/cache

cpps-norms: $(DEV)
	$(BIN)/python benchmarks/cpps_norms.py $(DATA)

compare-graders: $(DEV)
	$(BIN)/voxkiosk-convert compare-graders $(DATA)/voice/manifest.csv --plot docs/pictures/grading-confusion.png \
	    $(foreach corpus,learners librispeech an4,--healthy $(DATA)/speech/$(corpus)/manifest.csv)
