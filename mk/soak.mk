# `make soak` runs the store's five rigs on fresh seeds, each of their tests for SOAK_SECONDS; `make soak-fault` runs
# one. A failure prints RIG_SEED=N, with which the same target, or the rig itself, starts at that seed.

SOAK_SECONDS ?= 120
RIG_SEED ?= $(shell date +%s)000
RIGS := model power_cut fault damage threads
RIG_PROGRAM = build/$(if $(filter threads,$*),tsan,asan)/tests/store/rigs/test_$*

$(OUT)/tests/store/rigs/test_fault: EXTRA_LIBS += $(foreach name,malloc calloc realloc aligned_alloc strdup,-Wl,--wrap=$(name))

.PHONY: soak $(RIGS:%=soak-%)

soak:
	@set -e; for rig in $(RIGS); do $(MAKE) --no-print-directory soak-$$rig; done

$(RIGS:%=soak-%): soak-%:
	@scripts/need-packages $(BUILD_PACKAGES) libcmocka-dev
	@$(MAKE) --no-print-directory -j$(JOBS) VARIANT=$(word 2,$(subst /, ,$(RIG_PROGRAM))) $(RIG_PROGRAM)
	@RIG_SEED=$(RIG_SEED) RIG_SECONDS=$(SOAK_SECONDS) $(FIXED_ADDRESSES) $(RIG_PROGRAM) >$(RIG_PROGRAM).soak 2>&1 || \
		{ tail -n 80 $(RIG_PROGRAM).soak; exit 1; }
	@sed -n 's/^survived/$*: &/p' $(RIG_PROGRAM).soak
