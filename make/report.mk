# Reports, exports and the staff page.

TEST_DEBS += chromium poppler-utils

test: $(VENV)/fhir-server/ready

# A FHIR implementation that is not ours, for the tests to send exports to. Node.js's own package includes npm.
$(VENV)/fhir-server/ready: tests/rigs/fhir_server/package.json | $(DEV)
	$(call debs,$(if $(shell command -v npm),,npm))
	mkdir -p $(@D) && cp $< $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --silent
	touch $@

.PHONY: bench-features pictures fhir-codes

bench: bench-features

bench-features: $(DEV)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/features.py $(DATA)

# The manual's pictures, from synthetic speech.
pictures: $(DEV)
	PYTHONPATH=tests $(BIN)/python -m rigs.manual_pictures docs/pictures
	PYTHONPATH=tests $(BIN)/python -m rigs.sample_report docs/pictures/report.png

fhir-codes: $(DEV)
	$(BIN)/python -c 'import json, voxkiosk.export.fhir.elements as f; print(json.dumps(f.code_system(), indent=1))' \
	    >docs/fhir/CodeSystem.json
