#include "store/common/damage.h"
#include "tools/cli/cli.h"

static void report(void *context, const struct error *damage)
{
	cli_say("%s", damage->text);
	json_array_append_new(context, json_text(slice_of(damage->text)));
}

static int verify(struct cli *cli, struct store *store, struct error *err)
{
	json_t *texts = json_array();
	int damaged = store_verify(store, report, texts, err), result = damaged;

	if (damaged >= 0 && cli->json)
		result = cli_print_json(json_pack("{s:i, s:O}", "damaged", damaged, "damage", texts), err);
	else if (damaged == 0)
		cli_print("no damage in %s", cli->admin.dir);
	json_decref(texts);
	if (damaged <= 0)
		return result;
	return error_code(err, EBADMSG, "damage in %d %s of %s; " REPAIR_HINT, damaged, damaged == 1 ? "file" : "files",
			  cli->admin.dir);
}

/* The lists cannot be read. The store beneath them may still open, and say all that is wrong with it. */
static int verify_bare_store(struct cli *cli, struct error *err)
{
	struct store_options options = { STORE_READ, cli->admin.config->families, FAMILIES };
	struct store *store = NULL;
	int result = store_open(env_system(), cli->admin.dir, &options, &store, err) < 0 ? -1 : verify(cli, store, err);

	store_close(&store);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	if (admin_enter(&cli->admin, err) < 0)
		return -1;
	return cli_view(cli, err) ? verify(cli, cli->admin.view->store, err) : verify_bare_store(cli, err);
}

const struct command command_store_verify = {
	.name = "store verify",
	.summary = "read every file of the store and report damage",
	.description =
		"Checks every byte of the store against its checksums, the feeds' previous versions included, and "
		"names each damaged file. It takes no lock and writes nothing, so the daemon may run. "
		"The exit status is 2 if anything is damaged. A backup is a store too: name it with --dir.",
	.examples = "bloomgate store verify\nbloomgate --dir /var/backups/bloomgate/monday store verify\n",
	.run = run,
};
