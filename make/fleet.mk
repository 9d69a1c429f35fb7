# The fleet: its load run. FLEET takes options, such as FLEET="--devices 500".

TEST_DEBS += mosquitto openssl postgresql prometheus prometheus-alertmanager systemd tinyproxy-bin

.PHONY: bench-fleet bench-storage

bench: bench-fleet bench-storage

bench-storage: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/storage.py

bench-fleet: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/fleet.py $(FLEET)
	$(BIN)/pytest -q tests/updates/test_daemon.py -k test_a_bad_update_rolls_back
