# rediss:// works where hiredis comes with TLS.
ifeq ($(shell $(PKG_CONFIG) --exists hiredis_ssl && echo yes),yes)
LIBRARIES += hiredis_ssl libssl
SOURCE_FLAGS += -DHAVE_HIREDIS_TLS
endif

BENCHMARKS += bench-fleet

.PHONY: bench-fleet
bench-fleet: build-packages
	@scripts/need-packages redis-server
	@$(MAKE) --no-print-directory all
	@$(PYTHON) -B tools/bench/bench_fleet.py
