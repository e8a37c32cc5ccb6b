PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test test-wine lint bench accuracy package

# The set-up script prints a reason only where Qt's libraries are missing and it could not install them.
run: $(VENV)/.run
	@ROOFLINE_NO_WINDOW="$$(sh packaging/bootstrap.sh run)" $(BIN)/python main.py $(ARGS)

test: $(VENV)/.dev
	@sh packaging/bootstrap.sh test >/dev/null
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

test-wine: | $(BIN)/pip
	@packaging/wine/python.sh -m pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	@sh packaging/bootstrap.sh test >/dev/null
	@$(BIN)/python -m benchmarks $(ARGS)

accuracy: $(VENV)/.run
	@$(BIN)/python -m accuracy "$(or $(MEASURED),../shared/measured)"

package: $(VENV)/.dev
	@sh packaging/bootstrap.sh package >/dev/null
	$(BIN)/python packaging/build.py

$(BIN)/pip:
	@PYTHON="$(PYTHON)" sh packaging/bootstrap.sh venv

$(VENV)/.run: pyproject.toml packaging/constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c packaging/constraints.txt -e .
	@touch $@

$(VENV)/.dev: pyproject.toml packaging/constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c packaging/constraints.txt -e ".[dev]"
	@touch $@ $(VENV)/.run
