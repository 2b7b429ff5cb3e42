/* token create, list and revoke. */
#include "blocklist/state/token.h"

#include "tools/cli/table.h"

static int create(struct cli *cli, const struct token_secret *secret, json_t **reply_r, struct error *err)
{
	AUTO(json_decrefp) json_t *parameters = cli_parameters(cli, "name");
	unsigned char hash[TOKEN_HASH_SIZE] = { 0 };

	token_hash(slice_of(secret->text), hash);
	if (json_merge(parameters, json_pack("{ss}", "hash", token_hash_text(hash).text), err) < 0)
		return -1;
	return admin_operate(&cli->admin, "token-create", json_incref(parameters), reply_r, err);
}

static int run_create(struct cli *cli, struct error *err)
{
	AUTO(json_decrefp) json_t *reply = NULL;
	struct token_secret secret;

	if (token_make_secret(&secret, err) < 0 || create(cli, &secret, &reply, err) < 0)
		return -1;
	cli_say_how_far(cli);
	if (cli->admin.config->http.kind == ENDPOINT_OFF)
		cli_say("the API is off; set `http` in [control] and restart the daemon");
	if (cli->json)
		return json_merge(reply, json_pack("{ss}", "token", secret.text), err) < 0
			       ? -1
			       : cli_print_json(json_incref(reply), err);
	cli_say("keep this token now, since it cannot be shown again");
	cli_print("%s", secret.text);
	return CLI_DONE;
}

static int add_row(void *context, json_t *row, struct error *err)
{
	struct text_table *table = context;
	const char *may = json_get_flag(row, "admin") ? "admin" : json_get_flag(row, "write") ? "write" : "read";

	if (!table->json && json_merge(row, json_pack("{ss}", "may", may), err) < 0)
		return -1;
	return table_add_object(table, row, err);
}

static int run_list(struct cli *cli, struct error *err)
{
	static const struct text_column columns[] = {
		{ "NAME", "name" },       { "MAY", "may" },         { "FOR", "for" },
		{ "CREATED", "created" }, { "EXPIRES", "expires" }, { 0 },
	};
	struct text_table table = { columns, cli->json };
	int status = table_finish(&table, cli_query(cli, "tokens", "", add_row, &table, err), err);

	if (status == CLI_NOTHING_FOUND)
		cli_say("there are no tokens; make one with `bloomgate token create NAME`");
	return status < 0 ? -1 : CLI_DONE;
}

static int run_revoke(struct cli *cli, struct error *err)
{
	const char *name = cli->arguments[0];

	if (cli_operate(cli, "token-revoke", "name", NULL, err) < 0)
		return -1;
	cli_say_how_far(cli);
	if (cli->json)
		return cli_print_json(json_pack("{ss sb}", "name", name, "revoked", true), err);
	cli_print("%s: revoked", name);
	return CLI_DONE;
}

const struct command command_token_create = {
	.name = "token create",
	.arguments = "NAME",
	.summary = "make a token for the HTTP API and the web page",
	.description = "Prints a new token, once: only its hash is stored. NAME is recorded as the author of the "
		       "changes that are made with it.",
	.options =
		(const struct cli_option[]){
			{ "write", 0, NULL, "it may change lists too, and not only read" },
			{ "admin", 0, NULL, "as --write, and it may also list very wide entries and undo loads" },
			{ "for", 0, "SCOPE",
			  "it sees and changes only this mailbox, or this domain and its mailboxes" },
			{ "expires", 0, "DURATION", "it stops working after so long, such as 90d" },
			{ 0 },
		},
	.examples = "bloomgate token create desk --write\n"
		    "bloomgate token create bob --write --for bob@example.org --expires 90d\n",
	.run = run_create,
};

const struct command command_token_list = {
	.name = "token list",
	.summary = "show the tokens and what each may do",
	.description = "Shows each token's name, rights and expiry, but never the token itself.",
	.examples = "bloomgate token list\n",
	.run = run_list,
};

const struct command command_token_revoke = {
	.name = "token revoke",
	.arguments = "NAME",
	.summary = "delete a token",
	.description = "Every token of that name stops working at once, on every host of a fleet. The changes that "
		       "were made with it stay.",
	.examples = "bloomgate token revoke desk\n",
	.run = run_revoke,
};
