#include "tools/replay/replay.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "tools/cli/table.h"
#include "tools/input/unpack/input.h"

#define READ_BYTES_AT_ONCE (256 * KIB)

static const struct text_column mail_columns[] = {
	{ "TIME", "time" },     { "QUEUE ID", "queue_id" },   { "CLIENT", "client" },
	{ "SENDER", "sender" }, { "RECIPIENT", "recipient" }, { "ACTION", "action" },
	{ "LIST", "list" },     { "ENTRY", "entry" },         { 0 },
};

static const struct text_column total_columns[] = {
	{ "LIST", "list" },
	{ "ACTION", "action" },
	{ "RECIPIENTS", "recipients", format_count },
	{ 0 },
};

static int add_row(void *context, json_t *row, struct error *err)
{
	struct text_table *table = context;

	if (!table->json && json_get_flag(row, "shadow"))
		json_object_set_new(row, "action", json_sprintf("%s (shadow)", json_get_text(row, "action").data));
	if (!table->json && !json_get_text(row, "sender").len)
		json_object_set_new(row, "sender", json_string("<>"));
	return table_add_object(table, row, err);
}

/* Takes over the descriptor. */
static int read_log(struct log_reader *reader, int fd, const char *name, struct error *err)
{
	AUTO(input_close) struct input *input = NULL;
	AUTO(buf_free) struct buf bytes = { 0 };
	ssize_t len;

	if (input_open(fd, strcmp(name, "-") == 0 ? "standard input" : name, &input, err) < 0)
		return -1;
	if (!buf_reserve(&bytes, READ_BYTES_AT_ONCE))
		return error_no_memory(err);
	while ((len = input_read(input, bytes.data, READ_BYTES_AT_ONCE, err)) > 0)
		if (log_reader_read(reader, slice_make(bytes.data, (size_t)len), err) < 0)
			return -1;
	return len < 0 ? -1 : log_reader_end_file(reader, err);
}

static void say_what_was_read(const struct log_counts *counts)
{
	cli_say("understood %s message%s to %s recipient%s in %s lines; %s line%s could not be read",
		format_count(counts->messages).text, counts->messages == 1 ? "" : "s",
		format_count(counts->recipients).text, counts->recipients == 1 ? "" : "s",
		format_count(counts->lines).text, format_count(counts->unreadable).text,
		counts->unreadable == 1 ? "" : "s");
	if (counts->untraced)
		cli_say("left out %s deliver%s whose arrival the logs do not show, such as the MTA's own bounces; give "
			"the oldest log first",
			format_count(counts->untraced).text, counts->untraced == 1 ? "y" : "ies");
	cli_say("logs show no headers and no HELO names, so those were not checked");
}

static void say_what_logs_lack(const struct view *view, const char *only)
{
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		const struct list_config *settings = &list->settings;

		if (only ? strcmp(only, settings->name) != 0 : settings->by_name)
			continue;
		for (size_t i = 0; i < settings->exempt.port_count; i++)
			cli_say("logs do not show the port that mail came to, so the list %s was asked despite its "
				"`exempt = port:%u`",
				settings->name, settings->exempt.ports[i]);
		if (settings->by_name)
			cli_say("logs do not show which mail Postfix's restrictions exempt from the list %s, so it was "
				"asked about all",
				settings->name);
	}
	if (view->verifies)
		cli_say("logs do not show SPF, so allowed senders were taken as proved");
}

static int print_totals(const struct cli *cli, const struct replay *replay, struct error *err)
{
	struct text_table table = { total_columns, cli->json };
	json_t *totals = replay_totals(replay);
	int result = 0;

	if (!cli->json && json_array_size(totals))
		cli_print("%s", "");
	for (size_t i = 0; result == 0 && i < json_array_size(totals); i++)
		result = add_row(&table, json_array_get(totals, i), err);
	if (table_finish(&table, result, err) < 0)
		return -1;
	say_what_was_read(log_reader_counts(replay_reader(replay)));
	say_what_logs_lack(cli->admin.view, cli_value(cli, "list"));
	return json_array_size(totals) ? CLI_DONE : CLI_NOTHING_FOUND;
}

static int replay_logs(struct cli *cli, int *fds, struct error *err)
{
	struct text_table table = { mail_columns, cli->json };
	AUTO(replay_destroy) struct replay *replay = NULL;
	int result = 0;

	if (!cli_view(cli, err) ||
	    replay_create(cli->admin.view, cli_value(cli, "list"), add_row, &table, &replay, err) < 0)
		return -1;
	for (int i = 0; result == 0 && i < cli->argument_count; fds[i++] = -1)
		result = read_log(replay_reader(replay), fds[i], cli->arguments[i], err);
	return table_finish(&table, result, err) < 0 ? -1 : print_totals(cli, replay, err);
}

/* The logs are opened first, while this is still the user who may read them. */
static int run(struct cli *cli, struct error *err)
{
	int *fds = calloc((size_t)cli->argument_count, sizeof(*fds)), opened = 0;

	if (!fds)
		return error_no_memory(err);
	while (opened < cli->argument_count && (fds[opened] = io_open_input(cli->arguments[opened], err)) >= 0)
		opened++;

	int status = opened == cli->argument_count ? replay_logs(cli, fds, err) : -1;

	while (opened--)
		if (fds[opened] >= 0)
			close(fds[opened]);
	free(fds);
	return status;
}

const struct command command_replay = {
	.name = "replay",
	.arguments = "LOG...",
	.summary = "show which past mail today's lists would stop",
	.description =
		"Reads Postfix's or Sendmail's logs, as syslog or the journal writes them, compressed or not. It "
		"prints "
		"each recipient of accepted mail that a list would now reject, defer, discard or quarantine, lists in "
		"shadow mode included, and then the totals by list. Nothing is audited.\n"
		"Logs show no headers and no HELO names, so those are not checked. Give the oldest log first.",
	.options =
		(const struct cli_option[]){
			{ "list", 0, "LIST", "ask only this list, and show its matches even if it only tags or logs" },
			{ 0 },
		},
	.examples = "bloomgate replay /var/log/mail.log.2.gz /var/log/mail.log.1 /var/log/mail.log\n"
		    "journalctl -u 'postfix*' --since -7d | bloomgate replay --list new -\n",
	.run = run,
};
