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

# Draws the page's plot anew from its table of speeds, so that each figure is written down once.
.PHONY: bench-plot
bench-plot: $(OUT)/bench_plot
	@awk -F ' *[|] *' '/^## / { speeds = /Speed/ } speeds && $$6 ~ /^[*]*[0-9]/ { gsub(/[*`]/, ""); print $$2 "\t" $$6 }' \
		docs/benchmarks.md | $< >docs/benchmarks.svg
