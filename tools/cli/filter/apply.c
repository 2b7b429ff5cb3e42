#include <unistd.h>

#include "tools/cli/filter/shared.h"
#include "tools/input/records.h"

static int apply_to_file(struct apply *apply, const char *path, struct error *err)
{
	AUTO(records_free) struct records stream = { 0 };

	if (records_open(&stream, path, false, err) < 0)
		return -1;
	return apply_run(apply, &stream, err);
}

static int apply_to_all(const struct cli *cli, struct apply *apply, struct error *err)
{
	if (cli->argument_count == 1 && apply_to_file(apply, "-", err) < 0)
		return -1;
	for (int i = 1; i < cli->argument_count; i++)
		if (apply_to_file(apply, cli->arguments[i], err) < 0)
			return -1;
	if (!cli_flag(cli, "partial") && apply_check_field(apply, err) < 0)
		return -1;
	filter_cli_warn_malformed(apply);
	return apply->kept || cli_flag(cli, "partial") ? CLI_DONE : CLI_NOTHING_FOUND;
}

static int run(struct cli *cli, struct error *err)
{
	struct filter filter;
	struct apply apply = { .filter = &filter, .invert = cli_flag(cli, "invert"), .output = STDOUT_FILENO };

	if (cli->argument_count == 1 && strcmp(cli->arguments[0], "-") == 0)
		return error_set(err, "the filter and the records cannot both be on standard input; name a file");
	if (filter_cli_field(cli, &apply, err) < 0 || filter_load(cli->arguments[0], &filter, err) < 0)
		return -1;
	apply.tokens = filter.tokens;

	int result = apply_to_all(cli, &apply, err);

	apply_free(&apply);
	filter_free(&filter);
	return filter_cli_finish(result, err);
}

const struct command command_filter_apply = {
	.name = "filter apply",
	.arguments = "FILTER [FILE...]",
	.summary = "print the records that have a token in a filter",
	.description =
		"Each line is a record, and is printed unchanged and in order. None that has a trained token is "
		"missed; each other token has the filter's chance of letting its record through. A file may be "
		"compressed, and with none standard input is read. The exit status is 1 if no record was printed.\n"
		"With --field, a CSV header is passed through, and a record that lacks the field has no token.",
	.options =
		(const struct cli_option[]){
			OPTION_FIELD,
			OPTION_FORMAT,
			OPTION_ENCODING,
			{ "invert", 0, NULL, "print the other records instead; a false positive then drops one" },
			{ "partial", 0, NULL,
			  "the input is part of more: exit with 0 even if no record matches or has the field" },
			{ 0 },
		},
	.examples = "bloomgate filter apply spammers.filter /var/log/mail.log /var/log/mail.log.2.gz\n"
		    "bloomgate filter apply keywords.filter Comments.xml --field Text\n",
	.run = run,
};
