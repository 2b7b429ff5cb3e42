#include "blocklist/lists/recovery.h"

#include "blocklist/db.h"
#include "blocklist/lists/amendment.h"

/* Without this a list that only tags, and has no section to say so, would come back refusing mail. */
static int recall_nature(struct amendment *amendment, const char *name, const struct listing *listing,
			 struct error *err)
{
	struct list list = view_find_or_default(amendment->view, name);

	if (config_find_list(amendment->view->config, name) || listing->from_fleet)
		return 0;
	list.settings.action = listing->action;
	list.settings.roles = listing->roles;
	return amendment_choose(amendment, &list, err);
}

/* The listing is put again only for what that does to the amendment's catalog. The batch is never written. */
static int note_listing(void *context, const struct listing *listing, struct error *err)
{
	struct amendment *amendment = context;
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));

	const struct catalog_record *record = catalog_find(&amendment->catalog, name);

	if (record && record->dropping)
		return 1;
	if ((!record && recall_nature(amendment, name, listing, err) < 0) || amendment_put(amendment, listing, err) < 0)
		return -1;
	batch_clear(&amendment->batch);
	json_object_clear(amendment->pending);
	return 1;
}

int recover_lists(struct env *env, const char *dir, struct config *config, struct error *err)
{
	AUTO(db_close) struct db *db = NULL;

	if (db_open(env, dir, config, DB_WRITE, &db, err) < 0)
		return -1;

	AUTO(view_release) struct view *view = db_view(db);
	AUTO(amendment_free) struct amendment amendment = { 0 };

	if (amendment_begin_with_catalog(&amendment, view, err) < 0 ||
	    listings_each(view->store, NULL, note_listing, &amendment, err) < 0)
		return -1;
	for (size_t i = 0; i < amendment.catalog.count; i++)
		if (catalog_put(&amendment.batch, &amendment.catalog.records[i], err) < 0)
			return -1;
	return amendment_commit(&amendment, err);
}
