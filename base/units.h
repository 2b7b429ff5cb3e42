/* Numbers, sizes and times as people write them. Times are microseconds; moments count from 1970, UTC. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define MILLISECOND UINT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* 1000, 1e6 or 2.5e9. */
int parse_count(const char *text, uint64_t *count_r, struct error *err);
/* Bytes, or a number with K, M, G or T (powers of 1024; KB and KiB alike). */
int parse_size(const char *text, uint64_t *bytes_r, struct error *err);
/* A number with s, m, h, d or w; at most 100 years. */
int parse_duration(const char *text, uint64_t *duration_r, struct error *err);
/* A duration before `now`, or a date and perhaps a time in ISO 8601: local unless it ends in Z or an offset. */
int parse_moment(const char *text, uint64_t now, uint64_t *moment_r, struct error *err);
/* Above 0 and below 1. */
int parse_rate(const char *text, double *rate_r, struct error *err);

/* Returned by value, so `format_size(n).text` can be an argument. */
struct formatted {
	char text[32];
};

struct formatted format_count(uint64_t count); /* 8,335 */
struct formatted format_size(uint64_t bytes); /* 1.5 GiB */
struct formatted format_duration(uint64_t duration); /* 3d 4h */
struct formatted format_moment(uint64_t moment); /* 2026-05-03T12:00:00Z */
