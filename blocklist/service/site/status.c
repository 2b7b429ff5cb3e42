/* The fleet's hosts: what their cards say, and taking leave of one. */
#include "blocklist/fleet/card.h"
#include "blocklist/service/core/transaction.h"
#include "blocklist/service/site/ask.h"
#include "blocklist/state/shared.h"

static int give_host(const struct request *request, struct survey *survey, size_t index, struct error *err)
{
	const json_t *card = json_array_get(survey->cards, index);
	struct place place = { "" };
	uint64_t lag;

	slice_copy(json_get_text(card, "place"), place.id, sizeof(place.id));
	if (redis_lag(&survey->line->out, &place, &lag, err) < 0)
		return -1;
	return request_give(request,
			    json_pack("{ss ss sb sf sf sI sI sI sO? so so}", "host", json_get_text(card, "name").data,
				      "id", json_get_text(card, "id").data, "this_host", index == 0,
				      "last_contact_seconds", (double)json_get_count(card, "silence") / SECOND,
				      "lag_seconds", (double)lag / SECOND, "outbox", json_get_count(card, "outbox"),
				      "held", json_get_count(card, "held"), "skipped", json_get_count(card, "skipped"),
				      "feeds", json_object_get(card, "feeds"), "differing_lists",
				      card_differences(survey->cards, card, "feeds"), "differing_settings",
				      card_differences(survey->cards, card, "settings")),
			    err);
}

static int run_fleet_status(struct request *request, struct error *err)
{
	AUTO(survey_close) struct survey survey = { 0 };
	int found = 0;

	if (survey_open(&survey, request->service->db, request->service->fleet, err) < 0)
		return -1;
	for (size_t i = 0; i < survey.count; i++) {
		if (!json_object_get(json_array_get(survey.cards, i), "place"))
			continue;
		if (give_host(request, &survey, i, err) < 0)
			return -1;
		found = 1;
	}
	return site_note_missing(&survey, request->reply, err) < 0 ? -1 : found;
}

const struct request_type fleet_status_request = {
	"fleet-status", RIGHT_READ | RIGHT_SITE, COST_SCAN, RESULT_ROWS, NULL, run_fleet_status,
};

struct leave {
	const struct request *request;
	struct survey survey;
};

static int forget_host(void *context, struct transaction *transaction, struct error *err)
{
	const struct leave *leave = context;
	const char *name = request_string(leave->request, "host");
	bool found = false;

	for (size_t i = 1; i < leave->survey.count; i++) {
		const struct survey_host *host = &leave->survey.hosts[i];
		const struct formatted id = host_id_format(host->id);

		if (!host->missing || (strcmp(name, host->name) != 0 && strcmp(name, id.text) != 0))
			continue;
		found = true;
		if (transaction_share(transaction, SHARED_HOST, slice_of(id.text), env_now(transaction->view->env),
				      json_pack("{sI}", "keep", (json_int_t)HOST_KEEP), err) < 0)
			return -1;
	}
	return found ? 0
		     : error_code(err, ENOENT,
				  "no host '%s' has been silent for %s; `bloomgate fleet status` shows them", name,
				  format_duration(HOST_SILENCE_MAX).text);
}

static int run_fleet_forget(struct request *request, struct error *err)
{
	struct leave leave = { request };
	int result = survey_open(&leave.survey, request->service->db, request->service->fleet, err) < 0
			     ? -1
			     : transaction_alone(request, forget_host, &leave, err);

	survey_close(&leave.survey);
	return result;
}

const struct request_type fleet_forget_request = {
	"fleet-forget",   RIGHT_OWNER, COST_CHANGE, RESULT_OBJECT, PARAMETERS({ "host", TYPE_TEXT, .required = true }),
	run_fleet_forget,
};
