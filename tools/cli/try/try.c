#include <stdlib.h>

#include "blocklist/mail/envelope.h"
#include "tools/cli/cli.h"
#include "tools/cli/try/mta.h"

#define USUAL_CLIENT "192.0.2.1"

static const char *const outcomes[] = {
	[MTA_DELIVERED] = "delivered", [MTA_REFUSED] = "refused",         [MTA_DEFERRED] = "deferred",
	[MTA_DISCARDED] = "discarded", [MTA_QUARANTINED] = "quarantined",
};

struct trial {
	struct cli *cli;
	struct mta_mail mail;
	const char **recipients, **headers;
	struct error *err;
	bool output_failed;
	size_t lost; /* the recipients that were refused or removed */
};

static void show(void *context, const struct mta_reply *reply)
{
	struct trial *trial = context;
	AUTO(buf_free) struct buf step = { 0 };

	trial->lost += strcmp(reply->kind, "remove-recipient") == 0 ||
		       (strcmp(reply->step, "rcpt") == 0 && strcmp(reply->kind, "refuse") == 0);
	if (trial->cli->json) {
		json_t *row =
			json_pack("{s:s, s:o, s:s, s:o}", "step", reply->step, "address", json_text(reply->address),
				  "reply", reply->kind, "text", json_text(reply->text));

		trial->output_failed |= cli_print_json(row, trial->err) < 0;
		return;
	}
	if (strcmp(reply->step, "end") == 0)
		buf_append_string(&step, "end of message");
	else
		buf_printf(&step, "%s:<%.*s>", strcmp(reply->step, "mail") == 0 ? "MAIL FROM" : "RCPT TO",
			   SLICE_ARGS(reply->address));
	if (strcmp(reply->kind, "refuse") == 0)
		cli_print("%-40s %.*s", buf_string(&step), SLICE_ARGS(reply->text));
	else
		cli_print("%-40s %s%s%.*s", buf_string(&step), reply->kind, reply->text.len ? " " : "",
			  SLICE_ARGS(reply->text));
}

/* In place: the arguments are the process's own. */
static const char *without_brackets(const char *address)
{
	struct slice bare = mail_path_bare(slice_of(address));

	if (bare.data != address)
		((char *)bare.data)[bare.len] = '\0';
	return bare.data;
}

static int read_mail(struct trial *trial, struct error *err)
{
	const struct cli *cli = trial->cli;
	struct mta_mail *mail = &trial->mail;

	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count; given++) {
		if (strcmp(given->option->name, "to") == 0) {
			trial->recipients[mail->recipient_count++] = without_brackets(given->value);
		} else if (strcmp(given->option->name, "header") == 0) {
			if (!strchr(given->value, ':') || given->value[0] == ':')
				return error_set(err, "--header '%s' has no name; write 'From: ann@example.com'",
						 given->value);
			trial->headers[mail->header_count++] = given->value;
		}
	}
	if (!cli_value(cli, "from") || !mail->recipient_count)
		return error_set(err, "try needs --from and --to; for the null sender, give --from ''");
	mail->sender = without_brackets(cli_value(cli, "from"));
	mail->recipients = trial->recipients;
	mail->headers = trial->headers;
	return 0;
}

static int play(struct trial *trial, struct error *err)
{
	const char *address = cli_value(trial->cli, "client");
	const struct envelope client = { slice_of(address ? address : USUAL_CLIENT),
					 slice_of(cli_value(trial->cli, "client-name")),
					 slice_of(cli_value(trial->cli, "helo")),
					 slice_of(cli_value(trial->cli, "auth")) };
	enum mta_outcome outcome;
	AUTO(mta_close) struct mta *mta = NULL;
	struct slice spf;

	if (mta_open(&trial->cli->admin.config->listen, &client, show, trial, &mta, err) < 0) {
		if (err->code == ENOENT || err->code == ECONNREFUSED)
			return error_hint(err,
					  "no daemon is running there: start bloomgate-milter, or give its --config");
		return err->code == EACCES ? error_hint(err, "run the command with sudo") : -1;
	}
	if (mta_send(mta, &trial->mail, &outcome, err) < 0 || mta_ask_spf(mta, &spf, err) < 0 || trial->output_failed)
		return -1;
	if (trial->cli->json)
		return cli_print_json(
			json_pack("{s:s, s:o*}", "outcome", outcomes[outcome], "spf", spf.len ? json_text(spf) : NULL),
			err);
	if (spf.len)
		cli_print("%-40s %.*s", "SPF", SLICE_ARGS(spf));
	if (trial->lost && (outcome == MTA_DELIVERED || outcome == MTA_QUARANTINED))
		cli_print("The message would be refused for %zu of its %zu recipients, and %s for the rest.",
			  trial->lost, trial->mail.recipient_count,
			  outcome == MTA_DELIVERED ? "accepted" : "quarantined");
	else
		cli_print("The message would be %s.", outcomes[outcome]);
	return CLI_DONE;
}

static int run(struct cli *cli, struct error *err)
{
	struct trial trial = { .cli = cli, .err = err };
	int result = -1;

	trial.recipients = calloc(cli->given_count + 1, sizeof(*trial.recipients));
	trial.headers = calloc(cli->given_count + 1, sizeof(*trial.headers));
	if (!trial.recipients || !trial.headers)
		result = error_no_memory(err);
	else if (read_mail(&trial, err) == 0 && admin_configure(&cli->admin, err) == 0)
		result = play(&trial, err);
	free(trial.recipients);
	free(trial.headers);
	return result;
}

const struct command command_try = {
	.name = "try",
	.summary = "play the MTA against the running milter, and show its replies",
	.description =
		"Offers the running daemon one message over the milter protocol, as Postfix or Sendmail would, and "
		"shows the reply to each step, and the result of SPF if that was asked. No mail is sent, but the "
		"verdicts are real: they are logged and "
		"audited, and a reference can be given to `bloomgate why`.",
	.options =
		(const struct cli_option[]){
			{ "from", 0, "ADDRESS", "the envelope sender; '' is the null sender" },
			{ "to", 0, "ADDRESS", "a recipient; may be repeated", true },
			{ "header", 0, "HEADER", "a header, as 'From: ann@example.com'; may be repeated", true },
			{ "client", 0, "IP", "the SMTP client's address (default " USUAL_CLIENT ")" },
			{ "client-name", 0, "NAME", "its verified host name, or unknown (default client.example)" },
			{ "helo", 0, "NAME", "the name that it gives in HELO (default client.example)" },
			{ "auth", 0, "USER", "the client has authenticated as this user" },
			{ 0 },
		},
	.examples = "bloomgate try --from ann@spam.example --to bob@example.org\n"
		    "bloomgate try --from list@example.net --to bob@example.org --header 'From: ann@spam.example'\n",
	.run = run,
};
