#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/slice.h"

static const struct {
	char letter;
	uint64_t length;
} time_units[] = { { 'w', 7 * DAY }, { 'd', DAY }, { 'h', HOUR }, { 'm', MINUTE }, { 's', SECOND } };

static const char size_letters[] = "kmgt";

/* Returns what follows a leading decimal number, or NULL if there is none. */
static const char *take_number(const char *text, double *value_r)
{
	char *end;

	if (!strspn(text, "0123456789.") || strpbrk(text, "xX"))
		return NULL;
	*value_r = strtod(text, &end);
	return end == text ? NULL : end;
}

int parse_count(const char *text, uint64_t *count_r, struct error *err)
{
	double value;
	const char *rest = take_number(text, &value);

	if (!rest || *rest || value > 0x1p53 || value != floor(value))
		return error_set(err, "'%s' is not a count; give a whole number such as 1000", text);
	*count_r = (uint64_t)value;
	return 0;
}

int parse_size(const char *text, uint64_t *bytes_r, struct error *err)
{
	double value;
	const char *rest = take_number(text, &value);

	if (rest) {
		rest += *rest == ' ';
		const char *letter = *rest ? strchr(size_letters, ascii_lower(*rest)) : NULL;

		if (letter) {
			value = ldexp(value, 10 * (int)(letter - size_letters + 1));
			rest += slice_is_word(slice_of(rest + 1), "ib") ? 2 : 1;
		}
		rest += ascii_lower(*rest) == 'b';
	}
	if (!rest || *rest || value > 0x1p62)
		return error_set(err, "'%s' is not a size; give one such as 64K, 512M or 2G", text);
	*bytes_r = (uint64_t)value;
	return 0;
}

int parse_duration(const char *text, uint64_t *duration_r, struct error *err)
{
	double value;
	const char *rest = take_number(text, &value);

	for (size_t i = 0; rest && i < COUNT_OF(time_units); i++) {
		if (rest[0] != time_units[i].letter || rest[1])
			continue;
		value *= (double)time_units[i].length;
		if (value > 36525.0 * DAY)
			return error_set(err, "'%s' is over 100 years; give a shorter time", text);
		*duration_r = (uint64_t)value;
		return 0;
	}
	return error_set(err, "'%s' is not a length of time; give a number and one of s m h d w, such as 30d", text);
}

/* Returns -1 if the text is not in that format, or names a day that its month lacks. */
static time_t parse_date(const char *text, const char *format)
{
	struct tm parts = { .tm_isdst = -1 };
	const char *rest = strptime(text, format, &parts);

	if (!rest)
		return -1;

	bool zoned = *rest != '\0';
	int day = parts.tm_mday;

	if (zoned && (!(rest = strptime(rest, "%z", &parts)) || *rest))
		return -1;

	long offset = parts.tm_gmtoff;
	time_t seconds = zoned ? timegm(&parts) - offset : mktime(&parts);

	return parts.tm_mday == day ? seconds : -1;
}

int parse_moment(const char *text, uint64_t now, uint64_t *moment_r, struct error *err)
{
	static const char *const formats[] = { "%FT%T", "%F %T", "%FT%R", "%F %R", "%F" };
	uint64_t ago;

	if (parse_duration(text, &ago, err) == 0) {
		*moment_r = ago < now ? now - ago : 0;
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		time_t seconds = parse_date(text, formats[i]);

		if (seconds >= 0) {
			*moment_r = (uint64_t)seconds * SECOND;
			return 0;
		}
	}
	return error_set(err, "'%s' is not a time; give one such as 7d (ago), 2026-05-03 or 2026-05-03T12:00:00Z",
			 text);
}

int parse_rate(const char *text, double *rate_r, struct error *err)
{
	double value;
	const char *rest = take_number(text, &value);

	if (!rest || *rest || value <= 0 || value >= 1)
		return error_set(err, "'%s' is not a rate; give a number above 0 and below 1, such as 0.01 or 1e-6",
				 text);
	*rate_r = value;
	return 0;
}

struct formatted format_count(uint64_t count)
{
	struct formatted out = { "" };
	char digits[24];
	int len = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int from = 0, to = 0; from < len; from++) {
		if (from && (len - from) % 3 == 0)
			out.text[to++] = ',';
		out.text[to++] = digits[from];
	}
	return out;
}

struct formatted format_size(uint64_t bytes)
{
	struct formatted out;
	int power = 0;

	while (power < 4 && bytes >> 10 * (power + 1))
		power++;
	if (power)
		snprintf(out.text, sizeof(out.text), "%.1f %ciB", ldexp((double)bytes, -10 * power), "KMGT"[power - 1]);
	else
		snprintf(out.text, sizeof(out.text), "%" PRIu64 " B", bytes);
	return out;
}

struct formatted format_duration(uint64_t duration)
{
	struct formatted out;

	for (size_t i = 1; i + 1 < COUNT_OF(time_units); i++) {
		uint64_t whole = duration / time_units[i].length;
		uint64_t part = duration % time_units[i].length / time_units[i + 1].length;

		if (!whole)
			continue;
		int len = snprintf(out.text, sizeof(out.text), "%" PRIu64 "%c", whole, time_units[i].letter);
		if (part)
			snprintf(out.text + len, sizeof(out.text) - (size_t)len, " %u%c", (unsigned)part,
				 time_units[i + 1].letter);
		return out;
	}
	snprintf(out.text, sizeof(out.text), "%.*fs", duration % SECOND && duration < 10 * SECOND ? 2 : 0,
		 (double)duration / SECOND);
	return out;
}

struct formatted format_moment(uint64_t moment)
{
	struct formatted out = { "" };
	time_t seconds = (time_t)(moment / SECOND);
	struct tm parts;

	if (gmtime_r(&seconds, &parts))
		strftime(out.text, sizeof(out.text), "%FT%TZ", &parts);
	return out;
}
