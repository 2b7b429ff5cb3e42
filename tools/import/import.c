#include "tools/import/import.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "tools/import/sections.h"

static void append_marks(struct import *import, const struct access_table *table)
{
	for (const struct use *use = import->plan.uses; use; use = use->next) {
		const struct mark mark = { slice_of(table->list.name), use->check, slice_of(use->place),
					   use->original };
		struct mark old;

		if (use->table == table &&
		    !(sections_find_mark(import->plan.sections, mark.list, mark.place, &old) &&
		      slice_equal(old.place, mark.place) && slice_equal(old.original, mark.original)))
			sections_append_mark(&import->sections, &mark);
	}
}

static void write_sections(struct import *import)
{
	const struct plan *plan = &import->plan;
	struct buf *out = &import->sections;

	buf_append_slice(out, plan->sections);
	if (!out->len)
		buf_append_string(out,
				  "# `bloomgate import postfix` adds to this file, and keeps what you change in it.\n"
				  "# The lines that start with #| tell --revert how each table was typed.\n");
	else if (out->data[out->len - 1] != '\n')
		buf_append_char(out, '\n');
	if (import->sets_policy)
		buf_printf(out, "\n[control]\npolicy = %s\n", endpoint_for_postfix(&plan->policy).text);
	for (const struct access_table *table = plan->tables; table; table = table->next) {
		const struct list_config *section = config_find_list(plan->config, table->list.name);

		if (table_moves(table) && !table->is_adopted && !(section && sections_agree(section, &table->list)))
			sections_append_list(out, &table->list, section);
		append_marks(import, table);
	}
}

static int check_site(const struct import *import, struct error *err)
{
	const struct plan *plan = &import->plan;
	struct endpoint_text socket;

	if (plan->config->shadow)
		return error_set(err, "under `shadow = yes` no list stops mail, so the tables would stop working; "
				      "take that setting out first");
	if (!service_spell_socket(&plan->site.plain, &plan->policy, &socket))
		return error_set(err,
				 "smtpd is chrooted and cannot see %s; set [control] policy to an inet socket, or to a "
				 "path under Postfix's queue directory",
				 plan->policy.name);
	return 0;
}

int import_plan(struct import *import, struct error *err)
{
	struct admin *admin = import->admin;

	if (!admin->config_path)
		return error_set(err, "there is no configuration to add to; create /etc/bloomgate/bloomgate.conf, "
				      "which may be empty, or name one with --config");
	if (admin_configure(admin, err) < 0 ||
	    path_format(import->path, err, "%s.d/postfix-tables.conf", admin->config_path) < 0 ||
	    (env_read_file(env_system(), import->path, &import->earlier, err) < 0 && err->code != ENOENT))
		return -1;
	import->plan = (struct plan){ config_hold(admin->config), buf_slice(&import->earlier), import->reverts };
	if (plan_make(&import->plan, import->postfix_dir, err) < 0)
		return -1;
	for (const struct access_table *table = import->plan.tables; table; table = table->next)
		import->moves |= table_moves(table);
	if (!import->moves)
		return 0;
	import->sets_policy = admin->config->policy.kind == ENDPOINT_OFF;
	write_sections(import);
	return check_site(import, err) < 0 ? -1 : buf_check(&import->sections, err);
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
	if (import->earlier.len)
		write_file(import->path, buf_slice(&import->earlier), &ignored);
	else
		unlink(import->path);
	return error_wrap(err, "the new sections do not fit the configuration, so nothing was changed");
}

static int load_table(struct import *import, const struct access_table *table, struct error *err)
{
	const struct list_config section = config_list(import->admin->config, table->list.name);
	const struct load_input input = { table->fd, table->list.source };
	struct load_options options = { table->list.name, import->observer };
	struct load_result result;

	load_options_from_section(&options, &section);
	if (load_run(import->admin, &input, 1, &options, &result, err) < 0)
		return error_wrap(err, "%s was not loaded, so leave Postfix as it is", table->list.source);
	return 0;
}

int import_apply(struct import *import, struct error *err)
{
	int result = 0;

	/* All are opened first, while this is still the user who may read them. */
	for (struct access_table *table = import->plan.tables; table; table = table->next) {
		table->fd = -1;
		if (result == 0 && table_moves(table) && !table->is_adopted &&
		    (table->fd = io_open_input(table->list.source, err)) < 0)
			result = -1;
	}
	if (result == 0 && import->sections.len > import->earlier.len)
		result = configure(import, err);
	if (result == 0 && admin_ask_daemon(import->admin, "reload", json_object(), NULL, err) < 0)
		result = error_wrap(err, "the daemon did not take %s", import->path);
	for (const struct access_table *table = import->plan.tables; table; table = table->next) {
		if (table->fd >= 0 && result == 0)
			result = load_table(import, table, err);
		if (table->fd >= 0)
			close(table->fd);
	}
	return result;
}

void import_free(struct import *import)
{
	plan_free(&import->plan);
	config_release(&import->plan.config);
	buf_free(&import->earlier);
	buf_free(&import->sections);
}
