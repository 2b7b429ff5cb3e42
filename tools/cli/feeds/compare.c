#include "tools/loader/compare/compare.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "base/units.h"
#include "tools/cli/plot.h"
#include "tools/cli/progress.h"
#include "tools/cli/table.h"

#define BILLION 1e9

static uint64_t projected_memory(const struct comparison *comparison, const struct measurement *row)
{
	return (uint64_t)((double)row->memory_bytes / (double)comparison->entries * BILLION);
}

static json_t *if_timed(const struct measurement *row, double value)
{
	return row->timed ? json_real(value) : json_null();
}

static json_t *row_json(const struct comparison *comparison, const struct measurement *row)
{
	return json_pack("{s:s, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:I, s:I}", "backend", row->name, "entries",
			 (json_int_t)comparison->entries, "memory_bytes", (json_int_t)row->memory_bytes,
			 "lookups_per_second", if_timed(row, row->absent_per_second), "false_positive_rate",
			 if_timed(row, row->probe_error_rate), "present_lookups_per_second",
			 if_timed(row, row->present_per_second), "confirmed_false_positive_rate",
			 if_timed(row, row->answer_error_rate), "build_seconds", if_timed(row, row->build_seconds),
			 "disk_bytes", (json_int_t)row->disk_bytes, "projected_memory_bytes_per_billion",
			 (json_int_t)projected_memory(comparison, row));
}

static struct formatted format_speed(double per_second)
{
	struct formatted speed = format_count((uint64_t)per_second);

	if (per_second < 10)
		snprintf(speed.text, sizeof(speed.text), "%.2g", per_second);
	return speed;
}

static void add_row(struct text_table *table, const struct comparison *comparison, const struct measurement *row)
{
	table_addf(table, "%s\t%s\t%s\t%s", row->name, format_size(row->memory_bytes).text,
		   format_size(projected_memory(comparison, row)).text, format_size(row->disk_bytes).text);
	if (row->timed)
		table_addf(table, "%.2f s\t%s\t%s\t%.3g%%\t%.3g%%", row->build_seconds,
			   format_speed(row->absent_per_second).text, format_speed(row->present_per_second).text,
			   100 * row->probe_error_rate, 100 * row->answer_error_rate);
	else
		table_addf(table, "not timed: too large for this machine's memory");
	table_end_row(table);
}

static int compare_print(const struct comparison *comparison, bool json, struct error *err)
{
	struct text_table table = { .flush_right = ~1u };

	if (!json) {
		cli_print("%s %s, on one core", format_count(comparison->entries).text,
			  comparison->entries == 1 ? "entry" : "entries");
		table_add_heading(&table,
				  " \t \tA BILLION\t \t \tLOOKUPS/S\tLOOKUPS/S\tFALSE POSITIVES\tFALSE POSITIVES");
		table_add_heading(&table,
				  "BACKEND\tMEMORY\t(PROJECTED)\tDISK\tBUILD\tABSENT\tPRESENT\tPROBED\tCONFIRMED");
	}
	for (const struct measurement *row = comparison->methods; row < comparison->methods + comparison->count;
	     row++) {
		if (!json)
			add_row(&table, comparison, row);
		else if (cli_print_json(row_json(comparison, row), err) < 0)
			return -1;
	}
	return table_finish(&table, 0, err);
}

static void compare_plot(struct buf *svg, const struct comparison *comparison)
{
	double memory[METHODS], billion[METHODS], build[METHODS], absent[METHODS], present[METHODS], errors[METHODS];
	const char *names[METHODS];
	char caption[160];
	size_t count = 0;

	for (const struct measurement *row = comparison->methods; row < comparison->methods + comparison->count;
	     row++) {
		if (!row->timed)
			continue;
		names[count] = row->name;
		memory[count] = (double)row->memory_bytes / MIB;
		billion[count] = (double)projected_memory(comparison, row) / GIB;
		build[count] = row->build_seconds;
		absent[count] = row->absent_per_second;
		present[count] = row->present_per_second;
		errors[count++] = 100 * row->probe_error_rate;
	}

	const struct plot_panel panels[] = {
		{ "Memory (MiB)", names, memory, count },
		{ "Memory for a billion (GiB, projected)", names, billion, count },
		{ "Build time (seconds)", names, build, count },
		{ "Absent entries (lookups a second)", names, absent, count, true },
		{ "Present entries (lookups a second)", names, present, count, true },
		{ "False positives before confirmation (%)", names, errors, count },
	};

	snprintf(caption, sizeof(caption),
		 "%s entries, on one core. Every hit of the filter is confirmed in the store.",
		 format_count(comparison->entries).text);
	plot_svg(svg, "Ways to keep a blocklist", caption, panels, COUNT_OF(panels));
}

static const struct cli_option options[] = {
	{ "generate", 0, "N", "make up this many addresses instead of reading a file" },
	{ "plot", 0, "FILE", "also draw the results, as SVG" },
	{ "ribbon", 0, NULL, "also measure the backend ribbon" },
	{ "fpr", 0, "RATE", "the filter's false-positive rate (default 0.01)" },
	{ "format", 0, "FORMAT", "read the file as this format (default: from the content)" },
	{ "column", 0, "NAME", "the CSV column or JSON key that holds the entries" },
	{ "encoding", 0, "NAME", "the file's encoding, as for load" },
	{ "sheet", 0, "NAME", "the sheet of a spreadsheet, as for load" },
	{ 0 },
};

static int read_options(const struct cli *cli, struct compare_options *compare_r, struct error *err)
{
	bool generates = cli_value(cli, "generate");

	*compare_r = (struct compare_options){
		.feed = { .format = cli_value(cli, "format"),
			  .column = cli_value(cli, "column"),
			  .force = true,
			  .encoding = cli_value(cli, "encoding"),
			  .sheet = cli_value(cli, "sheet") },
		.rate = 0.01,
		.ribbon = cli_flag(cli, "ribbon"),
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
	struct load_input input = { io_open_input(path, err), strcmp(path, "-") == 0 ? "stdin" : path };

	if (input.fd < 0)
		return -1;
	compare.input = &input;

	int result = compare_run(&compare, comparison_r, err);

	close(input.fd);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	const char *plot = cli_value(cli, "plot");
	struct progress progress = progress_make();
	struct compare_options compare;
	struct comparison comparison;
	struct buf svg = { 0 };

	if (read_options(cli, &compare, err) < 0 || (plot && io_check_output(plot, err) < 0))
		return -1;
	compare.observer = &progress.observer;
	if ((compare.generate ? compare_run(&compare, &comparison, err)
			      : measure_file(cli->arguments[0], compare, &comparison, err)) < 0 ||
	    compare_print(&comparison, cli->json, err) < 0)
		return -1;
	if (plot)
		compare_plot(&svg, &comparison);
	return plot ? cli_save(plot, &svg, err) : 0;
}

const struct command command_compare = {
	.name = "compare",
	.arguments = "[FILE]",
	.summary = "measure the ways to keep a list, on your own addresses",
	.description =
		"Keeps the same entries in five ways: scan (reading the stored list through for each lookup), store "
		"(its index, with no filter), and the backends exact, md5 and bloom; --ribbon adds a sixth. "
		"For each it shows memory, build "
		"time, lookups a second, false positives before and after confirmation, and the memory that a "
		"billion such entries would need.\n"
		"The file is read as by `load`, but must hold text, not digests. The work is done in a scratch "
		"folder under $TMPDIR, which is then removed; the state directory is not touched.",
	.options = options,
	.examples = "bloomgate compare blocked.txt\n"
		    "bloomgate compare --generate 1e7 --ribbon --plot backends.svg\n",
	.run = run,
};
