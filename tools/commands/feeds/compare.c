#include "tools/compare/compare.h"

#include <unistd.h>

#include "base/units.h"
#include "tools/cli/cli.h"
#include "tools/records/output.h"

static const struct cli_option options[] = {
	{ "generate", 0, "N", "make up this many addresses instead of reading a file" },
	{ "plot", 0, "FILE", "also draw the results, as SVG" },
	{ "fpr", 0, "RATE", "the filter's false-positive rate (default 0.01)" },
	{ "format", 0, "FORMAT", "read the file as this format (default: from the content)" },
	{ "column", 0, "NAME", "the CSV column or JSON key that holds the entries" },
	{ 0 },
};

static int read_options(const struct cli *cli, struct compare_options *compare_r, struct error *err)
{
	bool generates = cli_value(cli, "generate");

	*compare_r = (struct compare_options){
		.feed = { .format = cli_value(cli, "format"), .column = cli_value(cli, "column") },
		.rate = 0.01,
	};
	if (generates == (cli->argument_count == 1))
		return error_set(err, "compare takes either a FILE or --generate N; give one of them");
	if (cli_rate(cli, "fpr", &compare_r->rate, err) < 0 ||
	    cli_number(cli, "generate", parse_count, &compare_r->generate, err) < 0)
		return -1;
	if (generates && !compare_r->generate)
		return error_set(err, "--generate: 0 addresses cannot be compared; give a count such as 1e6");
	return 0;
}

static int measure_file(const char *path, struct compare_options compare, struct comparison *comparison_r,
			struct error *err)
{
	struct load_input input = { input_open_path(path, err), strcmp(path, "-") == 0 ? "stdin" : path };

	if (input.fd < 0)
		return -1;
	compare.input = &input;

	int result = compare_run(&compare, comparison_r, err);

	close(input.fd);
	return result;
}

static int save_plot(const char *path, const struct comparison *comparison, struct error *err)
{
	struct buf svg = { 0 };

	compare_plot(&svg, comparison);

	struct slice bytes = buf_slice(&svg);
	int result = buf_check(&svg, err) < 0 ? -1 : output_replace(path, &bytes, 1, err);

	buf_free(&svg);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	const char *plot = cli_value(cli, "plot");
	struct compare_options compare;
	struct comparison comparison;

	if (read_options(cli, &compare, err) < 0 || (plot && output_check(plot, err) < 0))
		return -1;
	if ((compare.generate ? compare_run(&compare, &comparison, err)
			      : measure_file(cli->arguments[0], compare, &comparison, err)) < 0 ||
	    compare_print(&comparison, cli->json, err) < 0)
		return -1;
	return plot ? save_plot(plot, &comparison, err) : 0;
}

const struct command command_compare = {
	.name = "compare",
	.arguments = "[FILE]",
	.max_arguments = 1,
	.summary = "measure the ways to keep a list, on your own addresses",
	.description =
		"Keeps the same entries in five ways: scan (reading the stored list through for each lookup), store "
		"(its index, with no filter), and the backends exact, md5 and bloom. For each it shows memory, build "
		"time, lookups a second, false positives before and after confirmation, and the memory that a "
		"billion such entries would need.\n"
		"The file is read as by `load`, but must hold text, not digests. The work is done in a scratch "
		"folder under $TMPDIR, which is then removed; the state directory is not touched.",
	.options = options,
	.examples = "bloomgate compare blocked.txt\n"
		    "bloomgate compare --generate 1e7 --plot backends.svg\n",
	.run = run,
};
