#include "blocklist/state/recovery.h"

#include "blocklist/state/db.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/lists/listing_batch.h"

/* A feed of patterns is vital, since one lost line can leave many others in doubt. */
void recovery_describe_feed(struct slice bytes, double *rate_r, bool *vital_r)
{
	AUTO(feed_note_free) struct feed_note note = { 0 };
	struct error ignored;

	if (feed_note_decode(bytes, &note, &ignored) < 0)
		return;
	*rate_r = note.current.rate;
	*vital_r = note.current.pattern_chunks;
}

/* The feed no longer matches its source, so neither `update` nor the source's server may find it unchanged. */
int recovery_amend_note(struct buf *bytes, struct bulk *left, uint64_t *lost, struct error *err)
{
	AUTO(feed_note_free) struct feed_note note = { 0 };

	if (feed_note_decode(buf_slice(bytes), &note, err) < 0)
		return -1;

	struct feed_version *version = &note.current;
	uint64_t entries = less_or_zero(version->entries, *lost);

	/* A key is one entry only in a feed of one run without patterns. A run that is lost whole counts as one key. */
	if ((bulk_run_count(left) > 1 || version->pattern_chunks || *lost == 1) &&
	    feed_count_left(version, left, &entries, err) < 0)
		return -1;
	*lost = less_or_zero(version->entries, entries);
	version->entries = entries;
	memset(version->content, '0', sizeof(version->content) - 1);
	json_object_del(note.update, "fingerprint");
	buf_clear(bytes);
	feed_note_encode(bytes, &note);
	return buf_check(bytes, err);
}

/* Without this a list that only tags, and has no section to say so, would come back refusing mail. */
static int recall_nature(struct listing_batch *listing_batch, const char *name, const struct listing *listing,
			 struct error *err)
{
	struct list list = view_find_or_default(listing_batch->view, name);

	if (config_find_list(listing_batch->view->config, name) || listing->from_fleet)
		return 0;
	list.settings.action = listing->action;
	list.settings.roles = listing->roles;
	return listing_batch_choose(listing_batch, &list, err);
}

/* The listing is put again only for what that does to the listing_batch's catalog. The batch is never written. */
static int note_listing(void *context, const struct listing *listing, struct error *err)
{
	struct listing_batch *listing_batch = context;
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));

	const struct catalog_record *record = catalog_find(&listing_batch->catalog, name);

	if (record && record->dropping)
		return 1;
	if ((!record && recall_nature(listing_batch, name, listing, err) < 0) ||
	    listing_batch_put(listing_batch, listing, err) < 0)
		return -1;
	batch_clear(&listing_batch->batch);
	text_map_free(&listing_batch->pending);
	return 1;
}

int recover_lists(struct env *env, const char *dir, struct config *config, struct error *err)
{
	AUTO(db_close) struct db *db = NULL;

	if (db_open(env, dir, config, DB_WRITE, &db, err) < 0)
		return -1;

	AUTO(view_release) struct view *view = db_view(db);
	AUTO(listing_batch_free) struct listing_batch listing_batch = { 0 };

	if (listing_batch_begin_with_catalog(&listing_batch, view, err) < 0 ||
	    listings_each(view->store, NULL, note_listing, &listing_batch, err) < 0)
		return -1;
	for (size_t i = 0; i < listing_batch.catalog.count; i++)
		if (catalog_put(&listing_batch.batch, &listing_batch.catalog.records[i], err) < 0)
			return -1;
	return listing_batch_write(&listing_batch, true, err);
}
