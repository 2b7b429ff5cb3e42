#include "blocklist/lists/recovery.h"

#include "blocklist/db.h"
#include "blocklist/lists/amendment.h"

static int note_listing(void *context, const struct listing *listing, struct error *err)
{
	struct amendment *amendment = context;
	char name[LIST_NAME_MAX + 1];
	struct entry entry;

	slice_copy(listing->list, name, sizeof(name));

	const struct list list = view_find_or_default(amendment->view, name);
	struct catalog_record *record = catalog_claim(&amendment->catalog, name, err);

	if (!record)
		return -1;

	const struct catalog_record before = *record;

	record->kinds |= entry_parse(listing->entry, &entry) ? 0 : entry.kind;
	record->own |= !listing->from_fleet;
	if (!record->exists && list_suits(&list, listing)) {
		record->exists = true;
		record->allows = list_allows(&list);
	}
	if (record->dropping ||
	    (record->kinds == before.kinds && record->own == before.own && record->exists == before.exists))
		return 1;
	return catalog_put(&amendment->batch, record, err) < 0 ? -1 : 1;
}

int recover_lists(struct env *env, const char *dir, struct config *config, struct error *err)
{
	AUTO(db_close) struct db *db = NULL;

	if (db_open(env, dir, config, DB_WRITE, &db, err) < 0)
		return -1;

	AUTO(view_release) struct view *view = db_view(db);
	AUTO(amendment_free) struct amendment amendment = { 0 };

	if (amendment_init(&amendment, view, err) < 0 ||
	    listings_each(view->store, NULL, note_listing, &amendment, err) < 0)
		return -1;
	return amendment_commit(&amendment, err);
}
