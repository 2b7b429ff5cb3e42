#include "base/env.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define COPY_BYTES (1 << 20)

static int outcome(int64_t result, const char *verb, const char *path, struct error *err)
{
	return result < 0 ? error_sys(err, (int)-result, "cannot %s %s", verb, path) : 0;
}

int file_open(struct env *env, const char *path, enum open_mode mode, struct file **file_r, struct error *err)
{
	size_t path_size = strlen(path) + 1;
	struct file *file = malloc(sizeof(*file) + path_size);

	if (!file)
		return error_no_memory(err);

	int handle = env->calls->open(env, path, mode);

	if (handle < 0) {
		free(file);
		return outcome(handle, mode == OPEN_CREATE ? "create" : "open", path, err);
	}
	file->env = env;
	file->handle = handle;
	memcpy(file->path, path, path_size);
	*file_r = file;
	return 0;
}

void file_close(struct file **file)
{
	if (*file)
		(*file)->env->calls->close((*file)->env, (*file)->handle);
	free(*file);
	*file = NULL;
}

int file_read(struct file *file, void *data, size_t len, uint64_t offset, struct error *err)
{
	for (size_t done = 0; done < len;) {
		int64_t got =
			file->env->calls->read(file->env, file->handle, (char *)data + done, len - done, offset + done);

		if (got == 0)
			return error_code(err, EBADMSG, "%s is damaged: it is cut short", file->path);
		if (got < 0)
			return outcome(got, "read", file->path, err);
		done += (size_t)got;
	}
	return 0;
}

int file_read_all(struct file *file, struct buf *content, struct error *err)
{
	for (uint64_t offset = 0;;) {
		char *space = buf_reserve(content, 4096);

		if (!space)
			return error_no_memory(err);

		int64_t got = file->env->calls->read(file->env, file->handle, space,
						     content->capacity - content->len - 1, offset);

		if (got <= 0)
			return outcome(got, "read", file->path, err);
		content->len += (size_t)got;
		offset += (uint64_t)got;
	}
}

int file_write(struct file *file, const void *data, size_t len, uint64_t offset, struct error *err)
{
	for (size_t done = 0; done < len;) {
		int64_t put = file->env->calls->write(file->env, file->handle, (const char *)data + done, len - done,
						      offset + done);

		if (put <= 0)
			return outcome(put ? put : -EIO, "write", file->path, err);
		done += (size_t)put;
	}
	return 0;
}

int file_size(struct file *file, uint64_t *size_r, struct error *err)
{
	int64_t size = file->env->calls->size(file->env, file->handle);

	*size_r = size < 0 ? 0 : (uint64_t)size;
	return outcome(size, "measure", file->path, err);
}

int file_truncate(struct file *file, uint64_t size, struct error *err)
{
	return outcome(file->env->calls->truncate(file->env, file->handle, size), "truncate", file->path, err);
}

int file_sync(struct file *file, struct error *err)
{
	return outcome(file->env->calls->sync(file->env, file->handle), "sync", file->path, err);
}

void file_start_sync(struct file *file)
{
	file->env->calls->start_sync(file->env, file->handle);
}

int file_lock(struct file *file, struct error *err)
{
	return outcome(file->env->calls->lock(file->env, file->handle), "lock", file->path, err);
}

int env_rename(struct env *env, const char *from, const char *to, struct error *err)
{
	int result = env->calls->rename(env, from, to);

	return result < 0 ? error_sys(err, -result, "cannot rename %s to %s", from, to) : 0;
}

static int empty_dir(struct env *env, const char *path, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	char inner[PATH_MAX];
	int result = env_list_dir(env, path, &names, err);

	for (size_t at = 0; result == 0 && at < names.len; at += strlen(names.data + at) + 1)
		result = path_format(inner, err, "%s/%s", path, names.data + at) < 0 ? -1 : env_remove(env, inner, err);
	return result;
}

int env_remove(struct env *env, const char *path, struct error *err)
{
	int result = env->calls->remove(env, path);

	if (result == -ENOTEMPTY) {
		if (empty_dir(env, path, err) < 0 && err->code != ENOENT)
			return -1;
		result = env->calls->remove(env, path);
	}
	return result == -ENOENT ? 0 : outcome(result, "remove", path, err);
}

int env_make_dir(struct env *env, const char *path, struct error *err)
{
	char parent[PATH_MAX];
	int result = env->calls->make_dir(env, path);

	path_parent(path, parent);
	if (result == -ENOENT && strcmp(parent, path) != 0) {
		if (env_make_dir(env, parent, err) < 0)
			return -1;
		result = env->calls->make_dir(env, path);
	}
	if (result < 0 && result != -EEXIST)
		return outcome(result, "create", path, err);

	/* Whoever made a folder that exists may have died before syncing it. Its parent need not be ours to open. */
	int synced = env->calls->sync_dir(env, parent);

	return result == -EEXIST && synced == -EACCES ? 0 : outcome(synced, "sync", parent, err);
}

int env_sync_dir(struct env *env, const char *path, struct error *err)
{
	return outcome(env->calls->sync_dir(env, path), "sync", path, err);
}

int env_list_dir(struct env *env, const char *path, struct buf *names, struct error *err)
{
	return outcome(env->calls->list_dir(env, path, names), "list", path, err) < 0 ? -1 : buf_check(names, err);
}

int env_free_space(struct env *env, const char *path, uint64_t *bytes_r, struct error *err)
{
	int64_t bytes = env->calls->free_space(env, path);

	*bytes_r = bytes < 0 ? 0 : (uint64_t)bytes;
	return outcome(bytes, "measure the free space in", path, err);
}

int env_read_file(struct env *env, const char *path, struct buf *content, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;

	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyzer does not run AUTO's destructor.
	return file_open(env, path, OPEN_READ, &file, err) < 0 ? -1 : file_read_all(file, content, err);
}

uint64_t env_now(struct env *env)
{
	return env->calls->now(env);
}

uint64_t env_monotonic(struct env *env)
{
	return env->calls->monotonic(env);
}

int path_format(char path_r[PATH_MAX], struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int len = vsnprintf(path_r, PATH_MAX, format, args);
	va_end(args);
	return len < 0 || len >= PATH_MAX ? error_sys(err, ENAMETOOLONG, "%.100s...", path_r) : 0;
}

void path_parent(const char *path, char parent_r[PATH_MAX])
{
	struct slice parent = slice_of(path);

	while (parent.len > 1 && parent.data[parent.len - 1] == '/')
		parent.len--;
	while (parent.len && parent.data[parent.len - 1] != '/')
		parent.len--;
	while (parent.len > 1 && parent.data[parent.len - 1] == '/')
		parent.len--;
	slice_copy(parent.len ? parent : slice_of("."), parent_r, PATH_MAX);
}

int file_open_in(struct env *env, const char *folder, const char *name, enum open_mode mode, struct file **file_r,
		 struct error *err)
{
	char path[PATH_MAX];

	return path_format(path, err, "%s/%s", folder, name) < 0 ? -1 : file_open(env, path, mode, file_r, err);
}

int file_copy(struct file *from, struct file *to, uint64_t size, struct error *err)
{
	char *scratch = malloc(smaller(size + 1, COPY_BYTES));
	int result = scratch ? 0 : error_no_memory(err);

	for (uint64_t at = 0; result == 0 && at < size; at += COPY_BYTES) {
		size_t len = smaller(size - at, COPY_BYTES);

		result = file_read(from, scratch, len, at, err) < 0 ? -1 : file_write(to, scratch, len, at, err);
		file_start_sync(to);
	}
	free(scratch);
	return result < 0 ? -1 : file_sync(to, err);
}
