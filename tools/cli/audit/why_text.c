/* Puts an answer of query_why() into words. */
#include <stdio.h>

#include "base/units.h"
#include "tools/cli/audit/trail.h"

#define LOADS_SHOWN 5
#define LABEL "  %-10s "

struct moment_text {
	char text[80];
};

static const char *text(const json_t *object, const char *key)
{
	return json_get_text(object, key).data;
}

static void blank_line(void)
{
	putchar('\n');
}

static void print_fact(const char *label, const char *value)
{
	if (*value)
		cli_print(LABEL "%s", label, value);
}

/* "2026-05-03T12:00:00Z (3d 4h ago)" */
static struct moment_text when(const json_t *object, const char *key, uint64_t now)
{
	struct moment_text out;
	struct error err;
	uint64_t moment = now;

	parse_moment(text(object, key), now, &moment, &err);

	uint64_t distance = moment > now ? moment - now : now - moment;

	if (distance < 2 * SECOND)
		snprintf(out.text, sizeof(out.text), "%s (%s)", text(object, key),
			 moment > now ? "in a moment" : "just now");
	else
		snprintf(out.text, sizeof(out.text), moment > now ? "%s (in %s)" : "%s (%s ago)", text(object, key),
			 format_duration(distance - distance % SECOND).text);
	return out;
}

static void print_listing(const json_t *listing, uint64_t now)
{
	cli_print(LABEL "by hand, by %s on %s", "Origin", text(listing, "author"), text(listing, "host"));
	print_fact("Since", when(listing, "time", now).text);
	if (*text(listing, "expires"))
		print_fact("Until", when(listing, "expires", now).text);
	print_fact("Reason", *text(listing, "reason") ? text(listing, "reason") : "none was given");
}

static void print_loads(const json_t *loads, uint64_t now)
{
	size_t count = json_array_size(loads);

	print_fact("Origin", count == 1 ? "the feed"
			     : count    ? "the feed, through one of these loads"
					: "the feed, through a load that is no longer remembered");
	for (size_t i = 0; i < count && i < LOADS_SHOWN; i++) {
		const json_t *load = json_array_get(loads, i);

		cli_print(LABEL "from %s by %s, %s", json_says(load, "step", "load") ? "Loaded" : "Appended",
			  text(load, "source"), text(load, "author"), when(load, "time", now).text);
	}
	if (count > LOADS_SHOWN)
		cli_print(LABEL "and %zu more, which --json shows", "", count - LOADS_SHOWN);
}

static void print_origin(const json_t *object, uint64_t now)
{
	const json_t *listing = json_object_get(object, "listing"), *loads = json_object_get(object, "loads");

	if (json_is_object(listing))
		print_listing(listing, now);
	else if (listing)
		print_fact("Origin", "by hand, in a listing that is no longer remembered");
	else if (loads)
		print_loads(loads, now);
}

static const char *role_phrase(const char *name)
{
	enum role role;
	struct error ignored;

	return role_from_name(slice_of(name), &role, &ignored) < 0 ? name : role_type(role)->phrase;
}

static void print_record(const json_t *record, uint64_t now)
{
	cli_print("Reference %s", text(record, "reference"));
	print_fact("Time", when(record, "time", now).text);
	cli_print(LABEL "%s, by the list %s%s", "Verdict", text(record, "action"), text(record, "list"),
		  json_get_flag(record, "shadow") ? " (in shadow mode, so the mail passed)" : "");
	print_fact("Client", text(record, "client"));
	print_fact("Host name", text(record, "client_name"));
	print_fact("HELO", text(record, "helo"));
	print_fact("Login", text(record, "login"));
	print_fact("Queue ID", text(record, "queue_id"));
	print_fact("Sender", *text(record, "sender") ? text(record, "sender") : "<>");
	print_fact("Header", text(record, "header_address"));
	print_fact("Recipient", text(record, "recipient"));
	cli_print(LABEL "%s, matched %s", "Entry", text(record, "entry"), role_phrase(text(record, "matched")));
	print_fact("Only for", text(record, "for"));
	print_origin(record, now);
	blank_line();
}

static bool has_shadow_list(const json_t *answer)
{
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(answer, "lists"), i, row) {
		if (json_get_flag(row, "shadow"))
			return true;
	}
	return false;
}

static void print_verdicts(const json_t *answer)
{
	const char *role;
	json_t *verdict;

	cli_print("%s, as the lists stand now", text(answer, "address"));
	json_object_foreach(json_object_get(answer, "as"), role, verdict) {
		if (!*text(verdict, "action"))
			cli_print("  %s: unknown, because a list cannot be read", role_phrase(role));
		else if (*text(verdict, "list"))
			cli_print("  %s: %s, by the entry %s of the list %s%s%s", role_phrase(role),
				  text(verdict, "action"), text(verdict, "entry"), text(verdict, "list"),
				  *text(verdict, "for") ? ", for " : "", text(verdict, "for"));
		else
			cli_print("  %s: accept, since no list matches%s", role_phrase(role),
				  has_shadow_list(answer) ? ", apart from any in shadow mode" : "");
	}
	if (json_get_flag(answer, "shadow"))
		cli_print("  Shadow mode is on, so all mail passes.");
}

static int print_history(const json_t *history, struct error *err)
{
	struct text_table table = { .indent = 2 };
	const json_t *listing;
	size_t i;

	json_array_foreach(history, i, listing) {
		table_addf(&table, "%-9s", i ? "" : "History");
		table_add(&table, json_get_text(listing, "time"));
		table_addf(&table, "%s %s%s%s", text(listing, "verb"), text(listing, "entry"),
			   *text(listing, "for") ? " for " : "", text(listing, "for"));
		table_addf(&table, "by %s on %s", text(listing, "author"), text(listing, "host"));
		if (json_says(listing, "state", "expired"))
			table_addf(&table, "expired %s", text(listing, "expires"));
		else
			table_add(&table, json_get_text(listing, "state"));
		if (*text(listing, "reason"))
			table_addf(&table, "\"%s\"", text(listing, "reason"));
		table_end_row(&table);
	}
	return table_finish(&table, 0, err);
}

/* For a list that does not match, though something was said by hand. */
static void print_lapse(const json_t *history)
{
	const json_t *listing;
	size_t i;

	json_array_foreach(history, i, listing) {
		if (json_says(listing, "state", "in force") && json_says(listing, "verb", "remove"))
			cli_print(LABEL "%s was delisted by hand, whatever the feed says", "Note",
				  text(listing, "entry"));
		else if (json_says(listing, "state", "expired"))
			cli_print(LABEL "the %s of %s has expired", "Note",
				  json_says(listing, "verb", "add") ? "listing" : "exception", text(listing, "entry"));
		else if (json_says(listing, "state", "not enforced"))
			cli_print(LABEL "the listing of %s was made for a list with another action or check, and does "
					"not count here",
				  "Note", text(listing, "entry"));
	}
}

static void print_levels(const json_t *row)
{
	const json_t *level;
	size_t i;

	json_array_foreach(json_object_get(row, "levels"), i, level) {
		bool decides =
			*text(level, "entry") && json_equal(json_object_get(level, "for"), json_object_get(row, "for"));

		cli_print(LABEL "for %s: %s%s%s%s", i ? "" : "Levels",
			  *text(level, "for") ? text(level, "for") : "the site", text(level, "state"),
			  *text(level, "entry") ? " as " : "", text(level, "entry"), decides ? ", which decides" : "");
	}
}

static int print_list(const json_t *row, const json_t *record, uint64_t now, struct error *err)
{
	const json_t *history = json_object_get(row, "history"), *listing = json_object_get(row, "listing");
	const json_t *check = json_object_get(row, "check");
	bool both = json_array_size(check) > 1;

	blank_line();
	cli_print("List %s (%s; checks %s%s%s): %s", text(row, "list"), text(row, "action"),
		  json_string_value(json_array_get(check, 0)), both ? " and " : "",
		  both ? json_string_value(json_array_get(check, 1)) : "",
		  json_says(row, "state", "excepted") ? "excepted, so it passes this list" : text(row, "state"));
	print_fact("Error", text(row, "error"));
	print_fact("Note", json_get_flag(row, "shadow") ? "this list is in shadow mode, so it stops no mail" : "");
	print_levels(row);
	if (*text(row, "entry"))
		cli_print(LABEL "%s%s", "Entry", text(row, "entry"),
			  json_get_flag(row, "wrapped") ? ", which matches the address inside the SRS wrapper" : "");
	print_fact("Action", text(row, "do"));
	if (json_says(record, "list", text(row, "list")) && json_is_object(listing) &&
	    json_equal(listing, json_object_get(record, "listing")))
		print_fact("Origin", "as above");
	else
		print_origin(row, now);
	print_lapse(history);
	/* A lone listing that decides has been told in full. */
	return json_array_size(history) > json_is_object(listing) ? print_history(history, err) : 0;
}

static int print_latest(const char *title, const json_t *records, struct error *err)
{
	struct text_table table = { trail_columns, .indent = 2 };

	if (json_array_size(records)) {
		blank_line();
		cli_print("%s", title);
	}
	for (size_t i = 0; i < json_array_size(records); i++)
		trail_add_row(&table, json_array_get(records, i), err);
	return table_finish(&table, 0, err);
}

static void print_commands(const json_t *commands)
{
	const json_t *command;
	size_t i;

	if (json_array_size(commands))
		blank_line();
	json_array_foreach(commands, i, command) {
		cli_print("To %s:", text(command, "purpose"));
		cli_print("  %s", text(command, "command"));
	}
}

int why_print(const json_t *answer, uint64_t now, struct error *err)
{
	const json_t *record = json_object_get(answer, "record"), *row;
	size_t i;

	if (record)
		print_record(record, now);
	print_verdicts(answer);
	json_array_foreach(json_object_get(answer, "lists"), i, row) {
		if (print_list(row, record, now, err) < 0)
			return -1;
	}
	if (print_latest("Latest verdicts as a sender", json_object_get(answer, "sent"), err) < 0 ||
	    print_latest("Latest verdicts as a recipient", json_object_get(answer, "received"), err) < 0)
		return -1;
	print_commands(json_object_get(answer, "commands"));
	return 0;
}
