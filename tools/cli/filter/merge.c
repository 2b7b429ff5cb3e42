#include "tools/cli/filter/shared.h"

static int merge_others(const struct cli *cli, struct filter *filter, struct error *err)
{
	for (int i = 1; i < cli->argument_count; i++) {
		struct filter other;

		if (filter_load(cli->arguments[i], &other, err) < 0)
			return -1;

		int result = filter_merge(filter, &other, err);

		filter_free(&other);
		if (result < 0)
			return error_wrap(err, "cannot merge %s and %s", cli->arguments[0], cli->arguments[i]);
	}
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct filter filter;
	const char *path;

	if (filter_cli_output(cli, &path, err) < 0 || filter_load(cli->arguments[0], &filter, err) < 0)
		return -1;

	int result = merge_others(cli, &filter, err) < 0 ? -1 : filter_cli_save(cli, &filter, path, err);
	struct filter_summary summary = filter_summarize(&filter);

	/* The count is judged from the fill, so a little over proves nothing. */
	if (result == 0 && summary.expected_rate > 1.5 * filter.rate)
		filter_cli_warn_overfull(&filter, summary.tokens);
	filter_free(&filter);
	return result;
}

const struct command command_filter_merge = {
	.name = "filter merge",
	.arguments = "FILTER...",
	.summary = "write the union of filters",
	.description =
		"The result is byte for byte the filter that training on all their input gives. Train each with the "
		"same --tokens, --fpr and --count, which must be enough for the union.",
	.options = (const struct cli_option[]){ OPTION_OUTPUT, { 0 } },
	.examples = "bloomgate filter merge monday.filter tuesday.filter -o week.filter\n",
	.run = run,
};
