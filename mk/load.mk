# The loader's tests and benchmarks. bench-billions takes many minutes and some 70 GB of disk, so `make bench`
# leaves it out.

TEST_PACKAGES += time
BENCHMARKS += bench-load
POSTMAP_DIR := build/postmap

.PHONY: bench-load bench-billions

bench-load: all $(OUT)/bench_addresses
	@scripts/need-packages libcdb1 libdb5.3 libnsl2
	@scripts/unpack-packages $(POSTMAP_DIR) postfix postfix-cdb
	@$(PYTHON) -B tools/bench/bench_load.py $(POSTMAP_DIR)

bench-billions: all $(OUT)/bench_addresses
	@$(PYTHON) -B tools/bench/bench_billions.py
