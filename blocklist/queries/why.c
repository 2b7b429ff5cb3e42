/* Explains an address or a reference, and advises on how to undo the verdict. */
#include "base/text.h"
#include "base/units.h"
#include "blocklist/audit/query.h"
#include "blocklist/fleet/hosts.h"
#include "blocklist/queries/explain.h"
#include "blocklist/queries/query.h"

struct advice {
	const struct query *query;
	json_t *commands;
	bool failed;
};

/* The command repeats --dir and --config, so that it acts on the lists that were asked about. */
static void advise(struct advice *advice, const char *verb, const json_t *row, struct slice scope, struct slice entry,
		   json_t *purpose)
{
	static const char *const inherited[] = { "dir", "config" };
	AUTO(buf_free) struct buf line = { 0 };

	buf_append_string(&line, "bloomgate ");
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		if (!query_text(advice->query, inherited[i]))
			continue;
		buf_printf(&line, "--%s ", inherited[i]);
		text_shell_word(&line, slice_of(query_text(advice->query, inherited[i])));
		buf_append_char(&line, ' ');
	}
	buf_printf(&line, "%s %s ", verb, json_get_text(row, "list").data);
	if (scope.len) {
		buf_append_string(&line, "--for ");
		text_shell_word(&line, scope);
		buf_append_char(&line, ' ');
	}
	buf_append_string(&line, entry.data[0] == '-' ? "-- " : "");
	text_shell_word(&line, entry);
	advice->failed |=
		json_array_append_new(advice->commands, json_pack("{so ss sO so so so}", "purpose", purpose, "verb",
								  verb, "list", json_object_get(row, "list"), "entry",
								  json_text(entry), "for", json_text_or_null(scope),
								  "command", json_text(buf_slice(&line)))) < 0 ||
		line.failed;
}

/* `forget` undoes an `add`. A `remove` would also hide the entry from every later feed. */
static void advise_on_listed(struct advice *advice, const json_t *row, struct slice address)
{
	struct slice entry = json_get_text(row, "entry"), scope = json_get_text(json_object_get(row, "listing"), "for");
	const char *list = json_get_text(row, "list").data;
	const struct list *found = view_find(advice->query->view, list);
	struct entry own;

	if (found && !entry_parse_for(address, role_type(found->settings.roles)->kinds, &own) &&
	    !slice_equal(entry_slice(&own), entry) && !json_says(row, "action", "allow"))
		advise(advice, "except", row, scope, entry_slice(&own),
		       json_sprintf("let only %s pass the list %s", own.text, list));
	advise(advice, json_get_flag(row, "by_hand") ? "forget" : "remove", row, scope, entry,
	       json_sprintf("undo the listing in %s", list));
}

static void advise_on_passing(struct advice *advice, const json_t *row)
{
	const json_t *listing;
	size_t i;

	json_array_foreach(json_object_get(row, "history"), i, listing) {
		bool removed = json_says(listing, "verb", "remove");

		if (json_says(listing, "state", "in force") &&
		    (removed || json_equal(listing, json_object_get(row, "listing"))))
			advise(advice, "forget", row, json_get_text(listing, "for"), json_get_text(listing, "entry"),
			       json_sprintf("undo the %s in %s", removed ? "delisting" : "exception",
					    json_get_text(row, "list").data));
	}
}

/* The command that undoes the deciding listing comes last. */
static int add_commands(const struct query *query, json_t *answer, struct error *err)
{
	struct advice advice = { query, json_array() };
	const json_t *row, *deciding = NULL;
	size_t i;

	json_array_foreach(json_object_get(answer, "lists"), i, row) {
		if (!json_says(row, "state", "listed"))
			advise_on_passing(&advice, row);
		else if (slice_equal(json_get_text(row, "list"), json_get_text(answer, "list")))
			deciding = row;
		else
			advise_on_listed(&advice, row, json_get_text(answer, "address"));
	}
	if (deciding)
		advise_on_listed(&advice, deciding, json_get_text(answer, "address"));
	return json_object_set_new(answer, "commands", advice.commands) < 0 || advice.failed ? error_no_memory(err) : 0;
}

static int give_answer(const struct query *query, json_t *answer, struct error *err)
{
	bool found = json_object_get(answer, "record") || json_array_size(json_object_get(answer, "lists")) ||
		     json_array_size(json_object_get(answer, "sent")) ||
		     json_array_size(json_object_get(answer, "received"));

	if (add_commands(query, answer, err) == 0)
		return query_give(query, answer, err) < 0 ? -1 : found;
	json_decref(answer);
	return -1;
}

/* For a reference whose record is not here. */
static int give_whereabouts(const struct query *query, struct audit_id id, struct error *err)
{
	const struct view *view = query->view;
	bool elsewhere = id.host != audit_host(view->store),
	     expired = id.time + view->config->audit_keep < env_now(view->env);
	AUTO(buf_free) struct buf host = { 0 };
	int result = elsewhere ? fleet_host_name(view->store, id.host, &host, err) : 0;

	if (result >= 0)
		result = query_give(query,
				    json_pack("{ss ss sn sb so sb}", "reference", reference_format(id).text, "time",
					      format_moment(id.time).text, "record", "elsewhere", elsewhere, "host",
					      result ? json_text(buf_slice(&host)) : json_null(), "expired", expired),
				    err);
	return result;
}

/* The whole line of a bounce, a header or a log may be pasted. */
static bool find_reference(struct slice text, struct audit_id *id_r)
{
	struct slice word;
	bool announced = false;

	if (reference_parse(slice_trim(text), id_r))
		return true;
	while (slice_next_word(&text, " \t\r\n()=;", &word)) {
		if (announced && reference_parse(word, id_r))
			return true;
		announced = slice_is_word(word, "ref");
	}
	return false;
}

static int give_explanation(const struct query *query, struct slice text, struct error *err)
{
	const char *role = query_text(query, "as");
	struct question question;
	struct network address;
	json_t *answer;

	if (!role && !network_parse(slice_trim(text), &address))
		role = role_type(ROLE_CLIENT)->name;
	if (question_read(query->view, role, query_text(query, "for"), NULL, &question, err) < 0 ||
	    explain_value(query->view, &question, text.data, &answer, err) < 0)
		return -1;
	return give_answer(query, answer, err);
}

int query_why(const struct query *query, struct error *err)
{
	struct slice text = json_get_text(query->request, "query");
	struct audit_record record;
	AUTO(buf_free) struct buf bytes = { 0 };
	struct audit_id id;
	json_t *answer;

	if (!find_reference(text, &id))
		return give_explanation(query, text, err);
	int found = audit_find(query->view->store, id, &bytes, &record, err);

	if (found == 0)
		found = give_whereabouts(query, id, err);
	else if (found > 0)
		found = explain_record(query->view, &record, &answer, err) < 0 ? -1 : give_answer(query, answer, err);
	return found;
}
