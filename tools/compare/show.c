/* A comparison as a table, as JSON and as a chart. */
#include <stdio.h>

#include "base/units.h"
#include "tools/cli/cli.h"
#include "tools/cli/plot.h"
#include "tools/compare/compare.h"

#define BILLION 1e9
#define SIZES "%-7s  %10s  %12s  %10s"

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

static void print_row(const struct comparison *comparison, const struct measurement *row)
{
	struct formatted memory = format_size(row->memory_bytes), disk = format_size(row->disk_bytes);
	struct formatted billion = format_size(projected_memory(comparison, row));

	if (row->timed)
		cli_print(SIZES "  %6.2f s  %11s  %11s  %8.3g%%  %8.3g%%", row->name, memory.text, billion.text,
			  disk.text, row->build_seconds, format_speed(row->absent_per_second).text,
			  format_speed(row->present_per_second).text, 100 * row->probe_error_rate,
			  100 * row->answer_error_rate);
	else
		cli_print(SIZES "  not timed: too large for this machine's memory", row->name, memory.text,
			  billion.text, disk.text);
}

int compare_print(const struct comparison *comparison, bool json, struct error *err)
{
	if (!json) {
		cli_print("%s %s, on one core", format_count(comparison->entries).text,
			  comparison->entries == 1 ? "entry" : "entries");
		cli_print(SIZES "  %8s  %24s  %20s", "", "", "A BILLION", "", "", "LOOKUPS A SECOND",
			  "FALSE POSITIVES");
		cli_print(SIZES "  %8s  %11s  %11s  %9s  %9s", "BACKEND", "MEMORY", "(PROJECTED)", "DISK", "BUILD",
			  "ABSENT", "PRESENT", "PROBED", "CONFIRMED");
	}
	for (const struct measurement *row = comparison->methods; row < comparison->methods + METHODS; row++) {
		if (!json)
			print_row(comparison, row);
		else if (cli_print_json(row_json(comparison, row), err) < 0)
			return -1;
	}
	return 0;
}

void compare_plot(struct buf *svg, const struct comparison *comparison)
{
	double memory[METHODS], billion[METHODS], build[METHODS], absent[METHODS], present[METHODS], errors[METHODS];
	const char *names[METHODS];
	char caption[160];
	size_t count = 0;

	for (const struct measurement *row = comparison->methods; row < comparison->methods + METHODS; row++) {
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
	plot_svg(svg, "Five ways to keep a blocklist", caption, panels, COUNT_OF(panels));
}
