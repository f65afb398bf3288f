PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-whole test-cluster lint schema benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml envs/requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Farfield needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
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
