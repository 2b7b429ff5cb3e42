#include "blocklist/service/erase/trail.h"

#include "base/words.h"
#include "blocklist/mail/person.h"
#include "blocklist/state/audit/keys.h"
#include "blocklist/state/lists/cells.h"

#define BATCH_DELETES 4096

struct eraser {
	struct store *store;
	struct audit_keys keys;
	struct buf name;
	struct person person;
	struct batch batch;
	enum family family;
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

static int consider(void *context, const struct cell *cell, struct error *err)
{
	struct eraser *eraser = context;
	struct slice name = slice_make(buf_string(&eraser->name), eraser->name.len);
	struct audit_record record;

	if (store_is_interrupted(eraser->store))
		return error_code(err, ECANCELED, "the daemon is stopping");
	if (audit_record_decode(cell->value, &record, err) < 0)
		return -1;

	/* The entry alone names the address where the MTA completed a bare name. */
	int found = slice_equal(record.entry, name) || person_is(&eraser->person, record.scope) ||
		    person_is(&eraser->person, record.mail.login);
	/* The site's delimiters say nothing of other sites' senders, where ann-marie is not ann. */
	bool is_ours =
		record.mail.login.len || same_name(after_last(record.mail.recipient, '@'), after_last(name, '@'));

	eraser->keys.delimiters = is_ours ? eraser->person.delimiters : NULL;
	if (!found)
		found = audit_record_has(&eraser->keys, &record, AUDIT_SENDER, name, 0, err);
	eraser->keys.delimiters = eraser->person.delimiters;
	if (!found)
		found = audit_record_has(&eraser->keys, &record, AUDIT_RECIPIENT, name, 0, err);
	if (found <= 0)
		return found < 0 ? -1 : 1;
	batch_delete(&eraser->batch, eraser->family, cell->key);
	eraser->deleted++;
	return eraser->batch.count < BATCH_DELETES || write_deletes(eraser, err) == 0 ? 1 : -1;
}

/* Each family is read whole, since one may hold a copy whose twin in the other has expired or was erased before. */
static int delete_from(struct eraser *eraser, unsigned family, struct error *err)
{
	eraser->family = family;
	eraser->deleted = 0;
	return cells_each(eraser->store, family, &(struct scan_range){ 0 }, consider, eraser, err) < 0
		       ? -1
		       : write_deletes(eraser, err);
}

/* It compacts even if nothing was found, for the sake of expired records and of an erasure that was cut short. */
static int erase(struct eraser *eraser, struct slice address, struct error *err)
{
	if (audit_name(&eraser->keys, address, &eraser->name, err) < 0)
		return -1;
	entry_set(&eraser->person.address, ENTRY_ADDRESS, buf_slice(&eraser->name));
	if (delete_from(eraser, FAMILY_AUDIT_ADDRESS, err) < 0 || delete_from(eraser, FAMILY_AUDIT_TIME, err) < 0 ||
	    store_compact(eraser->store, FAMILY_AUDIT_TIME, err) < 0)
		return -1;
	return store_compact(eraser->store, FAMILY_AUDIT_ADDRESS, err);
}

int audit_erase(struct store *store, struct slice address, const char *delimiters, uint64_t *erased_r,
		struct error *err)
{
	struct eraser eraser = { .store = store, .person.delimiters = delimiters };

	if (audit_keys_init(&eraser.keys, err) < 0)
		return -1;

	int result = erase(&eraser, address, err);

	*erased_r = eraser.deleted;
	batch_free(&eraser.batch);
	buf_free(&eraser.name);
	audit_keys_free(&eraser.keys);
	return result;
}
