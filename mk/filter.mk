# The Bloom filter's and `bloomgate filter`'s benchmarks, and the test on a Spark cluster.

BENCHMARKS += bench-bloom bench-filter
STUDY_PLOT ?= docs/filter-study.svg

.PHONY: bench-bloom bench-filter bench-study test-cluster

bench-bloom:
	@scripts/need-packages $(BUILD_PACKAGES) libbloom-dev
	@$(MAKE) --no-print-directory $(OUT)/bench_bloom
	@$(OUT)/bench_bloom

bench-filter: $(OUT)/bloomgate $(OUT)/bench_records
	@scripts/need-packages grep mawk
	@$(PYTHON) -B tools/bench/bench_filter.py

# Prints the table of docs/filter.md, and draws its plot anew.
bench-study: $(OUT)/bloomgate $(OUT)/bench_records
	@$(PYTHON) -B tools/bench/bench_filter.py study $(STUDY_PLOT)

test-cluster: $(OUT)/bloomgate
	@scripts/need-packages python3-pytest
	@submit=$$(scripts/need-program spark-submit pyspark openjdk=17) && \
		SPARK_SUBMIT=$$submit $(PYTHON) -B -m pytest -q -rs tests/cluster
