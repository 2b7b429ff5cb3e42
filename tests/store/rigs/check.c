#include "tests/store/rigs/rig.h"

static bool read_receipts(struct rig *rig, bool present_r[MODEL_BATCHES])
{
	struct snapshot *snapshot = NULL;
	struct scan *scan = NULL;
	struct cell cell;
	int result = snapshot_take(rig->store, &snapshot, &rig->err);

	if (result == 0)
		result = scan_open(snapshot, RECEIPTS, &(struct scan_range){ 0 }, &scan, &rig->err);
	while (result >= 0 && (result = scan_next(scan, &cell, &rig->err)) > 0) {
		if (cell.key.len != 4 || load_be32(cell.key.data) >= rig->model.batch_count)
			rig_fail(rig, "a receipt that was never written");
		present_r[load_be32(cell.key.data)] = true;
	}
	scan_close(&scan);
	snapshot_release(&snapshot);
	return rig_ok(rig, result);
}

static void settle_batches(struct rig *rig)
{
	bool present[MODEL_BATCHES] = { false }, lost = false;

	if (!read_receipts(rig, present))
		return;
	for (size_t i = 0; i < rig->model.batch_count; i++) {
		struct model_batch *batch = &rig->model.batches[i];

		if (!batch->failed && batch->present && !present[i]) {
			if (i < rig->model.promised.batches)
				rig_fail(rig, "batch %zu was acknowledged, and is lost", i);
			lost = true;
		}
		if (!batch->failed && present[i] && (lost || !batch->present))
			rig_fail(rig, lost ? "batch %zu outlived an earlier one" : "batch %zu came back", i);
		batch->present = present[i];
	}
}

static const struct bulk_family *find_feed(const struct bulk_family *families, size_t count, unsigned feed)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(families[i].name, model_feed_names[feed]) == 0)
			return &families[i];
	return NULL;
}

static void settle_feed(struct rig *rig, unsigned index, const struct bulk_family *family)
{
	struct model_feed *feed = &rig->model.feeds[index];

	for (size_t state = rig->model.promised.states[index]; state <= feed->newest; state++) {
		if (family ? family->note.len == 1 && (uint8_t)family->note.data[0] == state
			   : !feed->states[state].exists) {
			feed->current = state;
			return;
		}
	}
	rig_fail(rig, "feed %u went back on state %zu", index, rig->model.promised.states[index]);
}

static void visit_feeds(struct rig *rig, void (*visit)(struct rig *, unsigned, const struct bulk_family *))
{
	struct bulk_family *families = NULL;
	size_t count = 0;

	if (!rig_ok(rig, store_list_bulk(rig->store, &families, &count, &rig->err)))
		return;
	for (unsigned feed = 0; feed < MODEL_FEEDS; feed++)
		visit(rig, feed, find_feed(families, count, feed));
	bulk_families_free(&families, count);
}

void rig_settle(struct rig *rig)
{
	struct fault fault = sim_set_fault(rig->sim, (struct fault){ 0 });

	settle_batches(rig);
	visit_feeds(rig, settle_feed);
	sim_set_fault(rig->sim, fault);
}

static enum key_state state_in_force(const struct model_feed *feed, unsigned key)
{
	enum key_state state = model_state(feed, &feed->states[feed->current].current, 0, key);

	return state == KEY_DELETED ? KEY_ABSENT : state;
}

static void check_feed_lookups(struct rig *rig, const struct model_feed *feed, struct bulk *bulk)
{
	enum { AT_ONCE = MODEL_FEED_KEYS / 8 };
	struct key128 keys[AT_ONCE];
	enum key_state states[AT_ONCE];

	for (unsigned first = 0; first < MODEL_FEED_KEYS; first += AT_ONCE) {
		for (unsigned i = 0; i < AT_ONCE; i++)
			keys[i] = model_feed_key(first + i);
		if (!rig_ok(rig, bulk_get(bulk, keys, AT_ONCE, states, &rig->err)))
			continue;
		for (unsigned i = 0; i < AT_ONCE; i++)
			if (states[i] != state_in_force(feed, first + i))
				rig_fail(rig, "feed key %u has the wrong state, %d", first + i, states[i]);
	}
}

static void check_feed_cursor(struct rig *rig, const struct model_feed *feed, struct bulk *bulk, bool with_text)
{
	struct bulk_cursor *cursor = NULL;
	struct bulk_item item;
	int result = bulk_cursor_open(bulk, &cursor, &rig->err);

	for (unsigned key = 0; result >= 0 && key < MODEL_FEED_KEYS; key++) {
		if (state_in_force(feed, key) == KEY_ABSENT ||
		    (result = bulk_cursor_next(cursor, &item, &rig->err)) < 0)
			continue;

		struct model_text text = model_receipt(key);

		if (!result || !key128_equal(item.key, model_feed_key(key)) ||
		    item.state != state_in_force(feed, key) ||
		    !slice_equal(item.text, slice_make(text.data, with_text ? text.len : 0)))
			rig_fail(rig, "a feed's cursor is wrong at key %u", key);
	}
	if (result >= 0 && (result = bulk_cursor_next(cursor, &item, &rig->err)) > 0)
		rig_fail(rig, "a feed's cursor goes on too long");
	rig_ok(rig, result);
	bulk_cursor_close(&cursor);
}

static void check_feed(struct rig *rig, unsigned index, const struct bulk_family *family)
{
	const struct model_feed *feed = &rig->model.feeds[index];

	settle_feed(rig, index, family);
	if (!family)
		return;
	if (family->previous_count != feed->states[feed->current].previous_count)
		rig_fail(rig, "feed %u is wrong about its previous versions", index);
	check_feed_lookups(rig, feed, family->current);
	check_feed_cursor(rig, feed, family->current, index == 1);
	if (!bulk_is_warm(family->current) && rig_random(rig, 2)) {
		rig_ok(rig, bulk_warm(family->current, NULL, &rig->err));
		check_feed_lookups(rig, feed, family->current);
	}
}

void rig_check_feeds(struct rig *rig)
{
	visit_feeds(rig, check_feed);
}

void rig_check_all(struct rig *rig)
{
	struct snapshot *snapshot = NULL;

	if (rig_random(rig, 2))
		rig_ok(rig, store_warm(rig->store, NULL, &rig->err));
	if (rig_ok(rig, snapshot_take(rig->store, &snapshot, &rig->err)))
		for (unsigned family = 0; family < RECEIPTS; family++)
			rig_check_family(rig, snapshot, family);
	snapshot_release(&snapshot);
	rig_check_feeds(rig);
}

static void excuse_damage(void *context, const struct error *damage)
{
	struct rig *rig = context;

	rig->err = *damage;
	rig_ok(rig, -1);
}

int rig_verify(struct rig *rig)
{
	struct error err;
	int damaged = store_verify(rig->store, excuse_damage, rig, &err);

	if (damaged < 0)
		excuse_damage(rig, &err);
	return damaged;
}

void rig_check_reopened(struct rig *rig, enum store_mode mode)
{
	if (!rig_open(rig, mode))
		return;
	rig_check_all(rig);
	rig_verify(rig);
}

void rig_check_copy(struct rig *rig, const char *dir, struct promises promised)
{
	struct rig *copy = rig_clone(rig);

	rig_describe(copy, ", in %s", dir);
	copy->dir = dir;
	copy->model.promised = promised;
	rig_check_reopened(copy, STORE_READ);
	rig_destroy(&copy);
}
