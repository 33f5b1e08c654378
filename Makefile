# Every target does its own set-up in $(VENV), so Python 3.11+ and make are all that a new machine needs.
# `test-live` also needs redis-server, and micromamba unless ollama and llama-server are on PATH.
PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PARALLEL := -n auto --dist worksteal

# Without cached bytecode, every run and every child process compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-live test-frameworks test-oldest bench bench-live
# Two installs into one environment would race.
.NOTPARALLEL:

demo: $(VENV)/.cli
	$(BIN)/makeroom demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest $(PARALLEL)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Each worker starts servers of its own, which use one core.
test-live: $(VENV)/.live
	$(BIN)/python -m scripts.setup_live --require-redis
	$(BIN)/python -m pytest -n 2 --dist worksteal -m live

test-frameworks: $(VENV)-frameworks/.group
	$(VENV)-frameworks/bin/python -m pytest $(PARALLEL) -m frameworks tests/frameworks tests/adapters \
		tests/events/test_report.py

test-oldest: $(VENV)-oldest/.group
	$(VENV)-oldest/bin/python -m pytest $(PARALLEL) -m 'not live and not frameworks' \
		tests/pipeline/test_wrap*.py tests/adapters tests/frameworks/test_old_sdks.py

# With DATA=DIR, these two also rewrite the figures in docs/benchmarks.md.
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA) --write)

bench-live: $(VENV)/.bench
	$(BIN)/python -m scripts.setup_live --size 135M
	$(BIN)/python -m scripts.setup_live --size 360M
	$(BIN)/python -m benchmarks --live $(if $(DATA),--data $(DATA) --write)

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.cli: pyproject.toml $(VENV)/.created
	$(INSTALL) --editable '.[cli]'
	@touch $@

# pip reads dependency groups from 25.1 on.
$(VENV)/.dev: pyproject.toml $(VENV)/.created
	$(INSTALL) 'pip>=25.1'
	$(INSTALL) --editable '.[all]' --group dev
	@touch $@

$(VENV)/.live: $(VENV)/.dev
	$(INSTALL) --group live
	@touch $@

$(VENV)/.bench: $(VENV)/.live
	$(INSTALL) --group bench
	@touch $@

# A dependency group that limits the SDKs' versions gets an environment of its own. Its tests import little of it,
# so nothing is compiled ahead.
$(VENV)-%/.group: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check 'pip>=25.1'
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile --editable '.[all]' --group $*
	@touch $@
