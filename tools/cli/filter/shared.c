#include "tools/cli/filter/shared.h"

#include <signal.h>

#include "base/io.h"
#include "base/units.h"

int filter_cli_rate(const struct cli *cli, double *rate, struct error *err)
{
	if (cli_rate(cli, "fpr", rate, err) < 0)
		return -1;
	if (*rate > 0 && *rate < BLOOM_LOWEST_RATE)
		return error_set(err, "--fpr: %g is below %g, the limit; give a higher rate", *rate, BLOOM_LOWEST_RATE);
	return 0;
}

int filter_cli_output(const struct cli *cli, const char **path_r, struct error *err)
{
	*path_r = cli_value(cli, "output");
	if (!*path_r || !**path_r)
		return error_set(err, "%s needs a file to write; give -o FILTER", cli->command->name);
	return io_check_output(*path_r, err);
}

int filter_cli_field(const struct cli *cli, struct apply *apply, struct error *err)
{
	apply->encoding = cli_value(cli, "encoding");
	apply->field_name = cli_value(cli, "field");
	if (apply->field_name && !*apply->field_name)
		return error_set(err, "--field is empty; give the name of an attribute, key or column");
	if (!apply->field_name && cli_value(cli, "format"))
		return error_set(err, "--format says how to find a field; give --field too");
	return field_format_parse(cli_value(cli, "format"), &apply->format, err);
}

int filter_cli_describe(const struct cli *cli, const struct filter *filter, const char *path, struct error *err)
{
	struct filter_summary summary = filter_summarize(filter);
	bool countable = summary.tokens != UINT64_MAX;

	if (cli->json)
		return cli_print_json(json_pack("{so ss sI sI so sf sf sf sI}", "filter", json_text(slice_of(path)),
						"tokens", token_kind_name(filter->tokens), "bytes",
						(json_int_t)summary.bytes, "capacity", (json_int_t)summary.capacity,
						"count",
						countable ? json_integer((json_int_t)summary.tokens) : json_null(),
						"fill", summary.fill, "fpr", filter->rate, "expected_fpr",
						summary.expected_rate, "layers", (json_int_t)filter->stage_count),
				      err);
	cli_print("tokens:         %s", token_kind_name(filter->tokens));
	cli_print("size:           %s in %zu stage%s", format_size(summary.bytes).text, filter->stage_count,
		  filter->stage_count == 1 ? "" : "s");
	cli_print("made for:       %s at a rate of %g", format_count(summary.capacity).text, filter->rate);
	cli_print("holds:          about %s", countable ? format_count(summary.tokens).text : "any number: it is full");
	cli_print("fill:           %.1f%%", 100 * summary.fill);
	cli_print("expected rate:  %.2g", summary.expected_rate);
	return 0;
}

int filter_cli_save(const struct cli *cli, const struct filter *filter, const char *path, struct error *err)
{
	if (filter_save(filter, path, err) < 0)
		return -1;
	return cli->json && strcmp(path, "-") != 0 ? filter_cli_describe(cli, filter, path, err) : 0;
}

void filter_cli_warn_overfull(const struct filter *filter, uint64_t tokens)
{
	const struct filter_stage *stage = &filter->stages[0];

	cli_say("warning: the filter was made for %s tokens and holds %s, so its real false-positive rate is %.2g "
		"where %g was asked for; train with a larger --count",
		format_count(stage->capacity).text, tokens == UINT64_MAX ? "far more" : format_count(tokens).text,
		bloom_expected_rate(stage->bloom.shape, tokens), filter->rate);
}

void filter_cli_warn_malformed(const struct apply *apply)
{
	if (apply->malformed)
		cli_say("warning: records that could not be read count as having no token (%s in all); the first is %s",
			format_count(apply->malformed).text, apply->first_malformed.text);
}

int filter_cli_finish(int result, const struct error *err)
{
	/* The thread that wrote may have had the signal blocked. */
	if (result < 0 && err->code == EPIPE)
		raise(SIGPIPE);
	return result;
}
