/* Changes a bulk family as the loader does: stage, build, publish. The second feed keeps text. */
#include "store/bulk/build/builder.h"
#include "store/staging.h"
#include "tests/store/rigs/rig.h"

/* Given so many times over, the keys outgrow a builder's least memory: it spills, and makes several tables. */
#define SPILLING_REPEATS 24

struct feed_work {
	struct rig *rig;
	struct model_feed *feed;
	const struct bulk_family *family; /* NULL if there is none yet */
	struct builder_options options;
	struct staging *staging;
	struct bulk_change change;
	struct model_state next;
	uint8_t number; /* of the next state, and of its run */
};

static int add_keys(struct feed_work *work, struct builder *builder)
{
	for (unsigned i = 0; i < MODEL_FEED_KEYS * (work->options.memory < MIB ? SPILLING_REPEATS : 1); i++) {
		unsigned number = i * 67 % MODEL_FEED_KEYS;
		enum key_state state = work->feed->key_states[work->number][number];
		struct key128 key = model_feed_key(number);
		struct model_text text = model_receipt(number);
		struct slice slice = TEXT_SLICE(text);

		if (state != KEY_ABSENT && builder_add(builder, 0, &key, work->options.keep_text ? &slice : NULL, 1,
						       state, &work->rig->err) < 0)
			return -1;
	}
	return 0;
}

static int build_run(struct feed_work *work)
{
	struct rig *rig = work->rig;
	struct builder *builder = NULL;
	struct builder_result built;
	bool appends = work->change.keep_runs > 0;

	for (unsigned key = 0; key < MODEL_FEED_KEYS; key++) {
		enum key_state state = rig_random(rig, 8) ? KEY_LISTED : KEY_EXCEPTED;

		if (appends && rig_random(rig, 3) == 0)
			state = KEY_DELETED;
		work->feed->key_states[work->number][key] =
			rig_random(rig, 10) < (appends ? 2 : 7) ? state : KEY_ABSENT;
	}

	int result =
		builder_create(sim_env(rig->sim), staging_run_path(work->staging), &work->options, &builder, &rig->err);

	if (result == 0)
		result = add_keys(work, builder) < 0 ? -1 : builder_finish(builder, &built, &rig->err);
	builder_destroy(&builder);
	return result;
}

static int merge_runs(struct feed_work *work)
{
	const struct model_version *version = &work->next.previous[0];
	size_t kept = work->change.keep_runs;
	struct run *runs[MODEL_RUNS];

	if (bulk_failure(work->family->current)) {
		work->rig->err = *bulk_failure(work->family->current);
		return -1;
	}
	for (size_t i = kept; i < version->run_count; i++)
		runs[i - kept] = bulk_run(work->family->current, i);
	for (unsigned key = 0; key < MODEL_FEED_KEYS; key++)
		work->feed->key_states[work->number][key] = model_state(work->feed, version, kept, key);
	return builder_merge(sim_env(work->rig->sim), staging_run_path(work->staging), &work->options, runs,
			     version->run_count - kept, kept == 0, &work->rig->err);
}

static bool is_damaged(const struct bulk *bulk)
{
	return bulk_failure(bulk) && bulk_failure(bulk)->code == EBADMSG;
}

static int stage(struct feed_work *work, enum feed_step step)
{
	struct rig *rig = work->rig;
	struct model_state *next = &work->next;
	size_t runs = next->current.run_count;
	size_t kept = step == FEED_LOAD ? 0 : step == FEED_APPEND ? runs : rig_random(rig, runs);

	next->previous_count += next->previous_count < PREVIOUS_VERSIONS_MAX;
	if (!work->family || is_damaged(work->family->current))
		next->previous_count = 0;
	memmove(next->previous + 1, next->previous, sizeof(next->previous) - sizeof(next->previous[0]));
	next->previous[0] = next->current;
	next->exists = true;
	next->current.runs[kept] = work->number;
	next->current.run_count = (uint8_t)(kept + 1);
	work->change.step = BULK_PUBLISH;
	work->change.keep_runs = kept;
	if (staging_create(sim_env(rig->sim), rig->dir, &work->staging, &rig->err) < 0)
		return -1;
	work->change.staging_id = staging_id(work->staging);
	return step == FEED_MERGE ? merge_runs(work) : build_run(work);
}

static int turn_ring(struct feed_work *work)
{
	struct model_state *next = &work->next;
	struct model_version ring[1 + PREVIOUS_VERSIONS_MAX] = { next->current };
	size_t count = 1 + next->previous_count, place = 1 + rig_random(work->rig, next->previous_count);

	memcpy(ring + 1, next->previous, sizeof(next->previous));
	work->change.step = BULK_RETURN;
	work->change.place = place;
	next->current = ring[place];
	for (size_t i = 1; i < count; i++)
		next->previous[i - 1] = ring[(place + i) % count];
	next->previous_count -= work->family && is_damaged(work->family->current) ? place : 0;
	return 0;
}

static int prepare(struct feed_work *work, enum feed_step step)
{
	struct model_state *next = &work->next;

	if (!next->exists || (!next->previous_count && (step == FEED_ROLLBACK || step == FEED_FREE_PREVIOUS)))
		return stage(work, FEED_LOAD);
	switch (step) {
	case FEED_ROLLBACK:
		return turn_ring(work);
	case FEED_FREE_PREVIOUS:
		work->change.step = BULK_FREE_PREVIOUS;
		next->previous_count = 0;
		return 0;
	case FEED_ANNOTATE:
		work->change.step = BULK_ANNOTATE;
		return 0;
	case FEED_DROP:
		work->change.step = BULK_DROP;
		*next = (struct model_state){ 0 };
		return 0;
	default:
		return stage(work, step == FEED_APPEND && next->current.run_count == MODEL_RUNS ? FEED_MERGE : step);
	}
}

static int publish(struct feed_work *work, unsigned index)
{
	struct rig *rig = work->rig;

	work->feed->states[work->number] = work->next;
	work->feed->newest = work->number;
	work->change.family = model_feed_names[index];
	work->change.generation = work->family ? work->family->generation : 0;
	work->change.note = slice_make(&work->number, 1);
	if (store_change_bulk(rig->store, &work->change, &rig->err) < 0)
		return -1;
	work->feed->current = rig->model.promised.states[index] = work->number;
	return 0;
}

bool rig_change_feed(struct rig *rig, unsigned feed, enum feed_step step)
{
	struct feed_work work = { rig, &rig->model.feeds[feed] };
	struct bulk_family *families = NULL;
	size_t count = 0;

	require(work.feed->newest + 1 < MODEL_STATES);
	if (!rig_ok(rig, store_list_bulk(rig->store, &families, &count, &rig->err)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (strcmp(families[i].name, model_feed_names[feed]) == 0)
			work.family = &families[i];
	work.options = (struct builder_options){ rig_random(rig, 10) ? MIB : 1, 1, 0.05, 512, .keep_text = feed == 1 };
	work.next = work.feed->states[work.feed->current];
	work.number = (uint8_t)(work.feed->newest + 1);

	bool done = rig_ok(rig, prepare(&work, step) < 0 ? -1 : publish(&work, feed));

	staging_destroy(&work.staging);
	bulk_families_free(&families, count);
	if (!done)
		rig_settle(rig);
	return done;
}
