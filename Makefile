# Triton's wheel runs on Python 3.11 and 3.12 only, so one of those is preferred.
PYTHON ?= $(shell for name in python3 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' \
	2>/dev/null && break; name=python3; done; echo $$name)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint

demo: .venv/has-server
	$(BIN)/wraner demo

test: lint
	$(BIN)/pytest

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/has-server: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) -e '.[server]'
	touch $@

.venv/has-dev: .venv/has-server
	$(INSTALL) -e '.[server,qlora,dev]'
	touch $@
