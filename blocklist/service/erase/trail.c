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

	const struct erasures *erasures; /* if not NULL, the address is sought by digest in each record */
	struct audit_keys candidates;
	struct buf candidate;
};

static int write_deletes(struct eraser *eraser, struct error *err)
{
	int result = eraser->batch.count || eraser->batch.encoded.failed
			     ? store_write(eraser->store, &eraser->batch, false, err)
			     : 0;

	batch_clear(&eraser->batch);
	return result;
}

static int set_address(struct eraser *eraser, struct slice address, struct error *err)
{
	buf_clear(&eraser->name);
	if (audit_name(&eraser->keys, address, &eraser->name, err) < 0)
		return -1;
	entry_set(&eraser->person.address, ENTRY_ADDRESS, buf_slice(&eraser->name));
	return 0;
}

static int has_address(struct eraser *eraser, const struct audit_record *record, struct error *err)
{
	struct slice name = slice_make(buf_string(&eraser->name), eraser->name.len);
	/* The entry alone names the address where the MTA completed a bare name. */
	int found = slice_equal(record->entry, name) || person_is(&eraser->person, record->scope) ||
		    person_is(&eraser->person, record->mail.login);
	/* The site's delimiters say nothing of other sites' senders, where ann-marie is not ann. */
	bool is_ours =
		record->mail.login.len || same_name(after_last(record->mail.recipient, '@'), after_last(name, '@'));

	eraser->keys.delimiters = is_ours ? eraser->person.delimiters : NULL;
	if (!found)
		found = audit_record_has(&eraser->keys, record, AUDIT_SENDER, name, 0, err);
	eraser->keys.delimiters = eraser->person.delimiters;
	return found ? found : audit_record_has(&eraser->keys, record, AUDIT_RECIPIENT, name, 0, err);
}

static int try_name(struct eraser *eraser, const struct audit_record *record, struct slice name, struct error *err)
{
	struct erasure found;

	if (erasures_find(eraser->erasures, name, record->time, &found, err) < 0)
		return -1;
	return !found.time                                             ? 0
	       : set_address(eraser, slice_of(found.address), err) < 0 ? -1
								       : has_address(eraser, record, err);
}

/* A digest only tells which address to ask about, so the same records go as on the host that knew it. */
static int has_erased_address(struct eraser *eraser, const struct audit_record *record, struct error *err)
{
	const struct slice texts[] = { record->mail.sender,     record->mail.recipient, record->from,
				       record->header_address,  record->mailbox,        record->mail.login,
				       record->scope,           record->entry,          record->other_headers[0],
				       record->other_headers[1] };
	const struct search *search = &eraser->candidates.search;
	int found = 0;

	for (const struct slice *text = texts; !found && text < texts + COUNT_OF(texts); text++) {
		if (!has_char(*text, '@'))
			continue;
		buf_clear(&eraser->candidate);
		found = audit_name(&eraser->candidates, *text, &eraser->candidate, err) < 0
				? -1
				: try_name(eraser, record, buf_slice(&eraser->candidate), err);
		for (size_t i = 0; !found && i < search->count; i++)
			if (!slice_equal(search_key_text(search, &search->keys[i]), buf_slice(&eraser->candidate)))
				found = try_name(eraser, record, search_key_text(search, &search->keys[i]), err);
	}
	return found;
}

static int consider(void *context, const struct cell *cell, struct error *err)
{
	struct eraser *eraser = context;
	struct audit_record record;

	if (store_is_interrupted(eraser->store))
		return error_code(err, ECANCELED, "the daemon is stopping");
	if (audit_record_decode(cell->value, &record, err) < 0)
		return -1;

	int found = (eraser->erasures ? has_erased_address : has_address)(eraser, &record, err);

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
static int erase(struct eraser *eraser, uint64_t *erased_r, struct error *err)
{
	if (delete_from(eraser, FAMILY_AUDIT_ADDRESS, err) < 0 || delete_from(eraser, FAMILY_AUDIT_TIME, err) < 0 ||
	    store_compact(eraser->store, FAMILY_AUDIT_TIME, err) < 0)
		return -1;
	*erased_r = eraser->deleted;
	return store_compact(eraser->store, FAMILY_AUDIT_ADDRESS, err);
}

static void eraser_free(struct eraser *eraser)
{
	batch_free(&eraser->batch);
	buf_free(&eraser->name);
	buf_free(&eraser->candidate);
	audit_keys_free(&eraser->keys);
	audit_keys_free(&eraser->candidates);
}

int audit_erase(struct store *store, struct slice address, const char *delimiters, uint64_t *erased_r,
		struct error *err)
{
	AUTO(eraser_free) struct eraser eraser = { .store = store, .person.delimiters = delimiters };

	return audit_keys_init(&eraser.keys, err) < 0 || set_address(&eraser, address, err) < 0
		       ? -1
		       : erase(&eraser, erased_r, err);
}

int audit_erasure_digest(struct slice address, struct erasure_digest *digest_r, struct error *err)
{
	AUTO(eraser_free) struct eraser eraser = { 0 };

	return audit_keys_init(&eraser.keys, err) < 0 || set_address(&eraser, address, err) < 0
		       ? -1
		       : erasure_digest_of(buf_slice(&eraser.name), digest_r, err);
}

int audit_erase_by_digest(struct store *store, const struct erasures *erasures, uint64_t *erased_r, struct error *err)
{
	AUTO(eraser_free)
	struct eraser eraser = { .store = store,
				 .person.delimiters = erasures->config->all_delimiters,
				 .erasures = erasures };

	return audit_keys_init(&eraser.keys, err) < 0 || audit_keys_init(&eraser.candidates, err) < 0
		       ? -1
		       : erase(&eraser, erased_r, err);
}
