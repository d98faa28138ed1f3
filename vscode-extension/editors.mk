# The VS Code extension and the tests in real editors. Included by the root Makefile.
EXTENSION := vscode-extension
NODE_MODULES := $(EXTENSION)/node_modules/.package-lock.json
OFFLINE := sh $(CURDIR)/$(EXTENSION)/scripts/offline.sh

# Each may be set to an existing installation: a conda prefix, and two programs.
CODE_SERVER ?= $(CURDIR)/.editors/code-server
NEOVIM ?= $(CURDIR)/.editors/nvim/bin/nvim
CHROMIUM ?= $(shell command -v chromium || command -v chromium-browser || command -v google-chrome)
EDITOR_PATHS = CODE_SERVER='$(CODE_SERVER)' NEOVIM='$(NEOVIM)' CHROMIUM='$(CHROMIUM)'

install-editor = command -v micromamba >/dev/null || { \
	echo "Installing $(2) needs micromamba: see docs/editors.md." >&2; exit 1; }; \
	micromamba create --yes --quiet --prefix '$(1)' --override-channels --channel conda-forge $(2)

.PHONY: vsix lint-extension test-editors try-editors screenshots editors

vsix: $(DEV) $(NODE_MODULES)
	node $(EXTENSION)/scripts/package.mjs $(PYTHON)

lint-extension: $(NODE_MODULES)
	cd $(EXTENSION) && npm run --silent lint

test-editors: editors vsix
	$(EDITOR_PATHS) $(OFFLINE) $(PYTHON) -m pytest -q tests/editors
	cd $(EXTENSION) && $(EDITOR_PATHS) $(OFFLINE) npm run --silent test

# Some test files, with the server in .venv: make try-editors TESTS='views quiet' [ONLY=PATTERN]
try-editors: editors $(DEV) $(NODE_MODULES)
	node $(EXTENSION)/scripts/package.mjs >/dev/null
	cd $(EXTENSION) && npm run --silent compile-tests && \
		SERVER='$(CURDIR)/$(BIN)/huoban-lsp' $(EDITOR_PATHS) $(OFFLINE) \
		node --enable-source-maps --test --test-concurrency=1 --test-reporter=spec \
		$(if $(ONLY),--test-name-pattern='$(ONLY)') $(TESTS:%=out/%.test.js)

screenshots: editors vsix
	cd $(EXTENSION) && $(EDITOR_PATHS) $(OFFLINE) npm run --silent screenshots

editors:
	@test -x '$(CHROMIUM)' || { \
		echo "Chromium is missing: install it, or name it with CHROMIUM=PATH." >&2; exit 1; }
	@test -x '$(CODE_SERVER)/bin/node' || { $(call install-editor,$(CODE_SERVER),code-server=4.114.0); }
	@test -x '$(NEOVIM)' || { $(call install-editor,$(CURDIR)/.editors/nvim,nvim=0.12.2); }

$(NODE_MODULES): $(EXTENSION)/package.json $(EXTENSION)/package-lock.json
	cd $(EXTENSION) && npm ci --loglevel=error
	touch $@
