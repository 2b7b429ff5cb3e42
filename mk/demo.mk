# `make demo` shows a sender refused and another accepted, with no MTA and no root. LIST=FILE loads your own list.

LIST ?= examples/demo-list.txt

.PHONY: demo

demo: build-packages
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@scripts/demo '$(LIST)'
