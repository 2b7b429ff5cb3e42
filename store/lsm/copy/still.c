#include "store/lsm/copy/still.h"

#include <stdlib.h>

#include "store/lsm/bulk/versions.h"
#include "store/lsm/files/layout.h"

#define ATTEMPTS 100

/* Returns how many runs seem damaged or gone, or -1. */
static int open_runs(struct still *still, const struct manifest_bulk *listed, struct bulk *current, size_t *capacity,
		     struct error *err)
{
	size_t count = listed->current.count;
	int gaps = 0;

	if (array_reserve(&still->runs, capacity, still->run_count + count + listed->previous.count,
			  sizeof(*still->runs), err) < 0)
		return -1;
	for (size_t i = 0; i < count + listed->previous.count; i++) {
		uint64_t number = i < count ? listed->current.runs[i].number : listed->previous.runs[i - count].number;

		if (i >= count && run_list_find(&listed->current, number) < count)
			continue;

		struct still_run *run = &still->runs[still->run_count++];

		*run = (struct still_run){ number };
		if (i < count && !bulk_failure(current))
			run->run = run_hold(bulk_run(current, i));
		else if (lsm_open_run(still->store, number, &run->run, &run->failure) < 0)
			gaps++;
	}
	return gaps;
}

/* Returns 1 if a run that could not be opened has left the manifest meanwhile. */
static int was_overtaken(const struct still *still, struct error *err)
{
	struct manifest now = { 0 };
	struct buf bytes = { 0 };
	char path[PATH_MAX];
	int result = -1;

	if (path_format(path, err, "%s/" MANIFEST_NAME, still->store->dir) == 0 &&
	    env_read_file(still->store->env, path, &bytes, err) == 0)
		result = manifest_decode(buf_slice(&bytes), path, &now, err);
	for (size_t i = 0; result == 0 && i < still->run_count; i++)
		result = !still->runs[i].run && !manifest_names_file(&now, still->runs[i].number);
	manifest_free(&now);
	buf_free(&bytes);
	return result;
}

static int try_opening(struct env *env, const char *dir, struct still *still, struct error *err)
{
	size_t capacity = 0;
	bool has_gaps = false;

	if (store_open(env, dir, &(struct store_options){ .mode = STORE_READ }, &still->store, err) < 0)
		return -1;

	const struct manifest *manifest = &still->store->layers->manifest;

	for (size_t i = 0; i < manifest->bulk_count; i++) {
		int gaps = open_runs(still, &manifest->bulks[i], still->store->bulks[i], &capacity, err);

		if (gaps < 0)
			return -1;
		has_gaps |= gaps > 0;
	}
	return has_gaps ? was_overtaken(still, err) : 0;
}

int still_open(struct env *env, const char *dir, struct still *still_r, struct error *err)
{
	*still_r = (struct still){ 0 };
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int result = try_opening(env, dir, still_r, err);

		if (result <= 0)
			return result;
		still_close(still_r);
	}
	return error_code(err, EAGAIN, "%s changes too fast to be read; try again", dir);
}

void still_close(struct still *still)
{
	for (size_t i = 0; i < still->run_count; i++)
		run_release(&still->runs[i].run);
	free(still->runs);
	store_close(&still->store);
	*still = (struct still){ 0 };
}
