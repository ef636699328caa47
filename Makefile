PYTHON ?= python3
BIN := .venv/bin
SUITES := $(notdir $(wildcard tasks_src/*))

.PHONY: demo test lint bundles refresh bench bytecode

demo: .venv/core
	@mkdir -p runs && folder=$$(mktemp -d runs/demo-XXXX) && \
	for agent in careful gambler dumper nagger prober eager; do \
		$(BIN)/taurec run compiled/stays --agent $$agent -o $$folder/$$agent >/dev/null || exit 1; \
	done && \
	echo && $(BIN)/taurec report $$folder/*

test: bytecode
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	for suite in $(SUITES); do \
		$(BIN)/taurec fmt --check tasks_src/$$suite && \
		$(BIN)/taurec check --strict tasks_src/$$suite && \
		$(BIN)/taurec compile --check tasks_src/$$suite -o compiled/$$suite || exit 1; \
	done

bundles: .venv/core
	for suite in $(SUITES); do \
		$(BIN)/taurec compile tasks_src/$$suite -o compiled/$$suite || exit 1; \
	done

# Rewrites what is generated from the code: snapshots, schemas, recordings and docs/rules.md.
refresh: .venv/dev bundles
	TAUREC_REFRESH=1 $(BIN)/pytest -m generated

bench: bytecode
	$(BIN)/python -m benchmarks

# Tests and benchmarks start many processes, which may be set not to write bytecode themselves.
bytecode: .venv/dev
	$(BIN)/python -m compileall -q taurec_dsl

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("taurec needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/core
