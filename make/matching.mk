HOTSPOTTER := .cache/hotspotter

.PHONY: bench

# HotSpotter's packages bring some forty others, so they get an environment of their own.
$(HOTSPOTTER)/.installed: pyproject.toml .venv/pyvenv.cfg
	$(UV) venv --quiet --clear --python $(BIN)/python $(HOTSPOTTER)
	$(UV) pip install --quiet --python $(HOTSPOTTER)/bin/python --group hotspotter
	touch $@

bench: dev $(HOTSPOTTER)/.installed
	$(BIN)/python -m benchmarks.matching $(SETS)
