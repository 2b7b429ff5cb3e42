#include "blocklist/state/changes/update_failure.h"

#include <stdio.h>

#include "blocklist/state/changes/log.h"

static struct slice key_of(const char *list, char scratch[LIST_NAME_MAX + 2])
{
	snprintf(scratch, LIST_NAME_MAX + 2, "%c%s", CHANGE_ROW_UPDATE_FAILURE, list);
	return slice_of(scratch);
}

int update_failure_read(struct store *store, const char *list, struct buf *text, struct error *err)
{
	char key[LIST_NAME_MAX + 2];

	return store_get(store, FAMILY_CHANGES, key_of(list, key), text, err);
}

int update_failure_write(struct store *store, const char *list, struct slice text, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	char key[LIST_NAME_MAX + 2];

	if (text.len)
		batch_put(&batch, FAMILY_CHANGES, key_of(list, key), text);
	else
		batch_delete(&batch, FAMILY_CHANGES, key_of(list, key));
	return store_write(store, &batch, true, err);
}
