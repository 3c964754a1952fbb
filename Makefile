# Every target sets up what it needs in .venv. PYTHON must be 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

PLUGINS := $(patsubst %/pyproject.toml,./%,$(wildcard plugins/*/pyproject.toml java/pyproject.toml))
DEMO_PLUGINS := $(filter-out ./java ./plugins/deep ./plugins/dask,$(PLUGINS))
SETTINGS := constraints.txt pyproject.toml $(PLUGINS:%=%/pyproject.toml)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SOURCE := mtsc_host results_format/mtsc_results benchmarks \
	$(patsubst %/__init__.py,%,$(wildcard $(PLUGINS:%=%/mtsc_*/__init__.py) examples/*/mtsc_*/__init__.py))

.PHONY: demo test lint dist constraints

demo: $(VENV)/demo.installed
	$(BIN)/mtsc demo

test: $(VENV)/all.installed
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCE)

dist: $(VENV)/all.installed
	rm -rf dist
	for package in . $(PLUGINS); do $(BIN)/pip wheel --quiet --no-deps --wheel-dir dist $$package || exit; done

# Pin what is installed, after an upgrade has passed the tests.
constraints: $(VENV)/all.installed
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/demo.installed: $(SETTINGS) | $(BIN)/python
	$(INSTALL) $(addprefix --editable ,. $(DEMO_PLUGINS))
	touch $@

$(VENV)/all.installed: $(SETTINGS) | $(BIN)/python
	$(INSTALL) $(addprefix --editable ,'.[dev]' $(PLUGINS))
	touch $@
