#include "store/lsm/state.h"

struct layers *lsm_hold_layers(struct store *store)
{
	pthread_mutex_lock(&store->mutex);

	struct layers *layers = layers_hold(store->layers);

	pthread_mutex_unlock(&store->mutex);
	return layers;
}

int lsm_place_of(const struct store *store, unsigned family, struct error *err)
{
	if (family >= store->given_count)
		return error_code(err, EINVAL, "the store has no family %u", family);
	return store->places[family];
}

int lsm_need_writer(const struct store *store, struct error *err)
{
	return store->lock ? 0 : error_code(err, EROFS, "%s is open only for reading", store->dir);
}

uint64_t lsm_cutoff(const struct store *store, size_t family, uint64_t now)
{
	uint64_t time_to_live = store->families[family].time_to_live;

	return time_to_live && now > time_to_live ? now - time_to_live : 0;
}

uint64_t lsm_claim(struct store *store, struct claim *claim, uint64_t count)
{
	pthread_mutex_lock(&store->mutex);

	uint64_t first = store->next_number;

	store->next_number += count;
	*claim = (struct claim){ first, count };
	pthread_mutex_unlock(&store->mutex);
	return first;
}

bool store_exists(const struct store *store)
{
	return store_id(store) != 0;
}

uint64_t store_id(const struct store *store)
{
	struct layers *layers = lsm_hold_layers((struct store *)store);
	uint64_t id = layers->manifest.id;

	layers_release(&layers);
	return id;
}

struct read_counters *store_counters(struct store *store)
{
	return &store->counters;
}

void store_interrupt(struct store *store)
{
	store->interrupted = true;
}
