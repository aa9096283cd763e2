DIR ?= .
VENV := .venv
TESTS :=
# The first Python for which every dependency has a wheel. `python3` may be too old or too new.
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14; do \
	$$python scripts/check_python.py 2>/dev/null && echo $$python && break; done)
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Every engine and worker that a test starts would otherwise compile our source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run dev test e2e windows release-check lint docs snapshots constraints clean

# Not every shell expands the ~ in DIR=~/code.
run: $(VENV)/.runtime
	@$(BIN)/ctxdeck "$(patsubst ~/%,$(HOME)/%,$(DIR))"

dev: $(VENV)/.dev

test: dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(TESTS)

# Needs Chromium, and either Node 22 or micromamba.
e2e: dev
	tests/e2e/install.sh
	tests/e2e/offline.sh $(BIN)/pytest tests/e2e

# Under Wine. The script says what it needs.
windows: dev
	tests/windows/run.sh $(BIN)/python $(TESTS)

# Installs the wheel and the last commit into new environments, and uses them.
release-check: dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup tests/release

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

docs: dev
	$(BIN)/python -m scripts.references

snapshots: dev
	$(BIN)/pytest tests/tui --snapshot-update

# Needs uv. The output holds names and versions only.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

clean:
	rm -rf $(VENV) .mypy_cache .ruff_cache .pytest_cache .import_linter_cache .hypothesis

# pip arrives last, so an environment that was left half made is made again.
$(BIN)/pip:
	@$(or $(PYTHON),python3) scripts/check_python.py
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing ctxdeck into $(VENV) ..."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.runtime
