# Every target makes the environment that it needs in .venv.
SYSTEM_PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTHON := $(BIN)/python
CATALOG := huoban_lsp/locales/zh_CN/LC_MESSAGES/huoban_lsp.po
INSTALL := $(PYTHON) -m pip install --quiet --constraint constraints.txt --editable
SOURCES := pyproject.toml constraints.txt $(wildcard $(CATALOG))

RUN := .venv/run.stamp
TEST := .venv/test.stamp
DEV := .venv/dev.stamp

.PHONY: demo test lint lint-workflows bench docs catalog

# The broken example must end with status 1: errors found.
demo: $(RUN)
	$(BIN)/huoban-lsp check examples/newsroom
	$(BIN)/huoban-lsp check examples/broken; test $$? -eq 1

test: $(TEST)
	$(PYTHON) -m pytest -q --numprocesses auto --dist worksteal

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

lint-workflows: build/actionlint/bin/actionlint
	$< -shellcheck $(<D)/shellcheck .github/workflows/*.yml

build/actionlint/bin/actionlint:
	micromamba create --yes --quiet --prefix '$(CURDIR)/build/actionlint' \
		--override-channels --channel conda-forge actionlint=1.7.12 shellcheck

bench: $(RUN)
	$(PYTHON) -m benchmarks

docs: $(RUN)
	$(BIN)/huoban-lsp rule --all --locale en > docs/rules.md
	$(PYTHON) -X utf8 docs/map_files.py > docs/files.md

catalog: $(TEST)
	$(BIN)/pybabel --quiet extract --no-location --project huoban-lsp -o .venv/huoban_lsp.pot huoban_lsp
	$(BIN)/pybabel --quiet update --no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date \
		-D huoban_lsp -i .venv/huoban_lsp.pot -d huoban_lsp/locales

.venv/pyvenv.cfg:
	$(SYSTEM_PYTHON) -m venv .venv

$(RUN): $(SOURCES) .venv/pyvenv.cfg
	$(INSTALL) .
	touch $@

$(TEST): $(SOURCES) .venv/pyvenv.cfg
	$(INSTALL) '.[test]'
	touch $@ $(RUN)

$(DEV): $(SOURCES) .venv/pyvenv.cfg
	$(INSTALL) '.[dev]'
	touch $@ $(TEST) $(RUN)

include vscode-extension/editors.mk
include .ci/windows.mk
