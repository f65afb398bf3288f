PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 14))

.PHONY: install demo test test-whole test-cluster lint schema benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml envs/requirements.txt .python-version
	@$(PYTHON) -c '$(NEW_ENOUGH)' || { echo "Farfield needs Python 3.14: make PYTHON=/path/to/python3.14"; exit 1; }
	@$(BIN)/python -c '$(NEW_ENOUGH)' 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

demo: $(INSTALLED)
	$(BIN)/snakemake -c all --quiet reason
	@echo "$(CURDIR)/results/report.html"

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test-whole: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadgroup tests/whole

test-cluster: $(INSTALLED)
	$(BIN)/pytest tests/cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

schema: $(INSTALLED)
	$(BIN)/python -m farfield.app.config > config/schema.json

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/infrasound_speed.py $(if $(EPAPE),--epape "$(EPAPE)")
	$(BIN)/python benchmarks/infrasound_emulator.py speed
	$(BIN)/python benchmarks/ocean_speed.py $(if $(RAMGEO),--ramgeo "$(RAMGEO)")
	$(BIN)/python benchmarks/footprint_emulator.py speed
	$(BIN)/python benchmarks/cast_speed.py
	$(BIN)/python benchmarks/locate_speed.py
	$(BIN)/python benchmarks/footprint_speed.py $(if $(STILT),--stilt "$(STILT)")
