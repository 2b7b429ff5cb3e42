/* The files that make up a configuration: F, and then the .conf files of the folder F.d. */
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "blocklist/config/pending.h"

#define FILE_MAX MIB

/* Through stdio, so that a pipe will do. */
static int read_file(const char *path, struct buf *text, struct error *err)
{
	char *space = buf_reserve(text, FILE_MAX + 1);

	if (!space)
		return error_no_memory(err);

	FILE *file = fopen(path, "re");
	int code = errno;

	if (file) {
		text->len = fread(space, 1, FILE_MAX + 1, file);
		code = ferror(file) ? errno : 0;
		fclose(file);
	}
	if (code) {
		error_fill_sys(err, code, "cannot read the configuration %s", path);
		return error_hint(err, "check the path and its permissions, or name another with --config");
	}
	if (text->len > FILE_MAX)
		return error_set(err, "%s is over 1 MiB, so it is no configuration; name another with --config", path);
	return 0;
}

static int add_file(struct pending_config *pending, const char *path, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	return read_file(path, &text, err) < 0 ? -1 : pending_parse(pending, path, buf_slice(&text), err);
}

static int is_fatal(const char *path, int code)
{
	return code != ENOENT && code != ENOTDIR;
}

static int find_parts(const char *path, glob_t *parts_r, struct error *err)
{
	AUTO(buf_free) struct buf pattern = { 0 };

	for (const char *at = path; *at; at++)
		buf_printf(&pattern, ascii_is_among(*at, "\\*?[") ? "\\%c" : "%c", *at);
	buf_append_string(&pattern, ".d/*.conf");
	if (buf_check(&pattern, err) < 0)
		return -1;

	int result = glob(buf_string(&pattern), 0, is_fatal, parts_r);

	return result && result != GLOB_NOMATCH ? error_sys(err, errno, "cannot read the configuration in %s.d", path)
						: 0;
}

int pending_read(struct pending_config *pending, const char *path, struct error *err)
{
	/* The usual file may be missing while its folder has parts. */
	bool has_file = strcmp(path, CONFIG_DEFAULT_PATH) != 0 || access(path, F_OK) == 0 || errno != ENOENT;

	if ((has_file && add_file(pending, path, err) < 0) || find_parts(path, &pending->parts, err) < 0)
		return -1;
	for (size_t i = 0; i < pending->parts.gl_pathc; i++)
		if (add_file(pending, pending->parts.gl_pathv[i], err) < 0)
			return -1;
	return 0;
}
