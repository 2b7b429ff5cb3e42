# What reading an address costs, and what asking a long audit trail does.

BENCHMARKS += bench-entries bench-audit

.PHONY: bench-entries bench-audit

bench-entries: $(OUT)/bench_entries
	@$<

bench-audit: $(OUT)/bench_audit
	@$< $(OUT)/bench-audit.state
