PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint check-wheel

demo: .venv/installed
	$(BIN)/fraudlang demo

test: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup --no-loadscope-reorder

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-wheel: .venv/installed-for-tests
	PYTHON=$(abspath $(BIN)/python) bash .ci/check-wheel

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@ .venv/installed
