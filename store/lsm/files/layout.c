#include "store/lsm/files/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAGIC_BYTES 8
#define NUMBERED_NAME "%06" PRIu64 ".%s"

static const char *const endings[] = { [NUMBERED_WAL] = "wal", [NUMBERED_TABLE] = "table", [NUMBERED_RUN] = "run" };

struct formatted layout_name(enum numbered_kind kind, uint64_t number)
{
	struct formatted name;

	snprintf(name.text, sizeof(name.text), NUMBERED_NAME, number, endings[kind]);
	return name;
}

int layout_path(const char *dir, enum numbered_kind kind, uint64_t number, char path_r[PATH_MAX], struct error *err)
{
	return path_format(path_r, err, "%s/%s", dir, layout_name(kind, number).text);
}

uint64_t layout_number_of(const char *name)
{
	uint64_t number = strtoull(name, NULL, 10);

	for (size_t kind = 0; number < INT64_MAX && kind < COUNT_OF(endings); kind++)
		if (strcmp(name, layout_name((enum numbered_kind)kind, number).text) == 0)
			return number;
	return 0;
}

int layout_survey(struct env *env, const char *dir, struct layout_survey *survey_r, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	int result = env_list_dir(env, dir, &names, err);

	*survey_r = (struct layout_survey){ 0 };
	for (size_t at = 0; result == 0 && at < names.len; at += strlen(names.data + at) + 1) {
		const char *name = names.data + at;
		uint64_t number = layout_number_of(name);

		survey_r->names++;
		survey_r->manifest |= strcmp(name, MANIFEST_NAME) == 0;
		survey_r->incomplete |= strcmp(name, INCOMPLETE_NAME) == 0;
		if (number > survey_r->highest_number)
			survey_r->highest_number = number;
	}
	return result < 0 && err->code != ENOENT ? -1 : 0;
}

int layout_lock(struct env *env, const char *dir, struct file **lock_r, struct error *err)
{
	if (file_open(env, dir, OPEN_READ, lock_r, err) < 0 &&
	    (err->code != ENOENT || env_make_dir(env, dir, err) < 0 || file_open(env, dir, OPEN_READ, lock_r, err) < 0))
		return -1;
	if (file_lock(*lock_r, err) == 0)
		return 0;
	file_close(lock_r);
	if (err->code == EWOULDBLOCK)
		return error_code(err, EWOULDBLOCK, "%s is locked by another process", dir);
	return -1;
}

int layout_make_durable(struct env *env, const char *dir, struct error *err)
{
	char path[PATH_MAX], parent[PATH_MAX];

	slice_copy(slice_of(dir), path, sizeof(path));
	for (path_parent(path, parent); strcmp(parent, path) != 0; path_parent(path, parent)) {
		/* A folder that we may not open is not one that we made. */
		if (env_sync_dir(env, parent, err) < 0 && err->code != EACCES && err->code != EPERM)
			return -1;
		memcpy(path, parent, sizeof(path));
	}
	return 0;
}

int layout_remove(struct env *env, const char *dir, const char *name, struct error *err)
{
	char path[PATH_MAX];

	return path_format(path, err, "%s/%s", dir, name) < 0 ? -1 : env_remove(env, path, err);
}

int layout_write(struct env *env, const char *dir, const char *name, struct slice content, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;

	if (layout_remove(env, dir, name, err) < 0 || file_open_in(env, dir, name, OPEN_CREATE, &file, err) < 0 ||
	    file_write(file, content.data, content.len, 0, err) < 0)
		return -1;
	return file_sync(file, err);
}

int layout_rename(struct env *env, const char *dir, const char *from, const char *to, struct error *err)
{
	char from_path[PATH_MAX], to_path[PATH_MAX];

	if (path_format(from_path, err, "%s/%s", dir, from) < 0 || path_format(to_path, err, "%s/%s", dir, to) < 0)
		return -1;
	return env_rename(env, from_path, to_path, err);
}

void signature_encode(struct buf *out, const char *magic, uint32_t version)
{
	buf_append(out, magic, MAGIC_BYTES);
	encode_le32(out, version);
}

int signature_check(struct decoder *in, const char *magic, uint32_t newest, const char *path, struct error *err)
{
	struct slice found = decode_bytes(in, MAGIC_BYTES);
	uint32_t version = decode_le32(in);

	if (!version || !slice_equal(found, slice_make(magic, MAGIC_BYTES)))
		return error_damage(err, path, "it does not begin as a file of its kind does");
	if (version > newest)
		return error_code(err, EPROTONOSUPPORT,
				  "%s has format version %" PRIu32 ", and this program reads up to %" PRIu32
				  "; use a newer one, or if none has run here, " REPAIR_HINT,
				  path, version, newest);
	return (int)version;
}
