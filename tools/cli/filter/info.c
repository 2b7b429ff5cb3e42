#include "tools/cli/filter/shared.h"

static int run(struct cli *cli, struct error *err)
{
	struct filter filter;

	if (filter_load(cli->arguments[0], &filter, err) < 0)
		return -1;

	int result = filter_cli_describe(cli, &filter, cli->arguments[0], err);

	filter_free(&filter);
	return result;
}

const struct command command_filter_info = {
	.name = "filter info",
	.arguments = "FILTER",
	.summary = "check a filter, and show its size, fill and expected rate",
	.description =
		"It reads a trained filter or the state of `filter dedup`. The expected rate is the chance that one "
		"absent token is taken for a present one, as the filter is now.",
	.examples = "bloomgate filter info keywords.filter\n",
	.run = run,
};
