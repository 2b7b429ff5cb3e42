# A unit test is tests/**/test_NAME.c, run under ASan and UBSan; one named test_*threads.c runs under TSan as well.
# The other C files under tests/, the fuzz targets apart, are their support. tests/e2e drives the built programs.

TEST_PACKAGES += libcmocka-dev python3-pytest redis-server util-linux libfaketime groff-base systemd
PYTHON ?= /usr/bin/python3

UNIT_SOURCES := $(call find,tests,test_*.c)
UNIT_TESTS := $(patsubst %.c,$(OUT)/%,$(if $(filter tsan,$(VARIANT)),$(filter %threads.c,$(UNIT_SOURCES)),$(UNIT_SOURCES)))
TEST_SUPPORT := $(OUT)/libtests.a
TEST_SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES) tests/fuzz/% tests/e2e/%,$(call find,tests,*.c))

# The sanitizers of Debian 12 cannot start where the kernel randomises addresses widely.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: test test-packages test-unit test-threads test-e2e run-unit-tests

test: test-packages
	@$(MAKE) --no-print-directory test-unit
	@$(MAKE) --no-print-directory test-threads
	@$(MAKE) --no-print-directory test-e2e

test-packages:
	@scripts/need-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

test-unit:
	@$(MAKE) --no-print-directory -j$(JOBS) -O VARIANT=asan run-unit-tests

test-threads:
	@$(MAKE) --no-print-directory -j$(JOBS) -O VARIANT=tsan run-unit-tests

test-e2e:
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(MAKE) --no-print-directory -j$(JOBS) VARIANT=tsan build/tsan/bloomgate-milter
	$(PYTHON) -B -m pytest -q -rs tests/e2e

run-unit-tests: $(UNIT_TESTS:=.run)

$(OUT)/tests/%.run: $(OUT)/tests/%
	@$(FIXED_ADDRESSES) $(EMULATOR) $< >$<.log 2>&1 || { cat $<.log; echo "FAILED: $<"; exit 1; }
	@echo "$$(grep -F '[  PASSED  ]' $<.log | tail -n 1) $<"

$(UNIT_TESTS): $(OUT)/%: $(OUT)/obj/%.o $(TEST_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -lcmocka

$(TEST_SUPPORT): $(call objects,$(TEST_SUPPORT_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^
