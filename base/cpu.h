/* What the processor offers. */
#pragma once

#include <stdbool.h>

/* Code for wider vectors stands inside `#if HAVE_AVX2`, is marked with its target, and runs only at its level. */
#if defined(__x86_64__)
#define HAVE_AVX2 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define TARGET_AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl")))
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

/* Each includes those before it. */
enum cpu_level { CPU_PORTABLE, CPU_AVX2, CPU_AVX512 };

static inline enum cpu_level cpu_level(void)
{
#if HAVE_AVX2
	/* The processors that have AVX-512 without VBMI2 lower their clock to run it. */
	if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") && cpu_has_avx2())
		return CPU_AVX512;
#endif
	return cpu_has_avx2() ? CPU_AVX2 : CPU_PORTABLE;
}

/* How many cores this process may run on. */
unsigned cpu_count(void);
