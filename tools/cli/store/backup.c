#include <stdio.h>
#include <unistd.h>

#include "tools/cli/store/folder.h"

/* The user knows the folder by its name, not by the way that it was reached. */
static void rename_in_error(struct error *err, const char *alias, const char *name)
{
	struct error before = *err;
	const char *found = strstr(before.text, alias);

	if (found)
		error_fill(err, before.code, "%.*s%s%s", (int)(found - before.text), before.text, name,
			   found + strlen(alias));
}

static int back_up(struct cli *cli, const char *path, struct error *err)
{
	return cli_view(cli, err) ? store_backup(cli->admin.view->store, path, err) : -1;
}

static int back_up_as(struct cli *cli, struct owner owner, struct error *err)
{
	char alias[64];
	int fd = folder_give(cli->arguments[0], owner, err);

	if (fd < 0)
		return -1;
	/* This path needs no right to the folders above. The dot makes the folder its own parent, for syncing. */
	snprintf(alias, sizeof(alias), "/proc/self/fd/%d/.", fd);

	int result = back_up(cli, alias, err);

	if (result < 0)
		rename_in_error(err, alias, cli->arguments[0]);
	close(fd);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	const char *path = cli->arguments[0];
	struct owner owner;

	if (!path[0])
		return error_set(err, "the backup's folder needs a name");
	if (admin_configure(&cli->admin, err) < 0)
		return -1;
	if ((folder_owner_awaits(cli, &owner) ? back_up_as(cli, owner, err) : back_up(cli, path, err)) < 0)
		return error_wrap(err, "no backup was made");
	if (cli->json)
		return cli_print_json(json_pack("{s:o}", "backup", json_text(slice_of(path))), err);
	cli_print("backed up %s to %s", cli->admin.dir, path);
	return CLI_DONE;
}

const struct command command_store_backup = {
	.name = "store backup",
	.arguments = "DIR",
	.summary = "copy the store, as it is at one moment, to a new or empty folder",
	.description =
		"Copies the lists, the listings made by hand and the audit trail, checking each file as it goes. "
		"The daemon may run and write meanwhile. The configuration is not copied.\n"
		"Run as root, it gives DIR to the state directory's owner; the folders above it may be root's alone.",
	.examples = "bloomgate store backup /var/backups/bloomgate/monday\n",
	.run = run,
};
