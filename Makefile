PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-lowest lint benchmark

demo: $(VENV)/with-demo
	$(BIN)/partface demo --out demo-output

test: lint
	$(BIN)/pytest -n auto

# With the lowest versions that pyproject.toml allows. Those have wheels for Python 3.11.
test-lowest: $(VENV)-lowest/installed
	$(VENV)-lowest/bin/pytest -n auto

lint: $(VENV)/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/speed.md says how to lay out the folder DATA.
benchmark: $(VENV)/with-benchmark
	$(BIN)/python -m benchmarks "$(or $(DATA),$(error name the folder of data sets, as in make benchmark DATA=FOLDER))"

$(VENV)/with-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

$(VENV)-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet uv
	$(@D)/bin/uv pip install --quiet --python $(@D) --resolution lowest-direct --compile-bytecode --editable '.[test]'
	touch $@
