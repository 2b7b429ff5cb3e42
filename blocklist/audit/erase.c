#include "blocklist/audit/erase.h"

#include "blocklist/audit/keys.h"
#include "blocklist/families.h"

#define BATCH_DELETES 4096

struct eraser {
	struct store *store;
	struct audit_keys keys;
	struct buf name;
	struct batch batch;
	uint64_t deleted;
};

static int write_deletes(struct eraser *eraser, struct error *err)
{
	int result = eraser->batch.count || eraser->batch.encoded.failed
			     ? store_write(eraser->store, &eraser->batch, false, err)
			     : 0;

	batch_clear(&eraser->batch);
	return result;
}

static int consider(struct eraser *eraser, unsigned family, const struct cell *cell, struct error *err)
{
	struct slice name = slice_make(buf_string(&eraser->name), eraser->name.len);
	struct audit_record record;

	if (store_is_interrupted(eraser->store))
		return error_code(err, ECANCELED, "the daemon is stopping");
	if (audit_record_decode(cell->value, &record, err) < 0)
		return -1;

	/* The entry alone names the address where the MTA completed a bare name. */
	int found = slice_equal(record.entry, name) || slice_is_word(record.login, name.data);

	if (!found)
		found = audit_record_has(&eraser->keys, &record, AUDIT_SENDER, name, 0, err);
	if (!found)
		found = audit_record_has(&eraser->keys, &record, AUDIT_RECIPIENT, name, 0, err);
	if (found <= 0)
		return found;
	batch_delete(&eraser->batch, family, cell->key);
	eraser->deleted++;
	return eraser->batch.count < BATCH_DELETES ? 0 : write_deletes(eraser, err);
}

/* Each family is read whole, since one may hold a copy whose twin in the other has expired or was erased before. */
static int delete_from(struct eraser *eraser, unsigned family, struct error *err)
{
	struct snapshot *snapshot;
	struct scan *scan;
	struct cell cell;

	if (snapshot_take(eraser->store, &snapshot, err) < 0)
		return -1;

	int result = scan_open(snapshot, family, &(struct scan_range){ 0 }, &scan, err);

	snapshot_release(&snapshot);
	if (result < 0)
		return -1;
	eraser->deleted = 0;
	while (result == 0 && (result = scan_next(scan, &cell, err)) > 0)
		result = consider(eraser, family, &cell, err);
	scan_close(&scan);
	return result < 0 ? -1 : write_deletes(eraser, err);
}

/* It compacts even if nothing was found, for the sake of expired records and of an erasure that was cut short. */
static int erase(struct eraser *eraser, struct slice address, struct error *err)
{
	if (audit_name(&eraser->keys, address, &eraser->name, err) < 0 ||
	    delete_from(eraser, FAMILY_AUDIT_ADDRESS, err) < 0 || delete_from(eraser, FAMILY_AUDIT_TIME, err) < 0 ||
	    store_compact(eraser->store, FAMILY_AUDIT_TIME, err) < 0)
		return -1;
	return store_compact(eraser->store, FAMILY_AUDIT_ADDRESS, err);
}

int audit_erase(struct store *store, struct slice address, uint64_t *erased_r, struct error *err)
{
	struct eraser eraser = { .store = store };

	if (audit_keys_init(&eraser.keys, err) < 0)
		return -1;

	int result = erase(&eraser, address, err);

	*erased_r = eraser.deleted;
	batch_free(&eraser.batch);
	buf_free(&eraser.name);
	audit_keys_free(&eraser.keys);
	return result;
}
