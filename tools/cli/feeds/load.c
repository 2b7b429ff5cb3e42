#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/units.h"
#include "blocklist/config/values.h"
#include "tools/cli/feeds/result.h"
#include "tools/cli/progress.h"

static const struct cli_option options[] = {
	{ "append", 0, NULL, "add the entries to the feed" },
	{ "delete", 0, NULL, "take the entries from the feed" },
	{ "dry-run", 0, NULL, "say what would be loaded, added, dropped and skipped, and change nothing" },
	{ "force", 0, NULL,
	  "load even a web page, an empty or mostly unusable file, one that halves the feed, or rows that disagree" },
	{ "all-rows", 0, NULL, "load every row of a table, though a column says that some are not to be listed" },
	{ "allow-wide", 0, NULL, "load entries that block a whole mailbox provider or public suffix" },
	{ "action", 0, "ACTION", "what the list does to mail, such as tag or map (default: as before, else reject)" },
	{ "check", 0, "WHAT",
	  "envelope, from, headers, recipient, client, helo or login (default: as before, else envelope)" },
	{ "patterns", 0, NULL, "load globs, regular expressions, <> and *, which are skipped otherwise" },
	{ "subdomains", 0, "yes|no", "whether a bare domain covers its subdomains (default yes)" },
	{ "format", 0, "FORMAT", "read the files as this format (default: from the content)" },
	{ "column", 0, "NAME", "the CSV column or JSON key that holds the entries" },
	{ "where", 0, "COLUMN=VALUES", "take only the rows that have one of these values; can be repeated", true },
	{ "encoding", 0, "NAME", "the files' encoding, as iconv names it (default: from the content)" },
	{ "sheet", 0, "NAME", "the sheet of a spreadsheet (default: the first that has entries)" },
	{ "backend", 0, "KIND", "bloom, ribbon, md5 or exact (default: as before, else bloom)" },
	{ "fpr", 0, "RATE", "the filter's false-positive rate (default: as before, else 0.01)" },
	{ "digest", 0, "KIND", "md5, sha1, sha256 or sha512 (default: what the files hold, else as before, else md5)" },
	{ "text", 0, "yes|no",
	  "keep the entries' text, for `show` (default: as before, else up to a million entries)" },
	{ "memory", 0, "SIZE", "the most memory to use, at least 32M (default 1G)" },
	{ 0 },
};

/* If the option was not given, `*answer` stays. */
static int read_answer(const struct cli *cli, const char *name, enum choice *answer, struct error *err)
{
	const char *value = cli_value(cli, name);
	bool yes = false;

	if (!value)
		return 0;
	if (value_switch.parse(value, &yes, err) < 0)
		return error_wrap(err, "--%s", name);
	*answer = yes ? CHOICE_YES : CHOICE_NO;
	return 0;
}

static int read_options(const struct cli *cli, struct observer *observer, struct load_options *load, struct error *err)
{
	bool appends = cli_flag(cli, "append"), deletes = cli_flag(cli, "delete");

	*load = (struct load_options){
		.list = cli->arguments[0],
		.observer = observer,
		.step = appends ? LOAD_APPEND : LOAD_REPLACE,
		.backend = cli_value(cli, "backend"),
		.digest = cli_value(cli, "digest"),
		.format = cli_value(cli, "format"),
		.column = cli_value(cli, "column"),
		.encoding = cli_value(cli, "encoding"),
		.sheet = cli_value(cli, "sheet"),
		.action = cli_value(cli, "action"),
		.check = cli_value(cli, "check"),
		.patterns = cli_flag(cli, "patterns"),
		.force = cli_flag(cli, "force"),
		.all_rows = cli_flag(cli, "all-rows"),
		.allow_wide = cli_flag(cli, "allow-wide"),
		.dry_run = cli_flag(cli, "dry-run"),
	};
	if (appends && deletes)
		return error_set(err, "--append and --delete cannot go together; run one and then the other");
	if (deletes)
		load->step = LOAD_DELETE;
	if (read_answer(cli, "text", &load->text, err) < 0 ||
	    read_answer(cli, "subdomains", &load->subdomains, err) < 0 || cli_rate(cli, "fpr", &load->rate, err) < 0 ||
	    cli_number(cli, "memory", parse_size, &load->memory, err) < 0)
		return -1;
	if (cli_value(cli, "memory") && load->memory < MIB)
		return error_set(err, "--memory: %s is too little for a load; give a size with its unit, such as 256M",
				 format_size(load->memory).text);
	return 0;
}

/* `*count` says how many were opened, also on failure. */
static int open_inputs(const struct cli *cli, struct load_input *inputs, size_t *count, struct error *err)
{
	bool reads_stdin = false;

	for (int i = 1; i < cli->argument_count; i++) {
		const char *path = cli->arguments[i];
		bool is_stdin = strcmp(path, "-") == 0;

		if (is_stdin && reads_stdin)
			return error_set(err, "standard input can be read only once; give - once");
		reads_stdin |= is_stdin;
		int fd = io_open_input(path, err);
		if (fd < 0)
			return -1;
		inputs[(*count)++] = (struct load_input){ fd, is_stdin ? "stdin" : path };
	}
	return 0;
}

static int run(struct cli *cli, struct error *err)
{
	struct load_input *inputs = calloc(cli->argument_count, sizeof(*inputs));
	size_t condition_count;
	char **conditions = cli_values(cli, "where", &condition_count);
	struct load_result result = { 0 };
	struct progress progress = progress_make();
	struct load_options load;
	size_t count = 0;
	int status = -1;

	if (!inputs || !conditions) {
		status = error_no_memory(err);
	} else if (read_options(cli, &progress.observer, &load, err) == 0 &&
		   open_inputs(cli, inputs, &count, err) == 0) {
		load.where = conditions;
		load.where_count = condition_count;
		status = load_run(&cli->admin, inputs, count, &load, &result, err);
	}
	/* A dry run gives its figures even when a guard would refuse the load. */
	if ((status == 0 || result.outcome == LOAD_DRY_RUN) && load_print_result(cli, &load, &result, err) < 0)
		status = -1;
	while (count)
		close(inputs[--count].fd);
	free(conditions);
	free(inputs);
	return status;
}

const struct command command_load = {
	.name = "load",
	.arguments = "LIST FILE...",
	.summary = "replace a list's feed with the entries of some files",
	.description =
		"Creates the list if need be; - is standard input. The format, encoding and compression are "
		"recognised from the content. The list changes all at once or not at all, and what was added, "
		"removed or excepted by hand stays in force.\n"
		"A load is refused if its input is cut short. Without --force it is also refused if the input is "
		"a web page, lists nothing, has more entries skipped than used, or would shrink a feed of 100 "
		"or more entries below half.",
	.options = options,
	.examples = "bloomgate load spam blocked.txt\n"
		    "bloomgate load spam /etc/postfix/sender_access --dry-run\n"
		    "bloomgate load nets drop.txt --check client\n"
		    "bloomgate load shapes /etc/postfix/senders.pcre --action map --format pcre\n"
		    "bloomgate load spam reports.csv.gz --column spammer --append\n"
		    "echo ann@example.com | bloomgate load spam - --delete\n",
	.run = run,
};
