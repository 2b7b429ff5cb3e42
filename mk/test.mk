# A unit test is tests/**/test_NAME.c, run under ASan and UBSan; one named test_*threads.c runs under TSan as well.
# The other C files under tests/, the fuzz targets apart, are their support. tests/e2e drives the built programs.

TEST_PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist redis-server util-linux libfaketime groff-base systemd openssl time debhelper
PYTHON ?= /usr/bin/python3

UNIT_SOURCES := $(call find,tests,test_*.c)
UNIT_TESTS := $(patsubst %.c,$(OUT)/%,$(if $(filter tsan,$(VARIANT)),$(filter %threads.c,$(UNIT_SOURCES)),$(UNIT_SOURCES)))
TEST_SUPPORT := $(OUT)/libtests.a
TEST_SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES) tests/fuzz/% tests/e2e/%,$(call find,tests,*.c))

# The sanitizers of Debian 12 cannot start where the kernel randomises addresses widely.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: test test-packages test-unit test-threads test-e2e test-cluster run-unit-tests mtas

test: test-packages
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-threads
	@$(MAKE) --no-print-directory test-e2e

test-packages:
	@scripts/need-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

test-unit:
	@$(SUBMAKE) -O VARIANT=asan run-unit-tests

test-threads:
	@$(SUBMAKE) -O VARIANT=tsan run-unit-tests

test-e2e:
	@$(SUBMAKE) all
	@$(SUBMAKE) VARIANT=tsan build/tsan/bloomgate-milter
	$(PYTHON) -B -m pytest -q -rs -n $$(($(JOBS) + 1)) --dist loadfile tests/e2e

run-unit-tests: $(UNIT_TESTS:=.run)

$(OUT)/tests/%.run: $(OUT)/tests/%
	@$(FIXED_ADDRESSES) $(EMULATOR) $< >$<.log 2>&1 || { cat $<.log; echo "FAILED: $<"; exit 1; }
	@echo "$$(grep -F '[  PASSED  ]' $<.log | tail -n 1) $<"

$(UNIT_TESTS): $(OUT)/%: $(OUT)/obj/%.o $(TEST_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -lcmocka

$(TEST_SUPPORT): $(call objects,$(TEST_SUPPORT_SOURCES))
	$(ARCHIVE)

test-cluster: $(OUT)/bloomgate
	@scripts/need-packages python3-pytest
	@submit=$$(scripts/need-program spark-submit pyspark openjdk=17) && \
		SPARK_SUBMIT=$$submit $(PYTHON) -B -m pytest -q -rs tests/cluster

$(OUT)/bloomgate-milter-static: LIBMILTER = -l:libmilter.a
$(OUT)/bloomgate-milter-static: $(call objects,milter/main.c $(OVERRIDES)) $(LIBRARY)
	$(LINK)

# Real Postfix and Sendmail, for tests/e2e/mta/instances.py. They are unpacked under build/, never installed; only the
# libraries that they need are.
MTA_PACKAGES := postfix postfix-pcre sendmail-bin sendmail-cf

mtas: build/mta/isolate.so build/mta/ready

build/mta/ready:
	@scripts/unpack-packages build/mta $(MTA_PACKAGES)
	@scripts/need-packages m4 $$(LC_ALL=C apt-cache depends $(MTA_PACKAGES) | awk '$$1 == "Depends:" && $$2 ~ /^lib/ { print $$2 }')
	@touch $@

# Likewise Dovecot, for the recipe for Junk folders.
DOVECOT_PACKAGES := dovecot-core dovecot-imapd dovecot-sieve

build/dovecot/ready:
	@scripts/unpack-packages build/dovecot $(DOVECOT_PACKAGES)
	@scripts/need-packages $$(LC_ALL=C apt-cache depends $(DOVECOT_PACKAGES) | awk '$$1 == "Depends:" && $$2 ~ /^lib/ { print $$2 }')
	@touch $@

# Libraries that tests preload.
build/%.so: tests/e2e/%.c
	@mkdir -p $(@D)
	@$(CC) $(SOURCE_FLAGS) $(WARNINGS) -O1 -U_FORTIFY_SOURCE -shared -fPIC -o $@ $<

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
	@$(SUBMAKE) VARIANT=$(word 2,$(subst /, ,$(RIG_PROGRAM))) $(RIG_PROGRAM)
	@RIG_SEED=$(RIG_SEED) RIG_SECONDS=$(SOAK_SECONDS) $(FIXED_ADDRESSES) $(RIG_PROGRAM) >$(RIG_PROGRAM).soak 2>&1 || \
		{ tail -n 80 $(RIG_PROGRAM).soak; exit 1; }
	@sed -n 's/^survived/$*: &/p' $(RIG_PROGRAM).soak
