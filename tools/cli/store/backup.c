#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/repair.h"
#include "tools/cli/store/folder.h"
#include "tools/cli/store/saved_config.h"

/* The user knows the folder by its name, not by the way that it was reached. */
static void rename_in_error(struct error *err, const char *alias, const char *name)
{
	struct error before = *err;
	const char *found = strstr(before.text, alias);

	if (found)
		error_fill(err, before.code, "%.*s%s%s", (int)(found - before.text), before.text, name,
			   found + strlen(alias));
}

struct backup {
	struct buf config; /* empty if the defaults are in force */
	json_t *left_out;
};

static void backup_free(struct backup *backup)
{
	buf_free(&backup->config);
	json_decref(backup->left_out);
}

static void note_left_out(void *context, const char *family, const struct error *damage)
{
	json_array_append_new(context,
			      json_pack("{s:s, s:o}", "family", family, "damage", json_text(slice_of(damage->text))));
}

static int save_config(const char *dir, struct slice config, struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	/* The path of a source's URL can hold a key. */
	mode_t usual = umask(077);
	int opened = file_open_in(env_system(), dir, SAVED_CONFIG_NAME, OPEN_CREATE, &file, err);

	umask(usual);
	if (opened < 0 || file_write(file, config.data, config.len, 0, err) < 0 || file_sync(file, err) < 0)
		return -1;
	return env_sync_dir(env_system(), dir, err);
}

static int back_up(struct cli *cli, const char *path, struct backup *backup, struct error *err)
{
	const struct backup_options options = { 1U << FAMILY_AUDIT_TIME | 1U << FAMILY_AUDIT_ADDRESS, note_left_out,
						backup->left_out };

	if (!cli_view(cli, err) || store_backup_with(cli->admin.view->store, path, &options, err) < 0)
		return error_wrap(err, "no backup was made");
	if (backup->config.len && save_config(path, buf_slice(&backup->config), err) < 0)
		return error_wrap(err, "the store is backed up, but not the configuration");
	return 0;
}

static int back_up_as(struct cli *cli, struct owner owner, struct backup *backup, struct error *err)
{
	char alias[64];
	int fd = folder_give(cli->arguments[0], owner, err);

	if (fd < 0)
		return error_wrap(err, "no backup was made");
	/* This path needs no right to the folders above. The dot makes the folder its own parent, for syncing. */
	snprintf(alias, sizeof(alias), "/proc/self/fd/%d/.", fd);

	int result = back_up(cli, alias, backup, err);

	if (result < 0)
		rename_in_error(err, alias, cli->arguments[0]);
	close(fd);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	const char *path = cli->arguments[0];
	AUTO(backup_free) struct backup backup = { .left_out = json_array() };
	struct owner owner;

	if (!path[0])
		return error_set(err, "the backup's folder needs a name");
	/* The configuration is read now, since perhaps only root may. */
	if (admin_configure(&cli->admin, err) < 0 ||
	    (cli->admin.config->path && saved_config_make(cli->admin.config->path, &backup.config, err) < 0) ||
	    (folder_owner_awaits(cli, &owner) ? back_up_as(cli, owner, &backup, err)
					      : back_up(cli, path, &backup, err)) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(backup.left_out); i++) {
		const json_t *row = json_array_get(backup.left_out, i);

		cli_say("warning: the backup leaves out a damaged part of %s: %s", json_get_text(row, "family").data,
			json_get_text(row, "damage").data);
	}
	if (cli->json)
		return cli_print_json(json_pack("{s:o, s:O*}", "backup", json_text(slice_of(path)), "left_out",
						json_array_size(backup.left_out) ? backup.left_out : NULL),
				      err);
	cli_print("backed up %s to %s", cli->admin.dir, path);
	return CLI_DONE;
}

const struct command command_store_backup = {
	.name = "store backup",
	.arguments = "DIR",
	.summary = "copy the store, as it is at one moment, to a new or empty folder",
	.description =
		"Copies the lists, the listings made by hand and the audit trail, checking each file as it goes. "
		"The daemon may run and write meanwhile. The configuration is saved there too, without its passwords. "
		"A damaged table of the audit trail is left out, with a warning.\n"
		"Run as root, it gives DIR to the state directory's owner; the folders above it may be root's alone.",
	.examples = "bloomgate store backup /var/backups/bloomgate/monday\n",
	.run = run,
};
