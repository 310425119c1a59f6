BIN := .venv/bin
UV := .cache/uv/bin/uv
PIP := $(UV) pip install --quiet --python $(BIN)/python

.PHONY: install dev demo test lint

install: .venv/.installed
dev: .venv/.dev

$(UV):
	python3 -m venv .cache/uv
	.cache/uv/bin/pip install --quiet uv

# uv finds the Python that .python-version names, or downloads it.
.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/.installed: pyproject.toml .venv/pyvenv.cfg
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
