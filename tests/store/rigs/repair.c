#include "tests/store/rigs/repair.h"

#include "store/bulk/run_parts.h"
#include "store/repair.h"

static struct model_text text_of(struct slice key)
{
	struct model_text text = { .len = key.len };

	memcpy(text.data, key.data ? key.data : "", key.len);
	return text;
}

static void note_loss(void *context, const struct store_loss *loss)
{
	struct repair_report *report = context;

	slice_copy(slice_of(loss->file), report->file, sizeof(report->file));
	slice_copy(slice_of(loss->family), report->family, sizeof(report->family));
	report->lost += loss->lost;
	report->lost_more = loss->lost_more;
	report->in_bulk = loss->in_bulk;
	report->in_previous = loss->in_previous;
	report->after = text_of(loss->after);
	report->before = text_of(loss->before);
}

bool repair_run(struct rig *rig, bool dry_run, struct repair_report *report_r)
{
	const struct repair_options options = { model_families,     MODEL_FAMILIES,      1U << QUIET,
						.dry_run = dry_run, .report = note_loss, .context = report_r };

	*report_r = (struct repair_report){ 0 };
	report_r->files = store_repair(sim_env(rig->sim), rig->dir, &options, report_r->folder, &rig->err);
	return rig_ok(rig, report_r->files);
}

static bool was_written(const struct model *model, unsigned family, unsigned key, struct slice value)
{
	for (size_t i = 0; i < model->batch_count; i++) {
		for (unsigned j = 0; j < model->batches[i].change_count; j++) {
			const struct model_change *change = &model->batches[i].changes[j];
			struct model_text text = model_value(i, j);

			if (change->family == family && change->key == key && !change->deletes &&
			    slice_equal(value, TEXT_SLICE(text)))
				return true;
		}
	}
	return false;
}

/* A key in the gap may be gone, or be back at an older value. Every other must be as the model has it. */
static void check_gap(struct rig *rig, unsigned family, const struct repair_report *report)
{
	uint64_t ttl = model_families[family].time_to_live, expired = ttl ? env_now(sim_env(rig->sim)) - ttl : 0;
	struct model_row rows[MODEL_KEYS];
	AUTO(buf_free) struct buf value = { 0 };
	uint64_t changed = 0;

	model_replay(&rig->model, family, UINT64_MAX, rows);
	for (unsigned key = 0; key < MODEL_KEYS; key++) {
		struct model_text text = model_key(key),
				  wanted = model_value(rows[key].cells[0].batch, rows[key].cells[0].change);
		uint64_t time = rig->model.batches[rows[key].cells[0].batch].time;
		bool live = rows[key].count && time >= expired && (!ttl || time >= rig->model.trimmed);
		int found = store_get(rig->store, family, TEXT_SLICE(text), &value, &rig->err);

		rig_ok(rig, found);
		if (found ? live && slice_equal(buf_slice(&value), TEXT_SLICE(wanted)) : !live)
			continue;
		if (slice_compare(TEXT_SLICE(text), TEXT_SLICE(report->after)) < 0 ||
		    (report->before.len && slice_compare(TEXT_SLICE(text), TEXT_SLICE(report->before)) > 0))
			rig_fail(rig, "key %u changed outside the gap that the repair reported", key);
		if (found && !was_written(&rig->model, family, key, buf_slice(&value)))
			rig_fail(rig, "key %u has a value that it was never given", key);
		changed++;
	}
	/* The key after the gap is not counted if only its newer versions are lost. */
	if (changed > report->lost + 1)
		rig_fail(rig, "more keys changed than the repair reported");
}

/* Takes the keys that the runs have lost out of the model, and gives their count. */
static uint64_t forget_lost_keys(struct rig *rig, struct model_feed *feed, struct bulk *bulk)
{
	const struct model_version *version = &feed->states[feed->current].current;
	uint64_t lost = 0;

	assert_int_equal(bulk_run_count(bulk), version->run_count);
	for (size_t i = 0; i < version->run_count; i++) {
		for (unsigned key = 0; key < MODEL_FEED_KEYS; key++) {
			uint8_t *wanted = &feed->key_states[version->runs[i]][key];
			struct key128 digest = model_feed_key(key);
			enum key_state state = KEY_ABSENT;

			rig_ok(rig, run_get(bulk_run(bulk, i), &digest, 1, &state, &rig->err));
			/* The oldest run has no need of its deletions. */
			if (state == KEY_ABSENT && *wanted != KEY_ABSENT && (i || *wanted != KEY_DELETED)) {
				*wanted = KEY_ABSENT;
				lost++;
			}
		}
	}
	return lost;
}

static void check_feed_loss(struct rig *rig, const struct repair_report *report)
{
	size_t count, index = strcmp(report->family, model_feed_names[0]) != 0;
	struct model_feed *feed = &rig->model.feeds[index];
	struct bulk_family *families;

	require(rig_ok(rig, store_list_bulk(rig->store, &families, &count, &rig->err)) && count == MODEL_FEEDS);
	if (report->in_previous) {
		assert_true(families[index].previous_count < feed->states[feed->current].previous_count);
	} else {
		uint64_t lost = forget_lost_keys(rig, feed, families[index].current);

		if (families[index].lost_keys != report->lost || (lost != report->lost && !report->lost_more))
			rig_fail(rig, "the feed did not lose what the repair reported");
	}
	feed->states[feed->current].previous_count = families[index].previous_count;
	bulk_families_free(&families, count);
}

/* The receipts say which batches are left. */
static size_t check_wal_loss(struct rig *rig, const struct repair_report *report)
{
	struct model *model = &rig->model;
	uint64_t changes = 0;
	size_t gone = 0;

	for (size_t i = 0; i < model->batch_count; i++)
		model->batches[i].failed = true;
	rig_settle(rig);
	for (size_t i = 0; i < model->batch_count; i++) {
		gone += !model->batches[i].present;
		changes += model->batches[i].present ? 0 : model->batches[i].change_count + 1U;
	}
	if (changes != report->lost && !report->lost_more)
		rig_fail(rig, "the WAL did not lose what the repair reported");
	return gone;
}

size_t repair_check(struct rig *rig, const struct repair_report *report)
{
	struct store_options options = rig_options(STORE_WRITE);
	bool in_table = report->lost && report->family[0] && !report->in_bulk;
	struct snapshot *snapshot = NULL;
	size_t gone = 0;

	rig_ok(rig, store_open(sim_env(rig->sim), rig->dir, &options, &rig->store, &rig->err));
	assert_int_equal(rig_verify(rig), 0);
	if (report->lost && report->in_bulk)
		check_feed_loss(rig, report);
	else if (report->lost && !in_table)
		gone = check_wal_loss(rig, report);
	else if (!in_table)
		rig_settle(rig);
	rig_write(rig, (struct model_change[]){ { PLAIN, 1 }, { VERSIONED, 2 } }, 2, true);
	rig_ok(rig, snapshot_take(rig->store, &snapshot, &rig->err));
	for (unsigned family = 0; family < RECEIPTS; family++) {
		if (in_table && strcmp(report->family, model_families[family].name) == 0)
			check_gap(rig, family, report);
		else
			rig_check_family(rig, snapshot, family);
	}
	snapshot_release(&snapshot);
	rig_check_feeds(rig);
	return gone;
}
