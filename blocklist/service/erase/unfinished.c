#include "blocklist/service/erase/unfinished.h"

static int find_path(const struct db *db, char path_r[PATH_MAX], struct error *err)
{
	return path_format(path_r, err, "%s/unfinished", db_dir(db));
}

int unfinished_save(struct db *db, const json_t *request, struct error *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	AUTO(file_close) struct file *file = NULL;
	char path[PATH_MAX];

	json_append_line(&line, request);
	if (buf_check(&line, err) < 0 || find_path(db, path, err) < 0 || env_remove(db_env(db), path, err) < 0 ||
	    file_open(db_env(db), path, OPEN_CREATE, &file, err) < 0 ||
	    file_write(file, line.data, line.len, 0, err) < 0 || file_sync(file, err) < 0)
		return -1;
	return env_sync_dir(db_env(db), db_dir(db), err);
}

int unfinished_clear(struct db *db, struct error *err)
{
	char path[PATH_MAX];

	if (find_path(db, path, err) < 0 || env_remove(db_env(db), path, err) < 0)
		return -1;
	return env_sync_dir(db_env(db), db_dir(db), err);
}

int unfinished_read(struct db *db, json_t **request_r, struct error *err)
{
	AUTO(buf_free) struct buf line = { 0 };
	char path[PATH_MAX];

	if (find_path(db, path, err) < 0 || env_read_file(db_env(db), path, &line, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	/* A file that was cut short is of work that had not begun. */
	*request_r = json_loadb(buf_slice(&line).data, line.len, 0, NULL);
	return *request_r ? 1 : unfinished_clear(db, err);
}
