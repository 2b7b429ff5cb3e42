# A benchmark is a target bench-NAME, which its own file in mk/ adds to BENCHMARKS. Its C programs are
# tools/bench/bench_NAME.c; the other C files there are their support. They run one at a time, since they are timed.

BENCH_SOURCES := $(wildcard tools/bench/bench_*.c)
BENCH_SUPPORT := $(OUT)/libbench.a

.PHONY: bench

bench:
	@set -e; for name in $(BENCHMARKS); do $(MAKE) --no-print-directory $$name; done

$(BENCH_SOURCES:tools/bench/%.c=$(OUT)/%): $(OUT)/%: $(OUT)/obj/tools/bench/%.o $(BENCH_SUPPORT) $(LIBRARY)
	$(LINK)

$(BENCH_SUPPORT): $(call objects,$(filter-out $(BENCH_SOURCES),$(wildcard tools/bench/*.c)))
	@rm -f $@
	@$(AR) qcs $@ $^
