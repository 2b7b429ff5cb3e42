#include <langinfo.h>
#include <locale.h>

#include "base/units.h"
#include "tools/cli/audit/trail.h"

#define CHART_DAYS_MAX 62
#define LEVELS 8
#define DATE_LENGTH 10

static void add_count(struct text_table *table, const json_t *row, uint64_t total)
{
	table_addf(table, "%s", format_count(json_get_count(row, "count")).text);
	table_addf(table, "%.1f%%", 100.0 * (double)json_get_count(row, "count") / (double)total);
}

static void print_totals(const json_t *summary)
{
	uint64_t all = json_get_count(summary, "verdicts"), refused = json_get_count(summary, "refused");
	uint64_t would = json_get_count(summary, "would_refuse");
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
	struct text_table table = { .indent = 2, .flush_right = 3 };
	const json_t *row;
	size_t i;

	cli_print("%s", "");
	cli_print("By list");
	json_array_foreach(json_object_get(summary, "lists"), i, row) {
		add_count(&table, row, json_get_count(summary, "verdicts"));
		table_add(&table, json_get_text(row, "list"));
		table_addf(&table, json_get_flag(row, "shadow") ? "would %s" : "%s", json_get_text(row, "action").data);
		table_end_row(&table);
	}
	return table_finish(&table, 0, err);
}

static int print_rankings(const json_t *summary, struct error *err)
{
	static const struct {
		const char *title, *rows, *name;
	} rankings[] = {
		{ "Top senders", "senders", "sender" },
		{ "Top domains", "domains", "domain" },
		{ "Top clients", "clients", "client" },
		{ "Top logins", "logins", "login" },
		{ "Top suppressed recipients", "recipients", "recipient" },
	};

	for (size_t i = 0; i < COUNT_OF(rankings); i++) {
		const json_t *rows = json_object_get(summary, rankings[i].rows), *row;
		struct text_table table = { .indent = 2, .flush_right = 3 };
		size_t j;

		if (!json_array_size(rows))
			continue;
		cli_print("%s", "");
		cli_print("%s", rankings[i].title);
		json_array_foreach(rows, j, row) {
			add_count(&table, row, json_get_count(summary, "verdicts"));
			table_add(&table, json_get_text(row, rankings[i].name));
			table_end_row(&table);
		}
		if (table_finish(&table, 0, err) < 0)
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
	const char *const *bars_of; /* for none, and then for each level */
};

static void add_day(struct text_table *table, struct chart *chart, uint64_t day)
{
	AUTO(buf_free) struct buf bars = { 0 };
	uint64_t total = 0;

	for (uint64_t hour = day * 24; hour < (day + 1) * 24; hour++) {
		const json_t *row = json_array_get(chart->hours, chart->next);
		uint64_t count = row && hour_of(row) == hour ? json_get_count(row, "count") : 0;

		buf_append_string(&bars, chart->bars_of[(count * LEVELS + chart->peak - 1) / chart->peak]);
		chart->next += count > 0;
		total += count;
	}
	table_addf(table, "%.*s", DATE_LENGTH, format_moment(day * DAY).text);
	table_add(table, buf_slice(&bars));
	table_addf(table, "%s", format_count(total).text);
	table_end_row(table);
	table->cells.failed |= bars.failed;
}

/* A row for each day and a bar for each hour, so that a week fits a screen and a daily rhythm lines up. */
static int print_chart(const json_t *hours, struct error *err)
{
	static const char *const blocks[] = { "· ", "▁▁", "▂▂", "▃▃", "▄▄", "▅▅", "▆▆", "▇▇", "██" };
	static const char *const ascii[] = { "  ", "..", "::", "--", "==", "++", "**", "%%", "##" };
	struct chart chart = { hours, .peak = 1, .bars_of = terminal_takes_utf8() ? blocks : ascii };
	struct text_table table = { .indent = 2, .flush_right = 4 };
	uint64_t last_day = hour_of(json_array_get(hours, json_array_size(hours) - 1)) / 24;

	while (hour_of(json_array_get(hours, chart.next)) / 24 + CHART_DAYS_MAX <= last_day)
		chart.next++;
	for (size_t i = chart.next; i < json_array_size(hours); i++)
		if (json_get_count(json_array_get(hours, i), "count") > chart.peak)
			chart.peak = json_get_count(json_array_get(hours, i), "count");
	cli_print("%s", "");
	cli_print("By hour (%s is %s)", chart.bars_of[LEVELS], format_count(chart.peak).text);
	table_add_heading(&table, "UTC\t0     3     6     9     12    15    18    21\tall day");
	for (uint64_t day = hour_of(json_array_get(hours, chart.next)) / 24; day <= last_day; day++)
		add_day(&table, &chart, day);
	return table_finish(&table, 0, err);
}

static int print_summary(void *cli, json_t *summary, struct error *err)
{
	const json_t *hours = json_object_get(summary, "hours");

	if (((struct cli *)cli)->json)
		return cli_print_json(json_incref(summary), err);
	print_totals(summary);
	if (!json_get_count(summary, "verdicts"))
		return 0;
	if (print_lists(summary, err) < 0 || print_rankings(summary, err) < 0)
		return -1;
	return json_array_size(hours) ? print_chart(hours, err) : 0;
}

static int run(struct cli *cli, struct error *err)
{
	if (trail_drain(cli, err) < 0)
		return -1;
	return cli_query(cli, "report", "", print_summary, cli, err);
}

static const struct cli_option options[] = {
	{ "since", 0, "TIME", "from then on: 24h (ago), 2026-05-03 or 2026-05-03T12:00:00Z (default 7d)" },
	{ "until", 0, "TIME", "up to then" },
	{ "list", 0, "LIST", "only what this list decided" },
	{ "fleet", 0, NULL, "sum up every host of the fleet" },
	{ "top", 0, "N", "how many senders, domains, clients and logins to show (default 10)" },
	{ 0 },
};

const struct command command_report = {
	.name = "report",
	.summary = "sum up what was refused, by list, sender, client and hour",
	.description =
		"Sums up the audit trail: verdicts by list, the top senders, domains, clients and logins, and a "
		"chart by hour. In shadow mode it shows what would have been refused, so read it before you switch on.",
	.options = options,
	.examples = "bloomgate report\n"
		    "bloomgate report --since 24h --list spam\n",
	.run = run,
};
