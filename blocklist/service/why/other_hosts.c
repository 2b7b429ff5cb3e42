#include "blocklist/service/why/other_hosts.h"

#include "base/text.h"
#include "blocklist/service/site/ask.h"

extern const struct request_type mail_request;

/* Returns 0 if one is malformed. */
static int take_records(const struct request *request, const struct survey_host *host, struct arena *arena,
			struct past_verdict **records, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	const struct slice name = arena_text(arena, slice_of(host->name));
	struct audit_record record;
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(host->answer, "items"), i, row) {
		buf_clear(&bytes);
		if (!text_from_hex(&bytes, json_get_text(row, "record")) ||
		    audit_record_decode(buf_slice(&bytes), &record, err) < 0 ||
		    !audit_record_is_for(&record, request->caller.scope))
			return buf_check(&bytes, err);

		struct past_verdict past = { record_keep(arena, record), name };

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

int other_hosts_records(const struct request *request, json_t *parameters, uint32_t host, struct arena *arena,
			struct past_verdict **records, struct error *err)
{
	AUTO(json_decrefp) json_t *given = parameters;
	AUTO(site_close) struct site site = { 0 };
	struct past_verdict *newest = NULL;

	if (json_get_string(request->reply, "fleet_error"))
		return 0;
	if (site_open(&site, request, given, err) < 0)
		return -1;
	if (site.survey.count == 1 && !site.survey.failure.text[0])
		return 0;
	choose_hosts(&site, host);
	if (site_ask(&site, &mail_request, err) < 0)
		return -1;
	/* Several hosts may have used one queue ID. */
	for (size_t i = 1; i < site.survey.count; i++) {
		struct past_verdict *found = NULL;
		int taken = take_records(request, &site.survey.hosts[i], arena, &found, err);

		if (taken < 0)
			return -1;
		if (!taken)
			survey_skip(&site.survey, &site.survey.hosts[i], "it holds no audit record");
		else if (found && (!newest || found->record.time > newest->record.time))
			newest = found;
	}
	*records = newest;
	return site_note_missing(&site.survey, request->reply, err);
}

static int run_mail(struct request *request, struct error *err)
{
	AUTO(arena_free) struct arena arena = { 0 };
	AUTO(buf_free) struct buf bytes = { 0 }, hex = { 0 };
	struct past_verdict *records = NULL;
	struct audit_id id;

	if (!request_text(request, "queue_id").len && !reference_parse(request_text(request, "reference"), &id))
		return error_code(err, EINVAL, "a reference or a queue ID is needed");
	if ((!request_text(request, "queue_id").len
		     ? own_records_of_reference(request, id, &arena, &records, err)
		     : own_records_of_queue_id(request, request_text(request, "queue_id"), &arena, &records, err)) < 0)
		return -1;
	for (struct past_verdict *past = records; past; past = past->next, bytes.len = hex.len = 0) {
		/* Another recipient's list is not the caller's business. */
		if (request->caller.scope.len && past->record.because_of.len)
			past->record.list = slice_of("");
		audit_record_encode(&bytes, &past->record);
		text_hex(&hex, buf_slice(&bytes));
		if (buf_check(&bytes, err) < 0 || buf_check(&hex, err) < 0 ||
		    request_give(request, json_pack("{ss}", "record", buf_string(&hex)), err) < 0)
			return -1;
	}
	return records != NULL;
}

const struct request_type mail_request = {
	"mail",
	RIGHT_READ,
	COST_SCAN,
	RESULT_ROWS,
	PARAMETERS({ "reference" }, { "queue_id" }),
	run_mail,
	.hosts_may_ask = true,
};
