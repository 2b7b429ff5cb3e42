# A benchmark is a target bench-NAME. Its C programs are bench/bench_NAME.c; bench/common has their support.
# They run one at a time, since they are timed. `make bench` leaves out bench-billions, which takes many minutes and
# some 70 GB of disk.

# Any other bench/bench_NAME.py is run as it is, and installs what it needs itself.
OWN_RULES := entries audit store bloom filter load milter billions
SCRIPTED := $(filter-out $(OWN_RULES),$(patsubst bench/bench_%.py,%,$(wildcard bench/bench_*.py)))
BENCHMARKS := $(addprefix bench-,$(filter-out billions,$(OWN_RULES)) $(SCRIPTED))
BENCH_SOURCES := $(wildcard bench/bench_*.c)
BENCH_SUPPORT := $(OUT)/libbench.a
BENCH_PYTHON = PYTHONPATH=tests/e2e/mta $(PYTHON) -B
POSTMAP_DIR := build/postmap
STUDY_PLOT ?= docs/filter-study.svg

.PHONY: bench $(BENCHMARKS) bench-billions bench-study bench-plot

bench:
	@set -e; for name in $(BENCHMARKS); do $(MAKE) --no-print-directory $$name; done

$(BENCH_SOURCES:bench/%.c=$(OUT)/%): $(OUT)/%: $(OUT)/obj/bench/%.o $(BENCH_SUPPORT) $(LIBRARY)
	$(LINK)

$(BENCH_SUPPORT): $(call objects,$(wildcard bench/common/*.c))
	$(ARCHIVE)

$(OUT)/bench_milter_idle: $(call objects,$(OVERRIDES))
$(OUT)/bench_store: $(call objects,$(wildcard bench/store/*.c))
$(OUT)/bench_store: EXTRA_LIBS += -lrocksdb

$(SCRIPTED:%=bench-%): bench-%: all $(addprefix $(OUT)/bench_,addresses exchange milter_client milter_idle pipeline)
	@scripts/need-packages redis-server
	@$(BENCH_PYTHON) bench/bench_$*.py

bench-site bench-web: $(OUT)/made-up-verdicts
bench-backlog: build/slow_disk.so
bench-triggers: build/fail2ban

build/fail2ban:
	@scripts/unpack-packages $@ fail2ban python3-pyinotify

bench-entries: $(OUT)/bench_entries
	@$<

bench-audit: $(OUT)/bench_audit
	@$< $(OUT)/bench-audit.state

bench-store:
	@scripts/need-packages $(BUILD_PACKAGES) librocksdb-dev
	@$(SUBMAKE) $(OUT)/bench_store
	$(OUT)/bench_store $(OUT)/scratch/store

bench-bloom:
	@scripts/need-packages $(BUILD_PACKAGES) libbloom-dev
	@$(SUBMAKE) $(OUT)/bench_bloom
	@$(OUT)/bench_bloom

bench-filter: $(OUT)/bloomgate $(OUT)/bench_records
	@scripts/need-packages grep mawk
	@$(BENCH_PYTHON) bench/bench_filter.py

# Prints the table of docs/filter.md, and draws its plot anew.
bench-study: $(OUT)/bloomgate $(OUT)/bench_records
	@$(BENCH_PYTHON) bench/bench_filter.py study $(STUDY_PLOT)

bench-load: all $(OUT)/bench_addresses
	@scripts/need-packages libcdb1 libdb5.3 libnsl2
	@scripts/unpack-packages $(POSTMAP_DIR) postfix postfix-cdb
	@$(BENCH_PYTHON) bench/bench_load.py $(POSTMAP_DIR)

bench-billions: all $(OUT)/bench_addresses
	@$(BENCH_PYTHON) bench/bench_billions.py

bench-milter: all $(addprefix $(OUT)/bench_,addresses milter_client milter_idle pipeline)
	@scripts/need-packages redis-server
	@$(BENCH_PYTHON) bench/bench_milter.py

# Draws the page's plot anew from its table of speeds, so that each figure is written down once.
bench-plot: $(OUT)/bench_plot
	@awk -F ' *[|] *' '/^## / { speeds = /Speed/ } speeds && $$6 ~ /^[*]*[0-9]/ { gsub(/[*`]/, ""); sub(/,/, "", $$6); print $$2 "\t" $$6 }' \
		docs/benchmarks.md | $< >docs/benchmarks.svg
