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
PYTEST := -m pytest -q --numprocesses auto --dist worksteal
NEWER_PYTHONS := 3.13 3.14 3.15

# Some tests ask npm `yaml` for a second opinion, once `make lint-extension` has installed it.
export HUOBAN_NODE_YAML ?= $(realpath vscode-extension/node_modules/yaml)
# The tests of reftable need a newer Git than Debian's, which `make current-git` installs.
export HUOBAN_GIT ?= $(realpath build/git/bin/git)

.PHONY: current-git demo test test-all test-pythons lint lint-workflows bench docs catalog

# The broken example must end with status 1: errors found.
demo: $(RUN)
	$(BIN)/huoban-lsp check examples/newsroom
	$(BIN)/huoban-lsp check examples/broken; test $$? -eq 1

# Tests start many processes. Under PYTHONDONTWRITEBYTECODE, each would compile the product anew.
test: $(TEST)
	$(PYTHON) -m compileall -q huoban_lsp
	$(PYTHON) $(PYTEST)

# See tests/cases.py.
test-all: export HUOBAN_ALL_CASES = 1
test-all: current-git demo lint lint-workflows lint-extension test test-editors test-windows test-pythons

# These get the built wheel, so this also shows that the wheel is whole.
test-pythons: $(RUN) $(NEWER_PYTHONS:%=build/python%)
	rm -rf build/wheel
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
	set -e; wheel=$$(echo build/wheel/*.whl); for version in $(NEWER_PYTHONS); do \
		bin='$(CURDIR)'/build/python$$version/bin; \
		"$$bin/python" -m pip install --quiet --constraint constraints.txt "$$wheel[test]"; \
		"$$bin/python" -m pip install --quiet --force-reinstall --no-deps "$$wheel"; \
		(cd / && "$$bin/huoban-lsp" check --locale zh-CN '$(CURDIR)/examples/newsroom'); \
		"$$bin/python" $(PYTEST); \
	done

build/python%:
	micromamba create --yes --quiet --prefix '$(CURDIR)/$@' \
		--override-channels --channel conda-forge python=$* pip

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

current-git: build/git/bin/git

build/git/bin/git:
	micromamba create --yes --quiet --prefix '$(CURDIR)/build/git' \
		--override-channels --channel conda-forge git=2.56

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
