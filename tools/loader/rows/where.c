#include "tools/loader/rows/where.h"

#include <stdlib.h>

#include "base/words.h"
#include "tools/loader/content/vocabulary.h"

int where_check(const struct feed_options *options, struct error *err)
{
	if (options->where_count > WHERE_MAX)
		return error_set(err, "--where is given more than %d times, the limit", WHERE_MAX);
	for (size_t i = 0; i < options->where_count; i++)
		if (!strchr(options->where[i], '=') || !where_column(options->where[i]).len)
			return error_set(err, "--where: '%s' is no condition; write COLUMN=VALUE", options->where[i]);
	return 0;
}

struct slice where_column(const char *condition)
{
	return unquote(trim_blanks(before_first(slice_of(condition), '=')));
}

bool column_answers_to(struct slice name, size_t number, struct slice wanted)
{
	if (same_name(name, wanted))
		return true;
	if (is_number(wanted))
		return number && strtoull(wanted.data, NULL, 10) == number;
	return !number && name.len > wanted.len && name.data[name.len - wanted.len - 1] == '.' &&
	       same_name(slice_skip(name, name.len - wanted.len), wanted);
}

uint64_t where_about(const struct feed_options *options, struct slice name, size_t number)
{
	uint64_t conditions = 0;

	for (size_t i = 0; i < options->where_count; i++)
		conditions |= (uint64_t)column_answers_to(name, number, where_column(options->where[i])) << i;
	return conditions;
}

/* Data frames and spreadsheets may write 1 as 1.0 or 1E+00. */
static bool is_same_number(struct slice wanted, struct slice value)
{
	char text[32], *end;

	if (!is_number(wanted) || is_number(value) || !consists_of(value, "0123456789.eE+") || wanted.len > 9 ||
	    !slice_copy(value, text, sizeof(text)))
		return false;
	return strtod(text, &end) == (double)strtoul(wanted.data, NULL, 10) && !*end;
}

static bool is_value(struct slice wanted, struct slice value)
{
	wanted = unquote(trim_blanks(wanted));
	if (!wanted.len || slice_is_word(wanted, "null"))
		return cell_is_empty(value);
	if (slice_is_word(wanted, "*"))
		return !cell_is_empty(value) && !cell_is_zero(value);
	return same_name(wanted, value) || is_same_number(wanted, value);
}

static bool meets(const char *condition, struct slice value)
{
	struct slice rest = slice_of(strchr(condition, '=') + 1);

	/* A value may have a comma in it. */
	if (has_char(value, ',') && is_value(rest, value))
		return true;
	for (;;) {
		struct slice wanted = before_first(rest, ',');

		if (is_value(wanted, value))
			return true;
		if (wanted.len == rest.len)
			return false;
		rest = slice_skip(rest, wanted.len + 1);
	}
}

bool where_meets(const struct feed_options *options, uint64_t conditions, struct slice value)
{
	for (size_t i = 0; i < options->where_count; i++)
		if ((conditions >> i & 1) && meets(options->where[i], value))
			return true;
	return false;
}
