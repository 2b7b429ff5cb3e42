#include <langinfo.h>
#include <locale.h>

#include "base/units.h"
#include "blocklist/audit/summary.h"
#include "tools/commands/audit/trail.h"

#define CHART_DAYS_MAX 62
#define LEVELS 8
#define DATE_LENGTH 10

static uint64_t number(const json_t *object, const char *key)
{
	return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void add_count(struct grid *grid, const json_t *row, uint64_t total)
{
	grid_addf(grid, "%s", format_count(number(row, "count")).text);
	grid_addf(grid, "%.1f%%", 100.0 * (double)number(row, "count") / (double)total);
}

static void print_totals(const json_t *summary)
{
	uint64_t all = number(summary, "verdicts"), refused = number(summary, "refused");
	uint64_t would = number(summary, "would_refuse");
	struct slice until = json_get_text(summary, "until");

	cli_print("%s verdict%s from %s to %s", format_count(all).text, all == 1 ? "" : "s",
		  json_get_text(summary, "since").data, until.len ? until.data : "now");
	if (refused)
		cli_print("  %s refused, deferred or discarded", format_count(refused).text);
	if (would)
		cli_print("  %s would have been refused, deferred or discarded, but for shadow mode",
			  format_count(would).text);
	if (all > refused + would)
		cli_print("  %s quarantined, tagged or logged", format_count(all - refused - would).text);
}

static int print_lists(const json_t *summary, struct error *err)
{
	struct grid grid = { .indent = 2, .flush_right = 3 };
	const json_t *row;
	size_t i;

	cli_print("%s", "");
	cli_print("By list");
	json_array_foreach(json_object_get(summary, "lists"), i, row) {
		add_count(&grid, row, number(summary, "verdicts"));
		grid_add(&grid, json_get_text(row, "list"));
		grid_addf(&grid, json_is_true(json_object_get(row, "shadow")) ? "would %s" : "%s",
			  json_get_text(row, "action").data);
		grid_end_row(&grid);
	}
	return grid_finish(&grid, err);
}

static int print_rankings(const json_t *summary, struct error *err)
{
	static const struct {
		const char *title, *rows, *name;
	} rankings[] = {
		{ "Top senders", "senders", "sender" },
		{ "Top domains", "domains", "domain" },
		{ "Top clients", "clients", "client" },
		{ "Top suppressed recipients", "recipients", "recipient" },
	};

	for (size_t i = 0; i < COUNT_OF(rankings); i++) {
		const json_t *rows = json_object_get(summary, rankings[i].rows), *row;
		struct grid grid = { .indent = 2, .flush_right = 3 };
		size_t j;

		if (!json_array_size(rows))
			continue;
		cli_print("%s", "");
		cli_print("%s", rankings[i].title);
		json_array_foreach(rows, j, row) {
			add_count(&grid, row, number(summary, "verdicts"));
			grid_add(&grid, json_get_text(row, rankings[i].name));
			grid_end_row(&grid);
		}
		if (grid_finish(&grid, err) < 0)
			return -1;
	}
	return 0;
}

static bool terminal_takes_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool utf8 = locale && strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;

	if (locale)
		freelocale(locale);
	return utf8;
}

static uint64_t hour_of(const json_t *row)
{
	uint64_t moment = 0;
	struct error err;

	parse_moment(json_get_text(row, "hour").data, 0, &moment, &err);
	return moment / HOUR;
}

struct chart {
	const json_t *hours;
	size_t next;
	uint64_t peak;
	const char *const *marks; /* for none, and then for each level */
};

static void add_day(struct grid *grid, struct chart *chart, uint64_t day)
{
	struct buf bars = { 0 };
	uint64_t total = 0;

	for (uint64_t hour = day * 24; hour < (day + 1) * 24; hour++) {
		const json_t *row = json_array_get(chart->hours, chart->next);
		uint64_t count = row && hour_of(row) == hour ? number(row, "count") : 0;

		buf_append_string(&bars, chart->marks[(count * LEVELS + chart->peak - 1) / chart->peak]);
		chart->next += count > 0;
		total += count;
	}
	grid_addf(grid, "%.*s", DATE_LENGTH, format_moment(day * DAY).text);
	grid_add(grid, buf_slice(&bars));
	grid_addf(grid, "%s", format_count(total).text);
	grid_end_row(grid);
	grid->cells.failed |= bars.failed;
	buf_free(&bars);
}

/* A row for each day and a bar for each hour, so that a week fits a screen and a daily rhythm lines up. */
static int print_chart(const json_t *hours, struct error *err)
{
	static const char *const blocks[] = { "· ", "▁▁", "▂▂", "▃▃", "▄▄", "▅▅", "▆▆", "▇▇", "██" };
	static const char *const ascii[] = { "  ", "..", "::", "--", "==", "++", "**", "%%", "##" };
	struct chart chart = { hours, .peak = 1, .marks = terminal_takes_utf8() ? blocks : ascii };
	struct grid grid = { .indent = 2, .flush_right = 4 };
	uint64_t last_day = hour_of(json_array_get(hours, json_array_size(hours) - 1)) / 24;

	while (hour_of(json_array_get(hours, chart.next)) / 24 + CHART_DAYS_MAX <= last_day)
		chart.next++;
	for (size_t i = chart.next; i < json_array_size(hours); i++)
		if (number(json_array_get(hours, i), "count") > chart.peak)
			chart.peak = number(json_array_get(hours, i), "count");
	cli_print("%s", "");
	cli_print("By hour (%s is %s)", chart.marks[LEVELS], format_count(chart.peak).text);
	grid_add_heading(&grid, "UTC\t0     3     6     9     12    15    18    21\tall day");
	for (uint64_t day = hour_of(json_array_get(hours, chart.next)) / 24; day <= last_day; day++)
		add_day(&grid, &chart, day);
	return grid_finish(&grid, err);
}

static int print_summary(const json_t *summary, struct error *err)
{
	const json_t *hours = json_object_get(summary, "hours");

	print_totals(summary);
	if (!number(summary, "verdicts"))
		return 0;
	if (print_lists(summary, err) < 0 || print_rankings(summary, err) < 0)
		return -1;
	return json_array_size(hours) ? print_chart(hours, err) : 0;
}

static int report(struct cli *cli, const struct view *view, struct error *err)
{
	struct audit_query query = { 0 };
	uint64_t top = 10;
	json_t *summary;

	if (trail_parse_options(cli, "7d", &query, err) < 0 || cli_number(cli, "top", parse_count, &top, err) < 0 ||
	    audit_summarize(view->store, &query, top, &summary, err) < 0)
		return -1;

	int status = number(summary, "verdicts") ? CLI_DONE : trail_nothing_found(view, &query, err);

	if (status >= 0 && (cli->json ? cli_print_json(json_incref(summary), err) : print_summary(summary, err)) < 0)
		status = -1;
	json_decref(summary);
	return status;
}

static int run(struct cli *cli, struct error *err)
{
	return trail_read(cli, report, err);
}

static const struct cli_option options[] = {
	{ "since", 0, "TIME", "from then on: 24h (ago), 2026-05-03 or 2026-05-03T12:00:00Z (default 7d)" },
	{ "until", 0, "TIME", "up to then" },
	{ "list", 0, "LIST", "only what this list decided" },
	{ "top", 0, "N", "how many senders, domains and clients to show (default 10)" },
	{ 0 },
};

const struct command command_report = {
	.name = "report",
	.summary = "sum up what was refused, by list, sender, client and hour",
	.description =
		"Sums up the audit trail: verdicts by list, the top senders, domains and clients, and a chart by "
		"hour. In shadow mode it shows what would have been refused, so read it before you switch on.",
	.options = options,
	.examples = "bloomgate report\n"
		    "bloomgate report --since 24h --list spam\n",
	.run = run,
};
