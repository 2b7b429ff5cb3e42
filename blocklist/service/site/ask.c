#include "blocklist/service/site/ask.h"

#include "base/log.h"
#include "blocklist/state/audit/writer.h"

int site_open(struct site *site, const struct request *request, json_t *given, struct error *err)
{
	const char *name;
	json_t *value;

	*site = (struct site){ request, .parameters = json_copy(given), json_object() };
	if (!site->parameters)
		return error_no_memory(err);
	json_object_del(site->parameters, "fleet");
	json_object_del(site->parameters, "cursor");
	/* A command's arguments may be any bytes. */
	json_object_foreach(site->parameters, name, value) {
		if (json_is_string(value) &&
		    json_object_set_new(site->parameters, name, json_text(json_get_text(site->parameters, name))) < 0)
			return error_no_memory(err);
	}
	if (survey_open(&site->survey, request->service->db, request->service->fleet, err) < 0)
		return -1;
	for (size_t i = 0; i < site->survey.count; i++)
		if (json_object_set_new(site->cursors, host_id_format(site->survey.hosts[i].id).text, json_null()) < 0)
			return error_no_memory(err);
	return 0;
}

void site_close(struct site *site)
{
	survey_close(&site->survey);
	json_decref(site->parameters);
	json_decref(site->cursors);
	site->parameters = site->cursors = NULL;
}

static int ask_host(struct site *site, const struct request_type *type, struct survey_host *host, struct error *err)
{
	const struct caller *caller = &site->request->caller;
	json_t *cursor = json_object_get(site->cursors, host_id_format(host->id).text);
	AUTO(json_decrefp) json_t *parameters = json_copy(site->parameters), *question = NULL, *reply = NULL;

	json_decref(host->answer);
	host->answer = NULL;
	if (!cursor)
		return 0;
	if (json_is_string(cursor) && json_object_set(parameters, "cursor", cursor) < 0)
		return error_no_memory(err);
	if (host == site->survey.hosts) {
		if (site->request->service->audit)
			audit_writer_drain(site->request->service->audit);
		if (request_call(site->request->service, *caller, type, parameters, &reply, err) < 0 &&
		    err->code != ENOENT)
			return -1;
		host->answer = reply ? json_pack("{sO}", "reply", reply)
				     : json_pack("{so si}", "error", json_text(slice_of(err->text)), "code", ENOENT);
		return host->answer ? 0 : error_no_memory(err);
	}
	question = json_pack("{ss sO so so si ss*}", "request", type->name, "parameters", parameters, "caller",
			     json_text(slice_of(caller->name)), "for", json_text(caller->scope), "rights",
			     (int)(caller->rights & (RIGHT_READ | RIGHT_SITE | RIGHT_OWNER)), "token",
			     caller->token ? token_hash_text(caller->token->hash).text : NULL);
	return question ? survey_ask(&site->survey, host, question, err) : error_no_memory(err);
}

/* Puts the reply in the place of the answer that holds it. Returns whether the host found no such thing, and says so in
 * `err`. */
static bool unwrap(struct site *site, const struct request_type *type, struct survey_host *host, struct error *err)
{
	AUTO(json_decrefp) json_t *answer = host->answer;
	json_t *reply = json_object_get(answer, "reply");
	const char *failure = json_get_string(answer, "error");

	host->answer = NULL;
	if (failure && json_get_count(answer, "code") == ENOENT) {
		error_fill(err, ENOENT, "%s", failure);
		return true;
	}
	if (failure) {
		log_warning("fleet", "%s cannot answer: %s", host->name, failure);
		host->missing = true;
	} else if (type->shape == RESULT_OBJECT ? json_is_object(reply)
						: json_is_array(json_object_get(reply, "items"))) {
		host->answer = json_incref(reply);
	} else if (answer) {
		survey_skip(&site->survey, host, "it holds no reply");
	}
	return false;
}

/* This host is the last to be asked, so that the others work meanwhile. */
int site_ask(struct site *site, const struct request_type *type, struct error *err)
{
	struct survey *survey = &site->survey;
	bool unknown = false, known = false;

	for (size_t i = survey->count; i--;)
		if (ask_host(site, type, &survey->hosts[i], err) < 0)
			return -1;
	survey_wait(survey);
	json_object_clear(site->cursors);
	for (size_t i = survey->count; i--;) {
		struct survey_host *host = &survey->hosts[i];

		unknown = unwrap(site, type, host, err);
		known |= host->answer != NULL;
		if (json_get_string(host->answer, "next") &&
		    json_object_set(site->cursors, host_id_format(host->id).text,
				    json_object_get(host->answer, "next")) < 0)
			return error_no_memory(err);
	}
	return unknown && !known ? -1 : 0;
}

int site_note_missing(const struct survey *survey, json_t *reply, struct error *err)
{
	AUTO(json_decrefp) json_t *names = json_array();

	for (size_t i = 0; i < survey->count; i++)
		if (survey->hosts[i].missing && json_push(names, json_string(survey->hosts[i].name), err) < 0)
			return -1;
	return json_merge(reply,
			  json_pack("{sI sO so}", "hosts", (json_int_t)survey->count, "missing_hosts", names,
				    "fleet_error", json_text_or_null(slice_of(survey->failure.text))),
			  err);
}
