#include "blocklist/service/why/explanation.h"

#include <stdlib.h>

#include "base/units.h"

void explanation_free(struct explanation *explanation)
{
	arena_free(&explanation->arena);
	for (struct explanation *other; (other = explanation->next); free(other)) {
		explanation->next = other->next;
		arena_free(&other->arena);
	}
}

const char *standing_name(enum standing standing)
{
	static const char *const names[] = { "in force", "superseded", "withdrawn", "expired", "not enforced" };

	return names[standing];
}

const char *finding_state_name(enum key_state state)
{
	return state == KEY_LISTED ? "listed" : state == KEY_EXCEPTED ? "excepted" : "unlisted";
}

static json_t *listing_json(const struct past_listing *past)
{
	const struct listing *listing = &past->listing;

	return json_pack("{so ss so so so so so ss so so sb}", "time", json_moment(listing->clock), "verb",
			 listing_verb_name(listing->verb), "entry", json_text(listing->entry), "author",
			 json_text(listing->author), "host", json_text(listing->host_name), "reason",
			 json_text(listing->reason), "expires", json_moment(listing->expires), "state",
			 standing_name(past->standing), "for", json_text_or_null(listing->scope), "do",
			 json_text_or_null(listing->rule), "by_trigger", listing->by_trigger);
}

static json_t *with_origin(json_t *object, const struct origin *origin)
{
	if (origin->kind == ORIGIN_UNTOLD)
		return object;
	if (origin->kind == ORIGIN_HAND)
		return json_with(object, json_pack("{so}", "listing",
						   origin->listing ? listing_json(origin->listing) : json_null()));

	json_t *loads = json_array();

	for (const struct past_load *load = origin->loads; load; load = load->next)
		loads = json_then(loads, json_pack("{so so so so sI so}", "time", json_moment(load->time), "step",
						   json_text(load->step), "source", json_text(load->source), "author",
						   json_text(load->author), "entries", (json_int_t)load->entries,
						   "checksum", json_text(load->checksum)));
	return json_with(object, json_pack("{so}", "loads", loads));
}

static json_t *levels_json(const struct level_finding *level)
{
	json_t *levels = json_array();

	for (; level; level = level->next)
		levels = json_then(levels, json_pack("{so ss so}", "for", json_text_or_null(level->scope), "state",
						     finding_state_name(level->state), "entry",
						     json_text_or_null(level->entry)));
	return levels;
}

static json_t *list_json(const struct list_report *report, bool confined)
{
	const struct list_config *settings = &report->list->settings;
	const struct finding *found = &report->finding;
	json_t *history = json_array();

	for (const struct past_listing *past = report->history; past; past = past->next)
		history = json_then(history, listing_json(past));

	json_t *row =
		json_pack("{ss ss so ss so so so sb so* so*}", "list", settings->name, "action",
			  action_name(settings->action), "check", roles_json(settings->roles), "state",
			  report->error.len ? "unknown" : finding_state_name(found->state), "entry",
			  json_text_or_null(found->entry), "history", history, "for", json_text_or_null(found->scope),
			  "shadow", report->shadow, "levels", report->levels ? levels_json(report->levels) : NULL,
			  "error", report->error.len && !confined ? json_text(report->error) : NULL);

	if (found->state != KEY_ABSENT)
		row = json_with(row, json_pack("{sb sb so*}", "by_hand", found->by_hand, "wrapped", found->wrapped,
					       "do", confined ? NULL : json_text_or_null(found->rule)));
	return with_origin(row, &report->origin);
}

static json_t *with_allow(json_t *object, const struct idle_allow *allow)
{
	if (!allow->list)
		return object;
	return json_with(object, json_pack("{s{ss so so ss}}", "allow", "list", allow->list->settings.name, "entry",
					   json_text(allow->entry), "for", json_text_or_null(allow->scope), "note",
					   allow->cause));
}

json_t *explanation_record_json(const struct audit_record *record, struct slice host, bool confined)
{
	json_t *row = audit_record_json(record, confined);

	return host.len ? json_with(row, json_pack("{so}", "host", json_text(host))) : row;
}

static json_t *records_json(const struct past_verdict *past, bool confined)
{
	json_t *records = json_array();

	for (; past; past = past->next)
		records = json_then(records, explanation_record_json(&past->record, past->host, confined));
	return records;
}

static json_t *value_json(const struct explanation *explanation)
{
	json_t *roles = json_object(), *lists = json_array(), *commands = json_array();
	bool confined = explanation->confined;

	for (const struct role_verdict *as = explanation->verdicts; as; as = as->next)
		roles = json_with(roles, json_pack("{so}", role_type(as->role)->name, verdict_json(&as->verdict)));
	for (const struct list_report *report = explanation->lists; report; report = report->next)
		lists = json_then(lists, list_json(report, confined));
	for (const struct advice *advice = explanation->advice; advice; advice = advice->next)
		commands = json_then(commands,
				     json_pack("{so ss ss so so so}", "purpose", json_text(advice->purpose), "verb",
					       advice->verb, "list", advice->list->settings.name, "entry",
					       json_text(advice->entry), "for", json_text_or_null(advice->scope),
					       "command", json_text(advice->command)));
	return json_with(json_with(json_pack("{so}", "address", json_text(explanation->value)),
				   with_allow(verdict_json(&explanation->deciding.verdict), &explanation->allow)),
			 json_pack("{sb sb so so so so so}", "shadow", explanation->shadow, "assumes_proof",
				   explanation->assumes_proof, "as", roles, "lists", lists, "sent",
				   records_json(explanation->sent, confined), "received",
				   records_json(explanation->received, confined), "commands", commands));
}

static json_t *findings_json(const struct explanation *explanation)
{
	const struct whereabouts *away = explanation->whereabouts;

	if (away)
		return json_pack("{ss ss sn sb so sb}", "reference", reference_format(away->id).text, "time",
				 format_moment(away->id.time).text, "record", "elsewhere", away->elsewhere, "host",
				 json_text_or_null(away->host), "expired", away->expired);

	json_t *answer = explanation->verdicts ? value_json(explanation) : json_object();

	if (explanation->record)
		answer = json_with(answer,
				   json_pack("{so so}", "now", verdict_json(&explanation->record_now), "record",
					     with_origin(with_allow(explanation_record_json(explanation->record,
											    explanation->record_host,
											    explanation->confined),
								    &explanation->record_allow),
							 &explanation->record_origin)));
	if (explanation->list_differs)
		answer = json_with(answer, json_pack("{sb}", "list_differs", true));
	if (explanation->error.len && !explanation->confined)
		answer = json_with(answer, json_pack("{so}", "error", json_text(explanation->error)));
	return answer;
}

static json_t *one_json(const struct explanation *explanation)
{
	const struct remedy_advice *advice = &explanation->remedy;
	json_t *remedy = !advice->request
				 ? json_null()
				 : json_pack("{ss so so so*}", "request", advice->request, "query",
					     json_text(advice->query), "for", json_text_or_null(advice->scope),
					     "command", explanation->confined ? NULL : json_text(advice->command));

	return json_with(findings_json(explanation),
			 json_pack("{ss so so*}", "kind", query_kind_name(explanation->kind), "remedy", remedy,
				   "release", explanation->release.len ? json_text(explanation->release) : NULL));
}

json_t *explanation_json(const struct explanation *explanation)
{
	json_t *others = json_array();

	for (const struct explanation *other = explanation->next; other; other = other->next)
		others = json_then(others, one_json(other));
	return json_with(one_json(explanation), json_pack("{so}", "others", others));
}
