# A fuzz target is tests/fuzz/fuzz_NAME.c, with its seeds in tests/fuzz/seeds/NAME/. `make fuzz` runs each for
# FUZZ_SECONDS and `make fuzz-NAME` runs one; `make fuzz-replay` only replays the seeds. Findings go to build/fuzz/.

FUZZ_SECONDS ?= 300
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_MAKE = $(SUBMAKE) -O VARIANT=fuzz CC=$(FUZZ_CC)
FUZZ_CC ?= clang

.PHONY: fuzz fuzz-replay fuzz-packages

fuzz-packages:
	@scripts/need-packages $(BUILD_PACKAGES) libcmocka-dev clang libclang-rt-dev

fuzz: fuzz-packages
	@$(FUZZ_MAKE) $(FUZZ_NAMES:%=run-fuzz-%)

fuzz-replay: fuzz-packages
	@$(FUZZ_MAKE) $(FUZZ_NAMES:%=replay-fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzz-packages
	@$(FUZZ_MAKE) run-fuzz-$*

run-fuzz-%: build/fuzz/fuzz_%
	@mkdir -p build/fuzz/corpus/$*
	@$(FIXED_ADDRESSES) $< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=build/fuzz/$*- \
		build/fuzz/corpus/$* tests/fuzz/seeds/$* >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $<.log)"

replay-fuzz-%: build/fuzz/fuzz_%
	@$(FIXED_ADDRESSES) $< tests/fuzz/seeds/$*/* >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "fuzz $*: $$(grep -c '^Executed' $<.log) seeds replayed"

build/fuzz/fuzz_%: build/fuzz/obj/tests/fuzz/fuzz_%.o build/fuzz/libtests.a $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -lcmocka
