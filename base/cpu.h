/* What the processor offers. */
#pragma once

#include <stdbool.h>

/* Code for AVX2 stands inside `#if HAVE_AVX2`, is marked TARGET_AVX2, and runs only if cpu_has_avx2(). */
#if defined(__x86_64__)
#define HAVE_AVX2 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define HAVE_AVX2 0
#endif

static inline bool cpu_has_avx2(void)
{
#if HAVE_AVX2
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
	return false;
#endif
}

/* How many cores this process may run on. */
unsigned cpu_count(void);
