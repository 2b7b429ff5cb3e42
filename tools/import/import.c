#include "tools/import/import.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "tools/import/sections.h"

int import_plan(struct import *import, struct error *err)
{
	struct admin *admin = import->admin;

	if (!admin->config_path)
		return error_set(err, "there is no configuration to add to; create /etc/bloomgate/bloomgate.conf, "
				      "which may be empty, or name one with --config");
	if (admin_configure(admin, err) < 0)
		return -1;
	if (admin->config->shadow)
		return error_set(err, "under `shadow = yes` no list stops mail, so the tables would stop working; "
				      "take that setting out first");
	if (path_format(import->path, err, "%s.d/postfix.conf", admin->config_path) < 0)
		return -1;
	import->had_file = env_read_file(env_system(), import->path, &import->earlier, err) == 0;
	if (!import->had_file && err->code != ENOENT)
		return -1;
	if (plan_read(import->postfix_dir, &import->plan, err) < 0)
		return error_hint(err, "check that Postfix is installed, and name its folder with --postfix");
	if (sections_recall(&import->plan, buf_slice(&import->earlier), admin->config, err) < 0 ||
	    plan_decide(&import->plan, admin->config, err) < 0)
		return -1;
	sections_write(&import->plan, &import->sections);
	return buf_check(&import->sections, err);
}

/* The daemon runs as another user, and the file holds no secret. */
static int write_file(const char *path, struct slice text, struct error *err)
{
	mode_t mask = umask(022);
	char folder[PATH_MAX];

	path_parent(path, folder);
	int result = mkdir(folder, 0755) < 0 && errno != EEXIST ? error_sys(err, errno, "cannot create %s", folder)
								: io_replace_file(path, &text, 1, err);

	umask(mask);
	return result < 0 && err->code == EACCES ? error_hint(err, "run the command with sudo") : result;
}

static int configure(struct import *import, struct error *err)
{
	struct error ignored;

	if (write_file(import->path, buf_slice(&import->sections), err) < 0)
		return -1;
	admin_close(import->admin);
	if (admin_configure(import->admin, err) == 0)
		return 0;
	if (import->had_file)
		write_file(import->path, buf_slice(&import->earlier), &ignored);
	else
		unlink(import->path);
	return error_wrap(err, "the new sections do not fit the configuration, so nothing was changed");
}

struct opened {
	struct restriction *table;
	int fd;
};

/* All are opened first, while this is still the user who may read them. */
static int open_tables(const struct plan *plan, struct opened **opened, size_t *count, struct error *err)
{
	size_t capacity = 0;

	for (const struct restrictions *list = plan->lists; list < plan->lists + PLAN_STAGES; list++)
		for (struct restriction *table = list->items; table < list->items + list->count; table++) {
			if (!restriction_moves(table))
				continue;
			if (array_reserve(opened, &capacity, *count + 1, sizeof(**opened), err) < 0)
				return -1;
			int fd = io_open_input(table->table.path, err);

			if (fd < 0)
				return -1;
			(*opened)[(*count)++] = (struct opened){ table, fd };
		}
	return 0;
}

static int load_table(struct import *import, const struct opened *opened, struct error *err)
{
	struct restriction *table = opened->table;
	const struct list_config section = config_list(import->admin->config, table->list);
	const struct load_input input = { opened->fd, table->table.path };
	struct load_options options = { table->list, import->observer };
	struct load_result result;

	load_options_from_section(&options, &section);
	if (load_run(import->admin, &input, 1, &options, &result, err) < 0)
		return error_wrap(err, "%s was not loaded, so leave main.cf as it is", table->typed_argument);
	table->entries = result.entries;
	return 0;
}

int import_apply(struct import *import, struct error *err)
{
	struct opened *opened = NULL;
	size_t count = 0;
	int result = open_tables(&import->plan, &opened, &count, err) < 0 ? -1 : configure(import, err);

	if (result == 0 && admin_ask_daemon(import->admin, "reload", json_object(), NULL, err) < 0)
		result = error_wrap(err, "the daemon did not take %s", import->path);
	for (size_t i = 0; i < count; i++) {
		if (result == 0)
			result = load_table(import, &opened[i], err);
		close(opened[i].fd);
	}
	free(opened);
	return result;
}

void import_free(struct import *import)
{
	plan_free(&import->plan);
	buf_free(&import->earlier);
	buf_free(&import->sections);
}
