#include "store/lsm/copy/checkpoint.h"

#include <stdlib.h>

#include "store/lsm/bulk/versions.h"
#include "store/lsm/files/layout.h"

#define ATTEMPTS 100

/* Returns how many runs seem damaged or gone, or -1. */
static int open_runs(struct checkpoint *checkpoint, const struct manifest_bulk *listed, struct bulk *current,
		     size_t *capacity, struct error *err)
{
	int gaps = 0;

	for (size_t i = 0; i < listed->version_count; i++) {
		const struct run_list *version = &listed->versions[i];

		if (array_reserve(&checkpoint->runs, capacity, checkpoint->run_count + version->count,
				  sizeof(*checkpoint->runs), err) < 0)
			return -1;
		for (size_t j = 0; j < version->count; j++) {
			if (manifest_bulk_find(listed, version->runs[j].number) < i)
				continue;

			struct checkpoint_run *run = &checkpoint->runs[checkpoint->run_count++];

			*run = (struct checkpoint_run){ version->runs[j].number };
			if (!i && !bulk_failure(current))
				run->run = run_hold(bulk_run(current, j));
			else if (lsm_open_run(checkpoint->store, run->number, &run->run, &run->failure) < 0)
				gaps++;
		}
	}
	return gaps;
}

/* Returns 1 if a run that could not be opened has left the manifest meanwhile. */
static int was_overtaken(const struct checkpoint *checkpoint, struct error *err)
{
	AUTO(manifest_free) struct manifest now = { 0 };
	int result = manifest_read(checkpoint->store->env, checkpoint->store->dir, MANIFEST_NAME, &now, err);

	for (size_t i = 0; result == 0 && i < checkpoint->run_count; i++)
		result = !checkpoint->runs[i].run && !manifest_names_file(&now, checkpoint->runs[i].number);
	return result;
}

static int try_opening(struct env *env, const char *dir, struct checkpoint *checkpoint, struct error *err)
{
	size_t capacity = 0;
	bool has_gaps = false;

	if (store_open(env, dir, &(struct store_options){ .mode = STORE_READ }, &checkpoint->store, err) < 0)
		return -1;

	const struct manifest *manifest = &checkpoint->store->tree->manifest;

	for (size_t i = 0; i < manifest->bulk_count; i++) {
		int gaps = open_runs(checkpoint, &manifest->bulks[i], checkpoint->store->bulks[i], &capacity, err);

		if (gaps < 0)
			return -1;
		has_gaps |= gaps > 0;
	}
	return has_gaps ? was_overtaken(checkpoint, err) : 0;
}

int checkpoint_open(struct env *env, const char *dir, struct checkpoint *checkpoint_r, struct error *err)
{
	*checkpoint_r = (struct checkpoint){ 0 };
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		int result = try_opening(env, dir, checkpoint_r, err);

		if (result <= 0)
			return result;
		checkpoint_close(checkpoint_r);
	}
	return error_code(err, EAGAIN, "%s changes too fast to be read; try again", dir);
}

void checkpoint_close(struct checkpoint *checkpoint)
{
	for (size_t i = 0; i < checkpoint->run_count; i++)
		run_release(&checkpoint->runs[i].run);
	free(checkpoint->runs);
	store_close(&checkpoint->store);
	*checkpoint = (struct checkpoint){ 0 };
}
