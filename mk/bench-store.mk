# The store beside Debian's RocksDB, which nothing else needs. tools/bench/bench_store.c says how to set the sizes.

BENCHMARKS += bench-store

$(OUT)/bench_store: $(call objects,$(wildcard tools/bench/store/*.c))
$(OUT)/bench_store: EXTRA_LIBS += -lrocksdb

.PHONY: bench-store

bench-store:
	@scripts/need-packages $(BUILD_PACKAGES) librocksdb-dev
	@$(MAKE) --no-print-directory $(OUT)/bench_store
	$(OUT)/bench_store $(OUT)/scratch/store
