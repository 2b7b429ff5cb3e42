/* Puts an explanation into words. */
#include "base/units.h"
#include "tools/cli/audit/trail.h"

#define LOADS_SHOWN 5
#define LABEL "  %-10s "

struct moment_text {
	char text[80];
};

static void print_fact(const char *label, const char *value)
{
	if (*value)
		cli_print(LABEL "%s", label, value);
}

/* "2026-05-03T12:00:00Z (3d 4h ago)" */
static struct moment_text when(uint64_t moment, uint64_t now)
{
	uint64_t apart = distance(moment, now);
	struct moment_text out;

	if (apart < 2 * SECOND)
		snprintf(out.text, sizeof(out.text), "%s (%s)", format_moment(moment).text,
			 moment > now ? "in a moment" : "just now");
	else
		snprintf(out.text, sizeof(out.text), moment > now ? "%s (in %s)" : "%s (%s ago)",
			 format_moment(moment).text, format_duration(apart - apart % SECOND).text);
	return out;
}

static void print_listing(const struct listing *listing, uint64_t now)
{
	cli_print(LABEL "%s by %s on %s", "Origin", listing->by_trigger ? "listed automatically" : "by hand,",
		  listing->author.data, listing->host_name.data);
	print_fact("Since", when(listing->clock, now).text);
	if (listing->expires)
		print_fact("Until", when(listing->expires, now).text);
	print_fact("Reason", listing->reason.len ? listing->reason.data : "none was given");
}

static void print_loads(const struct past_load *load, uint64_t now)
{
	size_t count = 0;

	print_fact("Origin", !load        ? "the feed, through a load that is no longer remembered"
			     : load->next ? "the feed, through one of these loads"
					  : "the feed");
	for (; load; load = load->next)
		if (count++ < LOADS_SHOWN)
			cli_print(LABEL "from %s by %s, %s", slice_is_word(load->step, "load") ? "Loaded" : "Appended",
				  load->source.data, load->author.data, when(load->time, now).text);
	if (count > LOADS_SHOWN)
		cli_print(LABEL "and %zu more, which --json shows", "", count - LOADS_SHOWN);
}

static void print_origin(const struct origin *origin, uint64_t now)
{
	if (origin->listing)
		print_listing(&origin->listing->listing, now);
	else if (origin->kind == ORIGIN_HAND)
		print_fact("Origin", "by hand, in a listing that is no longer remembered");
	else if (origin->kind == ORIGIN_FEED)
		print_loads(origin->loads, now);
}

static void print_allow(const struct idle_allow *allow)
{
	if (allow->list)
		cli_print(LABEL "%s of the list %s%s%s %s", "Allow", allow->entry.data, allow->list->settings.name,
			  allow->scope.len ? ", for " : "", allow->scope.data, allow->cause);
}

static void print_record(const struct explanation *explanation, uint64_t now)
{
	const struct audit_record *record = explanation->record;
	const struct envelope *mail = &record->mail;

	cli_print("Reference %s", reference_format(record->id).text);
	print_fact("Time", when(record->time, now).text);
	cli_print(LABEL "%s, by the list %s%s", "Verdict", action_name(record->action), record->list.data,
		  record->shadow ? " (in shadow mode, so the mail passed)" : "");
	print_fact("Mail host", explanation->record_host.len ? explanation->record_host.data : "");
	if (explanation->list_differs)
		print_fact("Caution", "that list differs there, and the lists below are this host's");
	print_fact("Client", mail->client.data);
	print_fact("Host name", mail->client_name.data);
	print_fact("HELO", mail->helo.data);
	print_fact("Login", mail->login.data);
	print_fact("Queue ID", mail->queue_id.data);
	print_fact("Sender", mail->sender.len ? mail->sender.data : "<>");
	print_fact("SPF", mail->spf ? spf_result_name(mail->spf) : "");
	print_fact("Header", record->header_address.len ? record->header_address.data : record->from.data);
	print_fact("Recipient", mail->recipient.data);
	print_fact("Mailbox", record->mailbox.data);
	if (record->because_of.len)
		cli_print(LABEL "another recipient's verdict was carried out on the whole message; its reference is %s",
			  "Cause", record->because_of.data);
	else
		cli_print(LABEL "%s, matched %s", "Entry", record->entry.data, role_type(record->role)->phrase);
	print_fact("Only for", record->scope.data);
	print_origin(&explanation->record_origin, now);
	print_allow(&explanation->record_allow);
	putchar('\n');
}

static void print_verdicts(const struct explanation *explanation)
{
	const char *apart = "";

	for (const struct list_report *report = explanation->lists; report; report = report->next)
		if (report->shadow || report->list->settings.by_name)
			apart = report->shadow ? ", apart from any in shadow mode"
					       : ", apart from any that the MTA asks by name";
	cli_print("%s, as the lists stand now", explanation->value.data);
	for (const struct role_verdict *as = explanation->verdicts; as; as = as->next) {
		const struct verdict *verdict = &as->verdict;
		const char *phrase = role_type(as->role)->phrase;

		if (verdict_is_unknown(verdict))
			cli_print("  %s: unknown, because a list cannot be read", phrase);
		else if (verdict->list)
			cli_print("  %s: %s, by the entry %s of the list %s%s%s", phrase, action_name(verdict->action),
				  verdict->entry.data, verdict->list->settings.name, verdict->scope.len ? ", for " : "",
				  verdict->scope.data);
		else
			cli_print("  %s: accept, since no list matches%s", phrase, apart);
	}
	if (!explanation->record_allow.list)
		print_allow(&explanation->allow);
	if (explanation->assumes_proof)
		cli_print("  No DNS was asked, so the sender is taken as proved. Real mail needs an SPF pass to lift a "
			  "block on anything else.");
	if (explanation->shadow)
		cli_print("  Shadow mode is on, so all mail passes.");
}

static int print_history(const struct past_listing *first, struct error *err)
{
	struct text_table table = { .indent = 2 };

	for (const struct past_listing *past = first; past; past = past->next) {
		const struct listing *listing = &past->listing;

		table_addf(&table, "%-9s\t%s", past == first ? "History" : "", format_moment(listing->clock).text);
		table_addf(&table, "%s %s%s%s", listing_verb_name(listing->verb), listing->entry.data,
			   listing->scope.len ? " for " : "", listing->scope.data);
		table_addf(&table, "by %s on %s", listing->author.data, listing->host_name.data);
		if (past->standing == STANDING_EXPIRED)
			table_addf(&table, "expired %s", format_moment(listing->expires).text);
		else
			table_add(&table, slice_of(standing_name(past->standing)));
		if (listing->reason.len)
			table_addf(&table, "\"%s\"", listing->reason.data);
		table_end_row(&table);
	}
	return table_finish(&table, 0, err);
}

/* For a list that does not match, though something was said by hand. */
static void print_lapse(const struct past_listing *past)
{
	const char *entry = past->listing.entry.data;

	if (past->standing == STANDING_IN_FORCE && past->listing.verb == LISTING_REMOVE)
		cli_print(LABEL "%s was delisted by hand, whatever the feed says", "Note", entry);
	else if (past->standing == STANDING_EXPIRED)
		cli_print(LABEL "the %s of %s has expired", "Note",
			  past->listing.verb == LISTING_ADD ? "listing" : "exception", entry);
	else if (past->standing == STANDING_NOT_ENFORCED)
		cli_print(LABEL
			  "the listing of %s was made for a list with another action or check, and does not count here",
			  "Note", entry);
}

static void print_heading(const struct list_report *report)
{
	const struct list_config *settings = &report->list->settings;
	AUTO(buf_free) struct buf roles = { 0 };

	for (unsigned role = 1; role < ROLES_END; role <<= 1)
		if (settings->roles & role)
			buf_printf(&roles, "%s%s", roles.len ? " and " : "", role_type(role)->name);
	putchar('\n');
	cli_print("List %s (%s; checks %s): %s", settings->name, action_name(settings->action), buf_string(&roles),
		  report->error.len                       ? "unknown"
		  : report->finding.state == KEY_EXCEPTED ? "excepted, so it passes this list"
							  : finding_state_name(report->finding.state));
}

static int print_list(const struct list_report *report, const struct origin *told, uint64_t now, struct error *err)
{
	const struct finding *found = &report->finding;

	print_heading(report);
	print_fact("Error", report->error.data);
	print_fact("Note", report->shadow ? "this list is in shadow mode, so it stops no mail" : "");
	for (const struct level_finding *level = report->levels; level; level = level->next)
		cli_print(LABEL "for %s: %s%s%s%s", level == report->levels ? "Levels" : "",
			  level->scope.len ? level->scope.data : "the site", finding_state_name(level->state),
			  level->entry.len ? " as " : "", level->entry.data,
			  level->entry.len && slice_equal(level->scope, found->scope) ? ", which decides" : "");
	if (found->entry.len)
		cli_print(LABEL "%s%s", "Entry", found->entry.data,
			  found->wrapped ? ", which matches the address inside the SRS wrapper or the route" : "");
	print_fact("Action", found->rule.data);
	if (is_same_listing(report->origin.listing, told->listing))
		print_fact("Origin", "as above");
	else
		print_origin(&report->origin, now);
	for (const struct past_listing *past = report->history; past; past = past->next)
		print_lapse(past);
	/* A lone listing that decides has been told in full. */
	return report->history && (report->history->next || !report->origin.listing)
		       ? print_history(report->history, err)
		       : 0;
}

static int print_latest(const char *title, const struct past_verdict *past, struct error *err)
{
	struct text_table table = { trail_columns, .indent = 2 };
	int result = 0;

	for (const struct past_verdict *each = past; each; each = each->next)
		table.columns = each->host.len ? fleet_trail_columns : table.columns;
	if (past) {
		putchar('\n');
		cli_print("%s", title);
	}
	for (; past && result == 0; past = past->next) {
		AUTO(json_decrefp)
		json_t *row =
			explanation_record_json(&past->record, past->host.len ? past->host : slice_of("(this)"), false);

		result = row ? trail_add_row(&table, row, err) : error_no_memory(err);
	}
	return table_finish(&table, result, err);
}

static void print_command(const char *purpose, struct slice command)
{
	cli_print("To %s:", purpose);
	cli_print("  %s", command.data);
}

static void print_advice(const struct explanation *explanation)
{
	const char *remedy = explanation->remedy.request;

	if (explanation->advice || remedy || explanation->release.len)
		putchar('\n');
	/* The remedy does what an exception in one list would, and more. */
	for (const struct advice *advice = explanation->advice; advice; advice = advice->next)
		if (!remedy || strcmp(advice->verb, "except") != 0)
			print_command(advice->purpose.data, advice->command);
	if (remedy)
		print_command(strcmp(remedy, "block") == 0 ? "block such mail" : "let such mail through",
			      explanation->remedy.command);
	if (explanation->release.len)
		print_command(explanation->record_host.len ? "release this mail on its host, if it is still held there"
							   : "release this mail, if it is still held",
			      explanation->release);
}

int why_print(const struct explanation *explanation, uint64_t now, struct error *err)
{
	if (explanation->record)
		print_record(explanation, now);
	print_verdicts(explanation);
	for (const struct list_report *report = explanation->lists; report; report = report->next)
		if (print_list(report, &explanation->record_origin, now, err) < 0)
			return -1;
	if (print_latest("Latest verdicts as a sender", explanation->sent, err) < 0 ||
	    print_latest("Latest verdicts as a recipient", explanation->received, err) < 0)
		return -1;
	print_advice(explanation);
	return 0;
}
