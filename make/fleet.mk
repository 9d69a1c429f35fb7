# The fleet: its load run. FLEET takes options, such as FLEET="--devices 500".

TEST_DEBS += mosquitto openssl postgresql prometheus prometheus-alertmanager systemd tinyproxy-bin

.PHONY: bench-fleet bench-storage test-rabbitmq

bench: bench-fleet bench-storage

bench-storage: $(DEV) $(VENV)/fhir-server/ready
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=$(CURDIR)/tests $(BIN)/python benchmarks/storage.py

bench-fleet: $(DEV)
	PYTHONPATH=tests $(BIN)/python benchmarks/fleet.py $(FLEET)
	$(BIN)/pytest -q tests/updates/test_daemon.py -k test_a_bad_update_rolls_back

# The kiosk's and the collector's tests against a second broker. Debian 12's RabbitMQ has no MQTT 5,
# so this needs micromamba, or RABBITMQ set to a conda environment that has rabbitmq-server.
RABBITMQ ?= $(CURDIR)/build/rabbitmq
RABBITMQ_TESTS := tests/mqtt/test_uplink.py tests/daemon/test_doctor_broker.py \
    $(addprefix tests/fleet/test_,collector.py status.py remote.py) tests/fleet/on_rabbitmq.py

$(RABBITMQ):
	micromamba create --yes --quiet --prefix $@ --channel conda-forge 'rabbitmq-server>=4'

test-rabbitmq: $(DEV) | $(RABBITMQ)
	RABBITMQ=$(RABBITMQ) OMP_NUM_THREADS=1 $(BIN)/pytest -p rigs.rabbitmq $(RABBITMQ_TESTS)
