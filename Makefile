# ONNX Runtime has no build for a later Python than this file names.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Exported, so that it also pins what `wraner serve` installs for Triton.
# Relative, since pip splits this variable at any space in a path.
export PIP_CONSTRAINT := constraints.txt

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
