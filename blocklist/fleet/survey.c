#include "blocklist/fleet/survey.h"

#include <stdlib.h>

#include "base/log.h"
#include "blocklist/fleet/message.h"
#include "store/common/unique.h"

/* A firewall may forget a connection that is idle for longer. */
#define LINE_IDLE_MAX MINUTE

static void give_up(struct survey *survey)
{
	line_free(&survey->line);
	if (*survey->url.server.name)
		error_prefix(&survey->failure, "the fleet's server at %s",
			     endpoint_for_postfix(&survey->url.server).text);
	for (size_t i = 1; i < survey->count; i++) {
		survey->hosts[i].missing = true;
		survey->hosts[i].awaited = false;
	}
}

static int read_cards(struct survey *survey, struct config *config, json_t **cards_r, struct error *err)
{
	struct fleet_status status = { .connected = true };

	if (survey->fleet)
		fleet_get_status(survey->fleet, &status);
	if (fleet_find_server(config, &survey->url, err) < 0)
		return -1;
	if (!status.connected && status.lag > HOST_SILENCE_MAX)
		return error_set(err, "it has been out of reach for %s", format_duration(status.lag).text);

	struct line *line = survey->line = fleet_swap_line(survey->fleet, NULL);

	if (line && line->config == config && env_monotonic(env_system()) < line->idle_since + LINE_IDLE_MAX) {
		int result = redis_read_cards(&line->out, cards_r, err);

		/* The server may have hung up meanwhile. */
		if (result == 0 || err->code == ETIMEDOUT)
			return result;
	}
	line_free(&survey->line);
	if (!(line = survey->line = malloc(sizeof(*line))))
		return error_no_memory(err);
	*line = (struct line){ config_hold(config), { .patience = ANSWER_PATIENCE }, { .patience = ANSWER_PATIENCE } };
	return unique_number(&line->id, err) < 0 || link_open(&line->out, &survey->url, -1, err) < 0
		       ? -1
		       : redis_read_cards(&line->out, cards_r, err);
}

int survey_open(struct survey *survey, struct db *db, struct fleet *fleet, struct error *err)
{
	AUTO(json_decrefp) json_t *posted = NULL;
	struct view *view = db_view(db);
	AUTO(config_release) struct config *config = config_hold(view->config);
	struct error failure;

	view_release(&view);
	*survey = (struct survey){ .fleet = fleet };

	bool failed = config->fleet_url && read_cards(survey, config, &posted, &failure) < 0;

	if (hosts_known(db, config, posted, &survey->cards, err) < 0)
		return -1;
	if (!(survey->hosts = calloc(json_array_size(survey->cards), sizeof(*survey->hosts))))
		return error_no_memory(err);
	for (const json_t *card; (card = json_array_get(survey->cards, survey->count)); survey->count++)
		survey->hosts[survey->count] = (struct survey_host){
			host_id_parse(json_get_text(card, "id")),
			json_get_text(card, "name").data,
			survey->count && json_get_count(card, "silence") > HOST_SILENCE_MAX,
		};
	if (failed) {
		survey->failure = failure;
		give_up(survey);
	}
	return 0;
}

void survey_close(struct survey *survey)
{
	for (size_t i = 0; i < survey->count; i++)
		json_decref(survey->hosts[i].answer);
	free(survey->hosts);
	json_decref(survey->cards);
	if (survey->line) {
		survey->line->number++;
		survey->line->idle_since = env_monotonic(env_system());
		survey->line = fleet_swap_line(survey->fleet, survey->line);
	}
	line_free(&survey->line);
	*survey = (struct survey){ 0 };
}

static int send_question(struct survey *survey, uint64_t to, struct slice bytes, struct error *err)
{
	struct line *line = survey->line;

	if (!line->in.context && (link_open(&line->in, &survey->url, -1, err) < 0 ||
				  message_listen(&line->in, MESSAGE_ANSWER, line->id, err) < 0))
		return -1;
	return message_send(&line->out, MESSAGE_QUESTION, to, bytes, err);
}

int survey_ask(struct survey *survey, struct survey_host *host, json_t *question, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct error failure;

	if (host->missing)
		return 0;
	if (message_encode(&bytes, MESSAGE_QUESTION,
			   &(struct message){ survey->line->id, survey->line->number, question }, err) < 0)
		return -1;

	int heard = send_question(survey, host->id, buf_slice(&bytes), &failure);

	survey->deadline = env_monotonic(env_system()) + ANSWER_PATIENCE;
	host->awaited = heard > 0;
	host->missing = heard <= 0;
	if (heard < 0) {
		survey->failure = failure;
		give_up(survey);
	}
	return 0;
}

void survey_skip(struct survey *survey, struct survey_host *host, const char *cause)
{
	log_warning("fleet", "skipping an answer from %s: %s", host ? host->name : "the server", cause);
	if (survey->fleet)
		fleet_count_skipped(survey->fleet);
	if (!host)
		return;
	json_decref(host->answer);
	host->answer = NULL;
	host->missing = true;
}

static void take_answer(struct survey *survey, struct slice bytes)
{
	AUTO(message_free) struct message answer = { 0 };
	struct error err;

	if (message_decode(bytes, MESSAGE_ANSWER, &answer, &err) < 0)
		survey_skip(survey, NULL, err.text);
	for (struct survey_host *host = survey->hosts; answer.body && host < survey->hosts + survey->count; host++) {
		if (!host->awaited || host->id != answer.from || answer.number != survey->line->number)
			continue;
		host->awaited = false;
		host->answer = json_incref(answer.body);
	}
}

/* What has arrived is still read after the deadline, since this host's own answer may have taken that long. */
void survey_wait(struct survey *survey)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	size_t late = 0;
	struct error err;

	for (struct survey_host *host = survey->hosts; host < survey->hosts + survey->count; host++) {
		while (survey->line && host->awaited && late <= survey->count) {
			uint64_t left = less_or_zero(survey->deadline, env_monotonic(env_system()));

			late += !left;
			survey->line->in.patience = larger(left, 20 * MILLISECOND);
			if (message_receive(&survey->line->in, &bytes, &err) == 0) {
				take_answer(survey, buf_slice(&bytes));
			} else if (err.code == ETIMEDOUT) {
				late = SIZE_MAX;
			} else {
				survey->failure = err;
				give_up(survey);
			}
		}
		host->missing |= host->awaited;
		host->awaited = false;
	}
	if (survey->line)
		survey->line->number++;
}
