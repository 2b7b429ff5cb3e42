/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/env.h"

/* Unlike cmocka's own assertions, these show the analyzers that a failure ends the test. */
#define require(condition) \
	do { \
		if (!(condition)) { \
			fail_msg("%s", #condition); \
			abort(); \
		} \
	} while (0)

/* For a call that fills a `struct error` named err. */
#define assert_ok(call) \
	do { \
		if ((call) < 0) { \
			fail_msg("%s: %s", #call, err.text); \
			abort(); \
		} \
	} while (0)

#define assert_fails_with(call, part) \
	do { \
		require((call) < 0); \
		assert_mentions(err.text, part); \
	} while (0)

void assert_mentions(const char *text, const char *part);
void assert_slice(struct slice got, const char *wanted);

/* A cmocka set-up and tear-down: `*state` is the path of an empty folder. */
int scratch_setup(void **state);
int scratch_teardown(void **state);
#define scratch_test(function) cmocka_unit_test_setup_teardown(function, scratch_setup, scratch_teardown)

/* SplitMix64: the next number from a seed. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);
