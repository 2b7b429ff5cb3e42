#include "blocklist/state/hosts.h"

#include <unistd.h>

#include "blocklist/state/bookkeeping.h"

struct name_key {
	char bytes[5];
};

static struct name_key name_key(uint32_t host)
{
	struct name_key key = { { ROW_NAME } };

	save_be32(key.bytes + 1, host);
	return key;
}

struct host_name host_own_name(const struct config *config)
{
	struct host_name name = { "" };

	if (config->fleet_name)
		slice_copy(slice_of(config->fleet_name), name.text, sizeof(name.text));
	else
		gethostname(name.text, sizeof(name.text) - 1);
	return name;
}

int host_name_of(struct store *store, uint32_t host, struct buf *name, struct error *err)
{
	const struct name_key key = name_key(host);

	return store_get(store, FAMILY_FLEET, slice_make(key.bytes, sizeof(key.bytes)), name, err);
}

int host_remember(struct store *store, uint64_t id, struct slice name, struct error *err)
{
	const struct name_key key = name_key((uint32_t)(id >> 32));
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(buf_free) struct buf known = { 0 };
	int result = host_name_of(store, (uint32_t)(id >> 32), &known, err);

	if (result == 0 || (result > 0 && !slice_equal(buf_slice(&known), name))) {
		batch_put(&batch, FAMILY_FLEET, slice_make(key.bytes, sizeof(key.bytes)), name);
		result = store_write(store, &batch, false, err);
	}
	return result < 0 ? -1 : 0;
}
