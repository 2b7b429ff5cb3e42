#include "tools/filter/train.h"

#include "base/text.h"
#include "base/units.h"
#include "tools/cli/filter/shared.h"

static int print_keys(void *context, const struct key128 *keys, size_t count, struct error *err)
{
	struct buf *lines = context;

	buf_clear(lines);
	for (size_t i = 0; i < count; i++) {
		char bytes[sizeof(*keys)];

		key128_save(bytes, keys[i]);
		text_hex(lines, slice_make(bytes, sizeof(bytes)));
		buf_append_char(lines, '\n');
	}
	return buf_check(lines, err) < 0 ? -1 : cli_write(buf_slice(lines), err);
}

static int list_keys(const struct cli *cli, enum token_kind tokens, struct error *err)
{
	struct buf lines = { 0 };
	int result = 0;

	if (cli_value(cli, "output"))
		return error_set(err, "--keys builds no filter; leave out either it or -o");
	for (int i = 0; i < cli->argument_count && result == 0; i++) {
		struct records stream;

		result = records_open(&stream, cli->arguments[i], false, err);
		stream.encoding = cli_value(cli, "encoding");
		if (result == 0)
			result = train_read_keys(&stream, tokens, print_keys, &lines, err);
		records_free(&stream);
	}
	buf_free(&lines);
	return filter_cli_finish(result, err);
}

static int run(struct cli *cli, struct error *err)
{
	struct training training = { cli->arguments, (size_t)cli->argument_count,
				     .encoding = cli_value(cli, "encoding") };
	AUTO(filter_free) struct filter filter = { .rate = FILTER_DEFAULT_RATE };
	const char *path;

	if (token_kind_parse(cli_value(cli, "tokens"), &filter.tokens, err) < 0)
		return -1;
	if (cli_flag(cli, "keys"))
		return list_keys(cli, filter.tokens, err);
	if (filter_cli_rate(cli, &filter.rate, err) < 0 || filter_cli_output(cli, &path, err) < 0 ||
	    cli_number(cli, "count", parse_count, &training.count, err) < 0)
		return -1;
	if (!training.count && cli_value(cli, "count"))
		return error_set(
			err, "--count: a filter needs room for at least 1 token; leave it out to have them counted");

	int result = train_filter(&training, &filter, err) < 0 ? -1 : filter_cli_save(cli, &filter, path, err);

	if (result == 0 && training.overfull)
		filter_cli_warn_overfull(&filter, training.distinct);
	if (result == 0 && !training.distinct)
		cli_say("warning: the input has no %s, so the filter matches nothing", token_kind_name(filter.tokens));
	return result;
}

const struct command command_filter_train = {
	.name = "filter train",
	.arguments = "FILE...",
	.summary = "build a Bloom filter of the words, addresses or lines in a file",
	.description =
		"A word is a run of Unicode letters and digits, whatever their case. A file may be compressed, and "
		"- is standard input. The filter remembers its kind of token.\n"
		"Without --count the distinct tokens are counted first, and a pipe is copied to TMPDIR for that. "
		"Filters can be merged only if they have the same --count and --fpr.",
	.options =
		(const struct cli_option[]){
			OPTION_OUTPUT,
			{ "count", 0, "N", "how many distinct tokens to make room for" },
			{ "fpr", 0, "RATE", "the false-positive rate for each token (default 1e-6)" },
			OPTION_TOKENS,
			OPTION_ENCODING,
			{ "keys", 0, NULL, "print each token's hash instead, to count tokens across machines" },
			{ 0 },
		},
	.examples = "bloomgate filter train keywords.txt -o keywords.filter\n"
		    "bloomgate filter train spammers.txt.gz --tokens addresses --fpr 1e-9 -o spammers.filter\n",
	.run = run,
};
