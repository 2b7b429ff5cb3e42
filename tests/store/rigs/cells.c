/* Compares the reads of a family of cells with the model. */
#include "tests/store/rigs/rig.h"

struct expected {
	struct rig *rig;
	unsigned family;
	struct model_row rows[MODEL_KEYS];
	uint64_t gone_before, kept_from; /* between the two lies a trim whose outcome is unknown */
};

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static void expect(struct expected *expected_r, struct rig *rig, unsigned family, uint64_t until)
{
	*expected_r = (struct expected){ .rig = rig, .family = family };
	model_replay(&rig->model, family, until, expected_r->rows);
	if (family == EXPIRING) {
		uint64_t expired = env_now(sim_env(rig->sim)) - model_families[family].time_to_live;

		expected_r->gone_before = later(expired, rig->model.promised.trimmed);
		expected_r->kept_from = later(expired, rig->model.trimmed);
	}
}

static uint64_t time_of(const struct expected *expected, struct model_cell cell)
{
	return expected->rig->model.batches[cell.batch].time;
}

static bool is_needed(const struct expected *expected, unsigned key, unsigned version)
{
	const struct model_row *row = &expected->rows[key];

	return version < row->count && time_of(expected, row->cells[version]) >= expected->kept_from;
}

static bool is_allowed(const struct expected *expected, unsigned key, unsigned version, struct slice value)
{
	const struct model_row *row = &expected->rows[key];

	if (version >= row->count || time_of(expected, row->cells[version]) < expected->gone_before)
		return false;

	struct model_text text = model_value(row->cells[version].batch, row->cells[version].change);

	return slice_equal(value, TEXT_SLICE(text));
}

static void check_get(const struct expected *expected, struct snapshot *snapshot, unsigned key)
{
	struct rig *rig = expected->rig;
	struct model_text text = model_key(key);
	struct buf value = { 0 };
	int found = snapshot ? snapshot_get(snapshot, expected->family, TEXT_SLICE(text), &value, &rig->err)
			     : store_get(rig->store, expected->family, TEXT_SLICE(text), &value, &rig->err);

	if (rig_ok(rig, found) &&
	    (found ? !is_allowed(expected, key, 0, buf_slice(&value)) : is_needed(expected, key, 0)))
		rig_fail(rig, "key %u of %s %s", key, model_families[expected->family].name,
			 found ? "has the wrong value" : "is missed");
	buf_free(&value);
}

static bool in_range(const struct scan_range *range, struct slice key)
{
	return slice_compare(key, range->start) >= 0 && (!range->end.len || slice_compare(key, range->end) < 0) &&
	       slice_starts_with(key, range->prefix);
}

/* The past may have been forgotten, as far as later changes pushed it out of the versions that are kept. */
static bool is_still_kept(const struct expected *then, const struct expected *now, unsigned key, unsigned version)
{
	struct model_cell cell = then->rows[key].cells[version];

	for (unsigned i = 0; i < now->rows[key].count; i++)
		if (now->rows[key].cells[i].batch == cell.batch && now->rows[key].cells[i].change == cell.change)
			return true;
	return false;
}

/* Takes the key's cells off the scan. `result` and `cell` are what it gave last; returns the same for the next key. */
static int check_row(const struct expected *then, const struct expected *now, unsigned key, unsigned versions,
		     struct scan *scan, struct cell *cell, int result)
{
	struct rig *rig = now->rig;
	struct model_text text = model_key(key);
	const char *family = model_families[now->family].name;
	unsigned version = 0;

	for (; result > 0 && slice_equal(cell->key, TEXT_SLICE(text)); version++) {
		if (version >= versions || !is_allowed(then, key, version, cell->value) ||
		    cell->timestamp / SECOND != time_of(then, then->rows[key].cells[version]) / SECOND)
			rig_fail(rig, "a scan of %s gives a wrong version %u of key %u", family, version, key);
		result = scan_next(scan, cell, &rig->err);
	}
	if (result >= 0 && version < versions && is_needed(then, key, version) &&
	    is_still_kept(then, now, key, version))
		rig_fail(rig, "a scan of %s misses version %u of key %u", family, version, key);
	return result;
}

static void check_scan(const struct expected *now, struct snapshot *snapshot, const struct scan_range *range)
{
	struct rig *rig = now->rig;
	struct expected then;
	struct scan *scan = NULL;
	struct cell cell;
	int result =
		scan_open(snapshot, now->family, range, &scan, &rig->err) < 0 ? -1 : scan_next(scan, &cell, &rig->err);

	expect(&then, rig, now->family, range->as_of ? range->as_of : UINT64_MAX);
	for (unsigned key = 0; result >= 0 && key < MODEL_KEYS; key++) {
		struct model_text text = model_key(key);

		if (in_range(range, TEXT_SLICE(text)))
			result = check_row(&then, now, key, range->all_versions ? MODEL_VERSIONS : 1, scan, &cell,
					   result);
	}
	if (rig_ok(rig, result) && result)
		rig_fail(rig, "a scan of %s gives a key out of order or range", model_families[now->family].name);
	scan_close(&scan);
}

void rig_check_family(struct rig *rig, struct snapshot *snapshot, unsigned family)
{
	struct expected expected;

	expect(&expected, rig, family, UINT64_MAX);
	for (unsigned key = 0; key < MODEL_KEYS; key++)
		check_get(&expected, snapshot, key);
	check_scan(&expected, snapshot, &(struct scan_range){ .all_versions = true });
}

static struct slice any_bound(struct rig *rig, struct model_text *text_r)
{
	*text_r = model_key((unsigned)rig_random(rig, MODEL_KEYS));
	return slice_make(text_r->data, rig_random(rig, 2) ? 0 : 1 + rig_random(rig, text_r->len));
}

void rig_check_some_reads(struct rig *rig)
{
	struct model_text start, end, prefix;
	struct scan_range range = { 0 };
	struct snapshot *snapshot = NULL;
	struct expected expected;

	range.start = any_bound(rig, &start);
	range.end = any_bound(rig, &end);
	range.prefix = any_bound(rig, &prefix);
	range.all_versions = rig_random(rig, 2);
	if (rig_random(rig, 3) == 0)
		range.as_of = env_now(sim_env(rig->sim)) - rig_random(rig, 100) * SECOND - SECOND / 2;
	expect(&expected, rig, (unsigned)rig_random(rig, RECEIPTS), UINT64_MAX);
	check_get(&expected, NULL, (unsigned)rig_random(rig, MODEL_KEYS));
	if (rig_ok(rig, snapshot_take(rig->store, &snapshot, &rig->err)))
		check_scan(&expected, snapshot, &range);
	snapshot_release(&snapshot);
}
