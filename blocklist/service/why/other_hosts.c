#include "blocklist/service/why/other_hosts.h"

#include "blocklist/fleet/card.h"
#include "blocklist/service/site/ask.h"
#include "blocklist/service/site/packed.h"

extern const struct request_type mail_request;

/* Returns 0 if one is malformed. */
static int take_records(const struct site *site, size_t index, struct arena *arena, struct past_verdict **records,
			struct error *err)
{
	const json_t *own = json_array_get(site->survey.cards, 0), *card = json_array_get(site->survey.cards, index);
	const struct survey_host *host = &site->survey.hosts[index];
	const struct slice name = arena_text(arena, slice_of(host->name));
	struct audit_record record;
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(host->answer, "items"), i, row) {
		if (!packed_record_read(row, site->request->caller.scope, arena, &record))
			return arena_check(arena, err);

		struct past_verdict past = { record_keep(arena, record), name };

		past.feed_differs = cards_differ(own, card, "feeds", past.record.list.data);
		past.settings_differ = cards_differ(own, card, "settings", past.record.list.data);
		ARENA_APPEND(arena, *records, past);
	}
	return arena_check(arena, err) < 0 ? -1 : 1;
}

static bool was_missing(const struct request *request, const struct survey_host *host)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(request->reply, "missing_hosts"), i, name)
		if (strcmp(json_string_value(name), host->name) == 0)
			return true;
	return false;
}

static void choose_hosts(struct site *site, uint32_t wanted)
{
	struct survey *survey = &site->survey;
	bool is_known = false;

	for (size_t i = 1; i < survey->count; i++)
		is_known |= survey->hosts[i].id >> 32 == wanted;
	for (struct survey_host *host = survey->hosts; host < survey->hosts + survey->count; host++) {
		bool is_asked = host != survey->hosts && (!is_known || host->id >> 32 == wanted);

		host->missing =
			(is_asked && host->missing) || (host != survey->hosts && was_missing(site->request, host));
		if (!is_asked)
			json_object_del(site->cursors, host_id_format(host->id).text);
	}
}

/* Several hosts may have used one queue ID. */
static void keep_newest_mail(struct past_verdict **records, struct past_verdict *found)
{
	if (found && (!*records || found->record.time > (*records)->record.time))
		*records = found;
}

static void keep_latest(struct past_verdict **records, struct past_verdict *found)
{
	for (size_t count = 0; count < LATEST_RECORDS && (*records || found); count++, records = &(*records)->next) {
		struct past_verdict *kept = *records;

		if (found && (!kept || found->record.id.time > kept->record.id.time)) {
			*records = found;
			found = kept;
		}
	}
	*records = NULL;
}

static int fetch(const struct request *request, json_t *parameters, uint32_t host, struct arena *arena,
		 void (*keep)(struct past_verdict **, struct past_verdict *), struct past_verdict **records,
		 struct error *err)
{
	AUTO(json_decrefp) json_t *given = parameters;
	AUTO(site_close) struct site site = { 0 };

	if (json_get_string(request->reply, "fleet_error"))
		return 0;
	if (site_open(&site, request, given, err) < 0)
		return -1;
	if (site.survey.count == 1 && !site.survey.failure.text[0])
		return 0;
	choose_hosts(&site, host);
	if (site_ask(&site, &mail_request, err) < 0)
		return -1;
	for (size_t i = 1; i < site.survey.count; i++) {
		struct past_verdict *found = NULL;
		int taken = take_records(&site, i, arena, &found, err);

		if (taken < 0)
			return -1;
		if (taken)
			keep(records, found);
		else
			survey_skip(&site.survey, &site.survey.hosts[i], "it holds no audit record");
	}
	return site_note_missing(&site.survey, request->reply, err);
}

int other_hosts_records(const struct request *request, json_t *parameters, uint32_t host, struct arena *arena,
			struct past_verdict **records, struct error *err)
{
	return fetch(request, parameters, host, arena, keep_newest_mail, records, err);
}

int other_hosts_add_latest(const struct request *request, struct explanation *explanation, struct error *err)
{
	if (fetch(request, json_pack("{so}", "sender", json_text(explanation->value)), 0, &explanation->arena,
		  keep_latest, &explanation->sent, err) < 0)
		return -1;
	return fetch(request, json_pack("{so}", "recipient", json_text(explanation->value)), 0, &explanation->arena,
		     keep_latest, &explanation->received, err);
}

static int find_records(const struct request *request, struct arena *arena, struct past_verdict **records,
			struct error *err)
{
	const struct audit_query latest = { request_string(request, "sender"), request_string(request, "recipient") };
	struct audit_id id;

	if (latest.sender || latest.recipient)
		return own_latest_records(request->view, &request->caller, latest, arena, records, err);
	if (request_text(request, "queue_id").len)
		return own_records_of_queue_id(request, request_text(request, "queue_id"), arena, records, err);
	return reference_parse(request_text(request, "reference"), &id)
		       ? own_records_of_reference(request, id, arena, records, err)
		       : error_code(err, EINVAL, "a reference, a queue ID, a sender or a recipient is needed");
}

static int run_mail(struct request *request, struct error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	struct past_verdict *records = NULL;

	if (find_records(request, &arena, &records, err) < 0)
		return -1;
	for (const struct past_verdict *past = records; past; past = past->next)
		if (request_give(request, packed_record(past->record, request->caller.scope), err) < 0)
			return -1;
	return records != NULL;
}

const struct request_type mail_request = {
	"mail",
	RIGHT_READ,
	COST_SCAN,
	RESULT_ROWS,
	PARAMETERS({ "reference" }, { "queue_id" }, { "sender" }, { "recipient" }),
	run_mail,
	.hosts_may_ask = true,
};
