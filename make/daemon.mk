# The daemon: its demo, its fault run, and the files that are made from its code.

TEST_DEBS += alsa-utils espeak-ng libasound2-plugins libspeexdsp1 mosquitto openssl pulseaudio pulseaudio-utils systemd

.PHONY: demo soak bench-live bench-memory bench-processing bench-updates schemas clips

demo: $(RUN)
	$(BIN)/voxkiosk demo

soak: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/soak.py $(SOAK)
	PYTHONPATH=tests $(BIN)/python benchmarks/accidents.py

bench: bench-live bench-memory bench-processing bench-updates soak

bench-live: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/live.py
	PYTHONPATH=tests $(BIN)/python benchmarks/live_endpointing.py
	PYTHONPATH=tests $(BIN)/python benchmarks/live_work.py $(DATA)
	PYTHONPATH=tests $(BIN)/python benchmarks/slow_board.py

bench-memory: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/memory.py

bench-updates: $(DEV)
	$(call debs,mosquitto-clients)
	PYTHONPATH=tests $(BIN)/python benchmarks/updates.py

# Needs g++, pkg-config and libwebrtc-audio-processing-dev.
bench-processing: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/processing_accuracy.py

schemas: $(DEV)
	for topic in status health result command reply; do \
	    $(BIN)/voxkiosk schema $$topic >docs/schemas/$$topic.json || exit; \
	done

clips: $(DEV)
	PYTHONPATH=tests $(BIN)/python -m rigs.voices edge/voxkiosk/daemon/clips
