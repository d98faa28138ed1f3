# The tests on Windows Python, under Wine on Debian. Included by the root Makefile.
WINDOWS := $(CURDIR)/build/windows/python
WINE_PACKAGES := wine wine64 binutils-mingw-w64-x86-64 iproute2
# Debian 12 has Wine 8, which lacks functions that Python 3.12 calls.
WINDOWS_VERSION := 3.11
# pip judges markers for the machine that it runs on, so it would leave these out.
WINDOWS_ONLY := colorama pywin32

# The tests of what differs on Windows: paths, shares, line ends, the console and processes.
WINDOWS_SPECIFIC := tests/test_windows.py tests/cli/test_locale.py tests/cli/test_patches.py \
	tests/workspace/test_real_files.py tests/workspace/test_shares.py tests/workspace/test_spellings.py

.PHONY: test-windows test-windows-specific wine

# Some of the tests: make test-windows TESTS=tests/server
# Wine makes each look at the disk slow, so the seeded fuzzing is shorter here.
test-windows: $(WINDOWS)/libraries.stamp $(WINDOWS)/bcryptprimitives.dll
	FUZZ_ROUNDS=$${FUZZ_ROUNDS:-12} timeout --kill-after 10s 40m .ci/wine $(PYTEST) -rs $(TESTS)

test-windows-specific:
	$(MAKE) test-windows TESTS='$(WINDOWS_SPECIFIC)'

wine:
	dpkg --status $(WINE_PACKAGES) >/dev/null 2>&1 || { apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(WINE_PACKAGES); }

$(WINDOWS)/python.exe:
	micromamba create --yes --quiet --prefix '$(WINDOWS)' --platform win-64 \
		--override-channels --channel conda-forge python=$(WINDOWS_VERSION)

# The product itself is then taken from this checkout.
$(WINDOWS)/libraries.stamp: $(RUN) | $(WINDOWS)/python.exe
	$(PYTHON) -m pip install --quiet --upgrade --no-compile --constraint constraints.txt \
		--target '$(WINDOWS)/Lib/site-packages' --platform win_amd64 \
		--python-version $(WINDOWS_VERSION) --only-binary :all: '.[test]' $(WINDOWS_ONLY)
	rm -r '$(WINDOWS)/Lib/site-packages/huoban_lsp'
	echo 'Z:$(CURDIR)' > '$(WINDOWS)/Lib/site-packages/huoban_lsp.pth'
	touch $@

# Libraries written in Rust ask this one for random numbers, and Wine 8 lacks it.
$(WINDOWS)/bcryptprimitives.dll: | wine $(WINDOWS)/python.exe
	printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > '$(basename $@).def'
	x86_64-w64-mingw32-ld -shared -e 0 -o '$@' '$(basename $@).def'
