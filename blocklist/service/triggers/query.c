/* Each trigger with its settings, its counts and its recent listings. */
#include "blocklist/service/triggers/listings.h"
#include "blocklist/service/triggers/triggers.h"
#include "blocklist/state/changes/log.h"

#define RECENT_MAX 20
#define CHANGES_READ_MAX 100000

struct reading {
	const struct view *view;
	struct trigger_author author;
	struct snapshot *snapshot;
	struct listing_finder finder;
	json_t *recent;
	uint64_t changes;
};

static void reading_free(struct reading *reading)
{
	snapshot_release(&reading->snapshot);
	listing_finder_free(&reading->finder);
}

static int note_change(void *context, const struct change_record *change, struct error *err)
{
	struct reading *reading = context;
	uint64_t now = env_now(reading->view->env);
	struct listing last;

	if (!slice_equal(change->author, slice_of(reading->author.text)))
		return ++reading->changes < CHANGES_READ_MAX;

	int found = listing_get(&reading->finder, reading->snapshot, &(struct listing){ change->list, change->entry },
				now, &last, err);
	bool stands = found > 0 && last.by_trigger && slice_equal(last.author, change->author) &&
		      slice_equal(last.reason, change->reason) && listing_made_at(&last) < change->time + SECOND;
	AUTO(json_decrefp) json_t *row = change_record_json(change);

	if (found < 0 || json_push(reading->recent, json_incref(row), err) < 0 ||
	    json_merge(row,
		       json_pack("{sb so}", "in_force", stands && listing_in_force(&last, now), "expires",
				 json_moment(stands ? last.expires : 0)),
		       err) < 0)
		return -1;
	return json_array_size(reading->recent) < RECENT_MAX;
}

/* Only the daemon has them. */
static json_t *counts_json(const struct request *request, const char *name)
{
	if (!request->service->triggers)
		return json_pack("{sn sn sn sn sn}", "events", "listed", "spared", "withheld", "stopped_until");

	struct trigger_counts counts = triggers_get_counts(request->service->triggers, name);

	return json_pack("{sI sI sI sI so}", "events", (json_int_t)counts.events, "listed", (json_int_t)counts.listed,
			 "spared", (json_int_t)counts.spared, "withheld", (json_int_t)counts.withheld, "stopped_until",
			 json_moment(counts.stopped_for ? env_now(request->view->env) + counts.stopped_for : 0));
}

static int give_trigger(struct request *request, const struct trigger_config *trigger, struct error *err)
{
	const struct view *view = request->view;
	const struct list list = view_find_or_default(view, trigger->add);
	AUTO(json_decrefp)
	json_t *row = json_pack("{ss ss+ ss ss ss ss ss sb s[]}", "trigger", trigger->name, "on",
				*trigger->on ? "list:" : "sent", trigger->on, "key", role_type(trigger->key)->map,
				"count", trigger->count.text, "add", trigger->add, "expires",
				format_duration(trigger->expires).text, "limit", trigger->limit.text, "shadow",
				view->config->shadow || list_in_shadow(&list, env_now(view->env)), "recent");
	AUTO(reading_free)
	struct reading reading = { view, trigger_author(trigger), .recent = json_object_get(row, "recent") };

	if (json_merge(row, counts_json(request, trigger->name), err) < 0 ||
	    snapshot_take(view->store, &reading.snapshot, err) < 0 ||
	    change_log_each(view->store, UINT64_MAX, note_change, &reading, err) < 0)
		return -1;
	return request_give(request, json_incref(row), err);
}

static int run_triggers(struct request *request, struct error *err)
{
	const struct config *config = request->view->config;

	if (request->service->triggers)
		triggers_drain(request->service->triggers);
	for (size_t i = 0; i < config->trigger_count; i++)
		if (give_trigger(request, &config->triggers[i], err) < 0)
			return -1;
	return config->trigger_count > 0;
}

const struct request_type triggers_request = {
	"triggers", RIGHT_READ | RIGHT_SITE, COST_SCAN, RESULT_ROWS, NULL, run_triggers,
};
