#include <pwd.h>
#include <unistd.h>

#include "tools/cli/store/folder.h"
#include "tools/cli/store/saved_config.h"

/* A daemon that becomes `[milter] user` could not use a state directory that root made for itself. */
static int make_state_directory(const struct cli *cli, struct error *err)
{
	struct passwd entry, *user = NULL;
	char strings[4096];

	if (geteuid() != 0 || !cli->admin.config->user || access(cli->admin.dir, F_OK) == 0)
		return 0;
	getpwnam_r(cli->admin.config->user, &entry, strings, sizeof(strings), &user);
	if (!user)
		return error_set(err, "there is no user %s; create it, or change [milter] user",
				 cli->admin.config->user);

	int fd = folder_give(cli->admin.dir, (struct owner){ user->pw_uid, user->pw_gid }, err);

	return fd < 0 ? -1 : close(fd);
}

static int explain(const struct cli *cli, struct error *err)
{
	if (err->code == EWOULDBLOCK)
		return error_code(err, EWOULDBLOCK,
				  "%s is in use; stop bloomgate-milter, or wait for the other command", cli->admin.dir);
	if (err->code == EEXIST)
		return error_code(err, EEXIST,
				  "%s holds a store already; move what is in it to another folder, or name another "
				  "state directory with --dir",
				  cli->admin.dir);
	return -1;
}

static int restore(struct cli *cli, const char *backup, struct error *err)
{
	AUTO(held_folder_close) struct held_folder *held = NULL;
	struct owner owner;

	if (admin_configure(&cli->admin, err) < 0 || make_state_directory(cli, err) < 0 ||
	    (folder_owner_awaits(cli, &owner) && held_folder_open(backup, &held, err) < 0))
		return -1;

	int result = admin_enter(&cli->admin, err);

	if (result == 0 && store_restore(held ? held_folder_env(held) : env_system(), backup, cli->admin.dir, err) < 0)
		result = explain(cli, err);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	const char *path = cli->arguments[0];
	char config[PATH_MAX];

	if (!path[0])
		return error_set(err, "the backup's folder needs a name");
	if (path_format(config, err, "%s/" SAVED_CONFIG_NAME, path) < 0)
		return -1;

	/* Looked for now, since the state directory's owner may be unable to reach it. */
	bool has_config = access(config, F_OK) == 0;

	if (restore(cli, path, err) < 0)
		return error_wrap(err, "nothing was restored");
	if (cli->json)
		return cli_print_json(json_pack("{s:o, s:o}", "restored", json_text(slice_of(path)), "configuration",
						has_config ? json_text(slice_of(config)) : json_null()),
				      err);
	cli_print("restored %s to %s", path, cli->admin.dir);
	if (has_config)
		cli_print("the configuration of that time, without its passwords, is in %s; it was not installed",
			  config);
	return CLI_DONE;
}

const struct command command_store_restore = {
	.name = "store restore",
	.arguments = "DIR",
	.summary = "fill an empty state directory from a backup",
	.description =
		"Checks the backup and copies it to the state directory, all or nothing. It never overwrites lists "
		"or verdicts. To replace a store, stop the daemon, move what is in the state directory to another "
		"folder, restore, and start the daemon.",
	.examples = "bloomgate store restore /var/backups/bloomgate/monday\n",
	.run = run,
};
