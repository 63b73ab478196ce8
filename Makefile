VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed

# `mlflow run` looks up `python` on PATH.
export PATH := $(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: run test chaos lint format docs peers install help

run: $(INSTALLED) ## Train BeeAE on the bundled sample (the default target)
	"$(BIN)/mlflow" run . -e beeae --env-manager local

test: $(INSTALLED) ## Run the tests
	OMP_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist worksteal

chaos: $(INSTALLED) ## Test recovery from killed processes and a stopped tracking server
	"$(BIN)/pytest" tests/chaos.py

lint: $(INSTALLED) ## Run ruff, mypy and import-linter
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

format: $(INSTALLED) ## Apply ruff's fixes and formatting
	"$(BIN)/ruff" check --fix-only .
	"$(BIN)/ruff" format .

docs: $(INSTALLED) ## Regenerate api.md, configuration.md and results.md in docs/
	"$(BIN)/python" docs/api.py > docs/api.md
	"$(BIN)/python" docs/configuration.py > docs/configuration.md
	"$(BIN)/python" docs/results.py

peers: .venv-peers/installed ## Benchmark against other libraries; COMPARISONS="NAME..." selects a subset
	.venv-peers/bin/python benchmarks/against_peers.py $(COMPARISONS)

.venv-peers/installed: .venv-peers/made-with-$(VERSION) pyproject.toml constraints.txt benchmarks/peers/requirements.txt
	.venv-peers/bin/pip install --constraint constraints.txt --editable . --requirement benchmarks/peers/requirements.txt
	touch $@

install: $(INSTALLED) ## Create .venv with the pinned dependencies

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

$(INSTALLED): .venv/made-with-$(VERSION) pyproject.toml constraints.txt
	"$(BIN)/pip" install --constraint constraints.txt --editable ".[dev]"
	touch $@

# The marker file names the Python version, so a change of version recreates the environment.
.venv/made-with-$(VERSION) .venv-peers/made-with-$(VERSION): %/made-with-$(VERSION):
	@$(PYTHON) --version 2>&1 | grep -qF "Python $(VERSION)." || { echo "absa-lab needs Python $(VERSION). Try: make PYTHON=/path/to/python$(VERSION)"; exit 1; }
	$(PYTHON) -m venv --clear $*
	touch $@
