#include "tests/store/rigs/files.h"

bool files_next(const struct buf *paths, const char **path)
{
	*path = *path ? *path + strlen(*path) + 1 : paths->data;
	return *path && *path < paths->data + paths->len;
}

size_t files_count(struct rig *rig, const char *part, char first_r[PATH_MAX])
{
	struct buf paths = { 0 };
	size_t count = 0;

	sim_list_files(rig->sim, rig->dir, &paths);
	for (const char *path = NULL; files_next(&paths, &path);)
		if (strstr(path, part) && !count++ && first_r)
			slice_copy(slice_of(path), first_r, PATH_MAX);
	buf_free(&paths);
	return count;
}

static struct file *open_file(struct env *env, const char *path)
{
	struct file *file;
	struct error err;

	assert_ok(file_open(env, path, OPEN_UPDATE, &file, &err));
	return file;
}

uint64_t files_size(struct rig *rig, const char *path)
{
	struct file *file = open_file(sim_env(rig->sim), path);
	uint64_t size;

	rig_ok(rig, file_size(file, &size, &rig->err));
	file_close(&file);
	return size;
}

void files_flip(struct rig *rig, const char *path, uint64_t offset, uint8_t bits)
{
	struct file *file = open_file(sim_env(rig->sim), path);
	struct error err;
	uint8_t byte;

	assert_ok(file_read(file, &byte, 1, offset, &err));
	byte ^= bits;
	assert_ok(file_write(file, &byte, 1, offset, &err));
	file_close(&file);
}

void files_sync(struct rig *rig, const char *path)
{
	struct file *file = open_file(sim_env(rig->sim), path);

	rig_ok(rig, file_sync(file, &rig->err));
	file_close(&file);
}

void files_truncate(struct env *env, const char *path, uint64_t size)
{
	struct file *file = open_file(env, path);
	struct error err;

	assert_ok(file_truncate(file, size, &err));
	file_close(&file);
}

uint64_t files_fingerprint(struct rig *rig, const char *part)
{
	struct buf paths = { 0 }, content = { 0 };
	struct error err;
	uint64_t sum = 0;

	sim_list_files(rig->sim, rig->dir, &paths);
	for (const char *path = NULL; files_next(&paths, &path);) {
		buf_clear(&content);
		buf_append_string(&content, path);
		assert_ok(env_read_file(sim_env(rig->sim), path, &content, &err));
		sum += strstr(path, part) ? checksum(content.data, content.len, 0) : 0;
	}
	buf_free(&paths);
	buf_free(&content);
	return sum;
}

struct rig *files_make_full_store(uint64_t seed)
{
	struct rig *rig = rig_create(seed);

	rig_work(rig, 50);
	for (unsigned feed = 0; feed < MODEL_FEEDS; feed++) {
		rig_change_feed(rig, feed, FEED_LOAD);
		rig_change_feed(rig, feed, feed ? FEED_LOAD : FEED_APPEND);
	}
	rig_write(rig, (struct model_change[]){ { PLAIN }, { VERSIONED }, { EXPIRING }, { QUIET } }, 4, true);
	rig_flush(rig);
	for (unsigned i = 0; i < 3; i++)
		rig_write_any(rig, true);
	store_close(&rig->store);
	return rig;
}
