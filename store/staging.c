#include "store/staging.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/common/unique.h"

#define PREFIX "staging-"
#define ID_LEN 16
#define ATTEMPTS 10

struct staging {
	struct env *env;
	struct file *lock;
	char id[ID_LEN + 1];
	char path[PATH_MAX], run_path[PATH_MAX];
};

static bool is_id(const char *id)
{
	return id && strlen(id) == ID_LEN && strspn(id, "0123456789abcdef") == ID_LEN;
}

int staging_find_run(const char *dir, const char *id, char path_r[PATH_MAX], struct error *err)
{
	if (!is_id(id))
		return error_code(err, EINVAL, "a staging id is %d hexadecimal digits", ID_LEN);
	return path_format(path_r, err, "%s/" PREFIX "%s/run", dir, id);
}

/* Not OPEN_LOCK, which would leave a file in the place of a folder that has just been cleared. */
static int lock_folder(struct env *env, const char *path, struct file **lock_r, struct error *err)
{
	if (file_open(env, path, OPEN_READ, lock_r, err) < 0)
		return -1;
	if (file_lock(*lock_r, err) == 0)
		return 0;
	file_close(lock_r);
	return -1;
}

void staging_clear(struct env *env, const char *dir)
{
	AUTO(buf_free) struct buf names = { 0 };
	struct error ignored;
	char path[PATH_MAX];

	if (env_list_dir(env, dir, &names, &ignored) < 0)
		buf_clear(&names);
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1) {
		const char *name = names.data + at;
		struct file *lock = NULL;

		if (slice_starts_with(slice_of(name), slice_of(PREFIX)) && is_id(name + strlen(PREFIX)) &&
		    path_format(path, &ignored, "%s/%s", dir, name) == 0 &&
		    lock_folder(env, path, &lock, &ignored) == 0)
			env_remove(env, path, &ignored);
		file_close(&lock);
	}
}

/* Until the new folder is locked another process may clear it, which shows as ENOENT or EWOULDBLOCK. */
static int make_folder(struct staging *staging, const char *dir, struct error *err)
{
	AUTO(file_close) struct file *still_there = NULL;
	uint64_t number;

	if (unique_number(&number, err) < 0)
		return -1;
	snprintf(staging->id, sizeof(staging->id), "%016" PRIx64, number);
	if (staging_find_run(dir, staging->id, staging->run_path, err) < 0)
		return -1;
	path_parent(staging->run_path, staging->path);
	if (env_make_dir(staging->env, staging->path, err) < 0 ||
	    lock_folder(staging->env, staging->path, &staging->lock, err) < 0)
		return -1;

	return file_open(staging->env, staging->path, OPEN_READ, &still_there, err);
}

int staging_create(struct env *env, const char *dir, struct staging **staging_r, struct error *err)
{
	if (env_make_dir(env, dir, err) < 0)
		return -1;
	staging_clear(env, dir);
	for (int attempt = 1;; attempt++) {
		struct staging *staging = calloc(1, sizeof(*staging));

		if (!staging)
			return error_no_memory(err);
		staging->env = env;
		if (make_folder(staging, dir, err) == 0) {
			*staging_r = staging;
			return 0;
		}
		staging_destroy(&staging);
		if (attempt == ATTEMPTS || (err->code != ENOENT && err->code != EWOULDBLOCK))
			return -1;
	}
}

void staging_destroy(struct staging **staging)
{
	struct error ignored;

	if (!*staging)
		return;
	/* What cannot be removed now is cleared by the next load or writer. */
	if ((*staging)->path[0])
		env_remove((*staging)->env, (*staging)->path, &ignored);
	file_close(&(*staging)->lock);
	free(*staging);
	*staging = NULL;
}

const char *staging_id(const struct staging *staging)
{
	return staging->id;
}

const char *staging_path(const struct staging *staging)
{
	return staging->path;
}

const char *staging_run_path(const struct staging *staging)
{
	return staging->run_path;
}
