#include <stdlib.h>

#include "store/common/unique.h"
#include "store/lsm/bulk/versions.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/background.h"
#include "store/lsm/maintenance/clock.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/flush.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/lsm/maintenance/reserve.h"
#include "store/lsm/open/load.h"
#include "store/staging.h"

#define READ_ATTEMPTS 1000
/* So often a reader that loaded without fault starts again only because the manifest has moved on. */
#define FRESH_ATTEMPTS 3

static int create_store(struct env *env, const char *dir, struct store **store_r, struct error *err)
{
	size_t dir_size = strlen(dir) + 1;
	struct store *store = calloc(1, sizeof(*store) + dir_size);

	if (!store)
		return error_no_memory(err);
	store->env = env;
	memcpy(store->dir, dir, dir_size);
	group_commit_init(&store->writers, 0);
	pthread_mutex_init(&store->mutex, NULL);
	pthread_mutex_init(&store->writing, NULL);
	pthread_mutex_init(&store->flushing, NULL);
	pthread_mutex_init(&store->editing, NULL);
	pthread_mutex_init(&store->changing_bulk, NULL);
	pthread_mutex_init(&store->reserving, NULL);
	for (size_t i = 0; i < FAMILIES_MAX; i++)
		pthread_mutex_init(&store->families[i].compacting, NULL);
	*store_r = store;
	return 0;
}

void store_close(struct store **store)
{
	struct store *self = *store;
	struct error ignored;

	if (!self)
		return;
	store_interrupt(self);
	lsm_stop_background(self);
	if (self->wal && wal_commit(self->wal, true, &ignored) == 0)
		wal_note_sync(self->wal);
	wal_close(&self->wal);
	lsm_tend_reserve(self);
	lsm_release_versions(&self->bulks);
	tree_release(&self->tree);
	lsm_free_retired(self, true);
	for (size_t i = 0; i < FAMILIES_MAX; i++) {
		cache_destroy(&self->families[i].cache);
	}
	cache_destroy(&self->bulk_cache);
	file_close(&self->lock);
	free(self);
	*store = NULL;
}

/* Leaves `bytes` empty only if the directory holds no store. */
static int read_manifest(struct env *env, const char *dir, struct buf *bytes, struct error *err)
{
	struct layout_survey survey;
	char path[PATH_MAX];

	buf_clear(bytes);
	if (path_format(path, err, "%s/" MANIFEST_NAME, dir) < 0)
		return -1;

	int result = env_read_file(env, path, bytes, err);

	if (result < 0 && err->code == ENOENT) {
		if (layout_survey(env, dir, &survey, err) < 0)
			return -1;
		if (!survey.highest_number || survey.incomplete)
			return 0;
		/* A writer may have made the store just now. */
		result = env_read_file(env, path, bytes, err);
		if (result < 0 && err->code == ENOENT)
			return error_code(err, EBADMSG, "%s is missing, though other files of the store are there",
					  path);
	}
	return result == 0 && !bytes->len ? error_damage(err, path, "it is empty") : result;
}

/* Returns 1 if a writer may be why it went wrong, or why it is out of date, so that it is worth another attempt. */
static int try_reading(struct store *store, const struct store_options *options, int attempt, struct error *err)
{
	AUTO(buf_free) struct buf before = { 0 }, after = { 0 };
	int result = read_manifest(store->env, store->dir, &before, err);

	if (result == 0) {
		result = lsm_load(store, options, buf_slice(&before), err);
		if (result < 0 ? err->code == EBADMSG : attempt < FRESH_ATTEMPTS || lsm_has_gaps(store)) {
			if (read_manifest(store->env, store->dir, &after, err) < 0)
				result = -1;
			else if (!slice_equal(buf_slice(&before), buf_slice(&after)))
				result = 1;
		}
	}
	return result;
}

static int open_reader(struct env *env, const char *dir, const struct store_options *options, struct store **store_r,
		       struct error *err)
{
	for (int attempt = 1; attempt <= READ_ATTEMPTS; attempt++) {
		int result =
			create_store(env, dir, store_r, err) < 0 ? -1 : try_reading(*store_r, options, attempt, err);

		if (result <= 0)
			return result;
		store_close(store_r);
	}
	return error_code(err, EAGAIN, "%s changes too fast to be read; try again", dir);
}

/* So that the lack of rights shows now and not at the first flush. A full disk must not keep a writer out. */
static int check_writable(struct store *store, struct error *err)
{
	struct file *file = NULL;
	char path[PATH_MAX];

	if (path_format(path, err, "%s/" NEW_MANIFEST_NAME, store->dir) < 0)
		return -1;

	int result = file_open(store->env, path, OPEN_CREATE, &file, err);

	file_close(&file);
	if (result == 0 || err->code == EEXIST)
		result = env_remove(store->env, path, err);
	if (result < 0 && (err->code == EACCES || err->code == EPERM || err->code == EROFS))
		return error_sys(err, err->code, "cannot write to %s", store->dir);
	return 0;
}

static bool copy_is_in_step(struct store *store, struct slice manifest)
{
	AUTO(buf_free) struct buf copy = { 0 };
	char path[PATH_MAX];
	struct error ignored;

	return path_format(path, &ignored, "%s/" MANIFEST_COPY_NAME, store->dir) == 0 &&
	       env_read_file(store->env, path, &copy, &ignored) == 0 && slice_equal(buf_slice(&copy), manifest);
}

static int become_writer(struct store *store, const struct store_options *options, struct slice saved,
			 struct error *err)
{
	struct manifest *manifest = &store->tree->manifest;
	struct layout_survey survey;
	struct error ignored;

	if (check_writable(store, err) < 0 || layout_survey(store->env, store->dir, &survey, err) < 0)
		return -1;
	if (store->next_number <= survey.highest_number)
		store->next_number = survey.highest_number + 1;

	bool crashed = manifest->frozen_wal || (manifest->active_wal && !store->wal);

	store->watch_clock = options->watch_clock;
	if (!manifest->id &&
	    (unique_number(&manifest->id, err) < 0 || layout_make_durable(store->env, store->dir, err) < 0 ||
	     lsm_secure_manifest(store, err) < 0))
		return -1;
	/* If any of this fails, as on a full disk, lookups still work, and the next write tries again. */
	staging_clear(store->env, store->dir);
	if (survey.incomplete)
		layout_remove(store->env, store->dir, INCOMPLETE_NAME, &ignored);
	if (!copy_is_in_step(store, saved) && lsm_secure_manifest(store, &ignored) < 0)
		store->unsettled = true;
	lsm_delete_obsolete(store, &ignored);
	if (crashed)
		lsm_settle(store, &ignored);
	lsm_note_use(store, &ignored);
	store->keep_reserve = options->keep_reserve;
	lsm_tend_reserve(store);
	return 0;
}

static int open_writer(struct store *store, const struct store_options *options, struct error *err)
{
	AUTO(buf_free) struct buf manifest = { 0 };

	if (layout_lock(store->env, store->dir, &store->lock, err) < 0 ||
	    read_manifest(store->env, store->dir, &manifest, err) < 0 ||
	    lsm_load(store, options, buf_slice(&manifest), err) < 0 ||
	    become_writer(store, options, buf_slice(&manifest), err) < 0)
		return -1;
	return options->background ? lsm_start_background(store, err) : 0;
}

int store_open(struct env *env, const char *dir, const struct store_options *options, struct store **store_r,
	       struct error *err)
{
	struct store *store = NULL;
	int result;

	if (options->mode == STORE_READ)
		result = open_reader(env, dir, options, &store, err);
	else
		result = create_store(env, dir, &store, err) < 0 ? -1 : open_writer(store, options, err);
	if (result < 0) {
		store_close(&store);
		return error_name_repair(err);
	}
	*store_r = store;
	return 0;
}
