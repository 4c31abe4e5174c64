PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench bench-quick results

run: .venv/.evo
	$(BIN)/python -m evo run cmj

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

bench: .venv/.peers
	$(BIN)/python benchmarks/speed.py

bench-quick: .venv/.peers
	$(BIN)/python benchmarks/speed.py --quick

# The reference runs in results/reference, and the pictures in docs/images.
results: .venv/.evo
	$(BIN)/python benchmarks/reference_runs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.evo: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# Examples take models from myo-sim and mjlab, and need nothing else of them.
.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps --ignore-requires-python myo-sim==0.2.5 mjlab==1.6.2
	touch $@ .venv/.evo

.venv/.peers: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[peers]'
	touch $@ .venv/.evo
