PYTHON ?= $(shell command -v python3.15 || echo python3)
BIN := .venv/bin
DATA ?= ../shared/data
MODEL ?= starter

.PHONY: setup run test lint benchmark starter bundle

setup: .venv/installed
	@sh packaging/system-libraries.sh

.venv/installed: pyproject.toml
	sh packaging/make-venv.sh $(PYTHON)
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

run: setup
	$(BIN)/seamlight

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One thread each, or two processes' OpenMP threads spend their time waiting for one another.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

benchmark: setup
	$(BIN)/python -m tests.benchmarks.analysis
	$(BIN)/python -m tests.benchmarks.memory
	$(BIN)/python -m tests.benchmarks.accelerator
	$(BIN)/python -m tests.benchmarks.window
	$(BIN)/python -m tests.benchmarks.triage
	$(BIN)/python -m tests.benchmarks.casework
	$(BIN)/python -m tests.benchmarks.scaling
	$(BIN)/python -m tests.benchmarks.laboratory $(DATA)/research/ffpp-faces/train

bundle: setup
	$(BIN)/python -m pip install --editable '.[bundle]'
	$(BIN)/pyinstaller --noconfirm packaging/seamlight.spec

starter: setup
	$(BIN)/python packaging/build_starter.py $(DATA) $(MODEL)
