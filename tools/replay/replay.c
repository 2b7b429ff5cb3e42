#include "tools/replay/replay.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "base/units.h"
#include "blocklist/mail/envelope.h"
#include "blocklist/verdict/verdict.h"

struct replay {
	const struct view *view;
	row_taker *take;
	void *context;
	const struct list *only;
	struct log_reader *reader;
	struct judge *judge;
	json_t *totals;
	uint64_t now, judged, next_warming;
};

/* A filter that is damaged or does not fit only leaves its lookups to the tables, so errors do not matter here. */
static void warm_what_repays(struct replay *replay)
{
	const struct view *view = replay->view;
	struct error ignored;

	if (++replay->judged < replay->next_warming)
		return;
	replay->next_warming = 2 * replay->judged;
	store_warm(view->store, NULL, &ignored);
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list->backend && (!replay->only || list == replay->only) && !backend_is_warm(list->backend) &&
		    backend_warming_repays(list->backend, replay->judged))
			backend_warm(list->backend, NULL, &ignored);
}

static int add_to_totals(struct replay *replay, const json_t *row, struct error *err)
{
	json_t *total;
	size_t i;

	json_array_foreach(replay->totals, i, total) {
		if (json_equal(json_object_get(total, "list"), json_object_get(row, "list")) &&
		    json_equal(json_object_get(total, "action"), json_object_get(row, "action")))
			return json_integer_set(json_object_get(total, "recipients"),
						(json_int_t)json_get_count(total, "recipients") + 1);
	}
	return json_push(replay->totals,
			 json_pack("{sO sO sO si}", "list", json_object_get(row, "list"), "action",
				   json_object_get(row, "action"), "shadow", json_object_get(row, "shadow"),
				   "recipients", 1),
			 err);
}

static int report(struct replay *replay, struct slice logged_at, const struct envelope *mail,
		  const struct verdict *verdict, struct error *err)
{
	uint64_t time = mail_log_moment(logged_at, replay->now);
	AUTO(json_decrefp)
	json_t *row =
		json_pack("{ss? so so? so so ss ss so sb}", "time", time ? format_moment(time).text : NULL, "queue_id",
			  json_text(mail->queue_id), "client", mail->client.len ? json_text(mail->client) : NULL,
			  "sender", json_text(mail->sender), "recipient", json_text(mail->recipient), "action",
			  action_name(verdict->action), "list", verdict->list->settings.name, "entry",
			  json_text(verdict->entry), "shadow", list_in_shadow(verdict->list, replay->now));

	if (!row)
		return error_no_memory(err);
	return add_to_totals(replay, row, err) < 0 ? -1 : replay->take(replay->context, row, err);
}

static bool stops(enum action action)
{
	return action == ACTION_REJECT || action == ACTION_TEMPFAIL || action == ACTION_DISCARD ||
	       action == ACTION_QUARANTINE;
}

static int judge_logged(void *context, struct slice logged_at, const struct envelope *mail, struct error *err)
{
	struct replay *replay = context;
	struct verdict verdict;

	warm_what_repays(replay);
	judge_mail(replay->judge, replay->view, &(struct question){ .only = replay->only, .with_shadow = true }, mail,
		   &verdict);
	if (verdict_in_doubt(&verdict))
		return error_set(err, "cannot judge the mail %.*s: %s", SLICE_ARGS(mail->queue_id), verdict.failure);
	/* Whoever asks about one list wants to see what it matches, even if it only tags. */
	if (stops(verdict.action) ||
	    (replay->only && verdict.list && verdict.action != ACTION_ALLOW && verdict.action != ACTION_ACCEPT))
		return report(replay, logged_at, mail, &verdict, err);
	return 0;
}

int replay_create(const struct view *view, const char *name, row_taker *take, void *context, struct replay **replay_r,
		  struct error *err)
{
	const struct list *only = name ? view_require(view, name, err) : NULL;

	if (name && !only)
		return -1;

	struct replay *replay = malloc(sizeof(*replay));

	if (!replay)
		return error_no_memory(err);
	*replay = (struct replay){
		view, take, context, only, .totals = json_array(), .now = env_now(view->env), .next_warming = 256
	};
	if (judge_create(&replay->judge, err) < 0 ||
	    log_reader_create(judge_logged, replay, &replay->reader, err) < 0) {
		replay_destroy(&replay);
		return -1;
	}
	*replay_r = replay;
	return 0;
}

void replay_destroy(struct replay **replay)
{
	if (!*replay)
		return;
	log_reader_destroy(&(*replay)->reader);
	judge_destroy(&(*replay)->judge);
	json_decref((*replay)->totals);
	free(*replay);
	*replay = NULL;
}

struct log_reader *replay_reader(const struct replay *replay)
{
	return replay->reader;
}

json_t *replay_totals(const struct replay *replay)
{
	return replay->totals;
}
