PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: install dev demo test lint

install: .venv/.installed
dev: .venv/.dev

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(PIP) --compile-bytecode -e '.[identify,services]'
	touch $@

.venv/.dev: .venv/.installed
	$(PIP) -e '.[dev]'
	touch $@

demo: install
	$(BIN)/pardus demo demo
	$(BIN)/pardus evaluate demo/result --labels demo/labels.csv

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

include $(wildcard make/*.mk)
