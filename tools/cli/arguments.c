#include "tools/cli/arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "base/user.h"
#include "base/version.h"
#include "tools/cli/commands.h"
#include "tools/cli/help.h"

enum { MOST_OPTIONS = 32, FIRST_LONG = 256 };

/* The options of every command and of one, as getopt_long() takes them. */
struct grammar {
	const struct cli_option *options[MOST_OPTIONS];
	size_t count;
	struct option longs[MOST_OPTIONS + 1];
	char letters[2 * MOST_OPTIONS + 3];
};

static void grammar_add(struct grammar *grammar, const struct cli_option *option)
{
	for (; option && option->name && grammar->count < MOST_OPTIONS; option++) {
		char *end = grammar->letters + strlen(grammar->letters);

		end[0] = option->letter;
		end[1] = option->letter && option->value ? ':' : '\0';
		grammar->longs[grammar->count] =
			(struct option){ option->name, option->value != NULL, NULL, FIRST_LONG + (int)grammar->count };
		grammar->options[grammar->count++] = option;
	}
}

static const struct cli_option *grammar_find(const struct grammar *grammar, int code)
{
	for (size_t i = 0; i < grammar->count; i++)
		if (code == FIRST_LONG + (int)i || (code && code == grammar->options[i]->letter))
			return grammar->options[i];
	return NULL;
}

static int unknown_option(const struct cli *cli, const struct grammar *grammar, const char *word, struct error *err)
{
	char name[64];
	struct suggestion near = { .word = name };

	slice_copy(slice_make(word, strcspn(word, "=")), name, sizeof(name));
	near.word += strspn(name, "-");
	for (size_t i = 0; i < grammar->count; i++)
		suggestion_offer(&near, grammar->options[i]->name);
	if (near.best)
		return error_set(err, "'%s' is not understood; did you mean --%s?", word, near.best);
	return error_set(err, "there is no option %s; see bloomgate %s%s--help", name,
			 cli->command ? cli->command->name : "", cli->command ? " " : "");
}

/*
 * Takes the options after argv[0]: until a command is known only those before the next word, and after that all, with
 * the arguments among them. Returns the index of the first word left.
 */
static int take_options(struct cli *cli, int argc, char **argv, struct error *err)
{
	struct grammar grammar = { .letters = { cli->command ? '-' : '+', ':' } };

	grammar_add(&grammar, common_options);
	grammar_add(&grammar, cli->command ? cli->command->options : NULL);
	optind = 0;
	for (;;) {
		const char *word = argv[optind ? optind : 1];
		int code = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL);
		const struct cli_option *option = grammar_find(&grammar, code);

		if (code == -1)
			return optind;
		if (code == 1) {
			cli->arguments[cli->argument_count++] = optarg;
			continue;
		}
		if (code == ':')
			return error_set(err, "%s needs a value", word);
		/* An abbreviation would stop working when a later release adds an option. */
		if (!option || (code >= FIRST_LONG && strcspn(word + 2, "=") != strlen(option->name)))
			return unknown_option(cli, &grammar, word, err);
		const char *before = option->repeats ? NULL : cli_value(cli, option->name);

		if (before && strcmp(before, optarg) != 0)
			return error_set(err, "--%s is given twice, but takes one value; give it once", option->name);
		if (cli->given_count == (size_t)argc + MOST_OPTIONS)
			return error_set(err, "too many options");
		cli->given[cli->given_count++] = (struct cli_given){ option, optarg };
	}
}

static int unknown_command(const char *name, struct error *err)
{
	const char *near = commands_suggest(name);

	if (near)
		return error_set(err, "there is no command '%s'; did you mean '%s'?", name, near);
	return error_set(err, "there is no command '%s'; see bloomgate --help", name);
}

/* Reads up to the end of the command's name, which is left in `name` even if it is only a group's, or empty. */
static int take_command(struct cli *cli, int argc, char **argv, struct buf *name, bool *help_r, struct error *err)
{
	int at = 0;

	while (!cli->command) {
		int next = take_options(cli, argc - at, argv + at, err);

		if (next < 0)
			return -1;
		at += next;
		if (at >= argc)
			return argc - 1;
		if (strcmp(argv[at], "help") == 0) {
			*help_r = true;
			continue;
		}
		buf_printf(name, "%s%s", name->len ? " " : "", argv[at]);
		cli->command = commands_find(buf_string(name));
		if (!cli->command && !commands_is_group(buf_string(name)))
			return unknown_command(buf_string(name), err);
	}
	return at;
}

static void find_author(struct cli *cli)
{
	const char *behind_sudo = getuid() == 0 ? getenv("SUDO_USER") : NULL;

	snprintf(cli->admin.author, sizeof(cli->admin.author), "%s",
		 behind_sudo && *behind_sudo ? behind_sudo : user_name(getuid()).text);
}

static int check_count(const struct cli *cli, struct error *err)
{
	const char *usage = cli->command->arguments ? cli->command->arguments : "";
	int least = 0, most = 0;

	for (struct slice rest = slice_of(usage), word; slice_next_word(&rest, " ", &word); most++)
		least += word.data[0] != '[';
	if (cli->argument_count >= least && (cli->argument_count <= most || strstr(usage, "...")))
		return 0;
	return error_set(err, "too %s arguments; usage: bloomgate %s %s", cli->argument_count < least ? "few" : "many",
			 cli->command->name, usage);
}

static int settle(struct cli *cli, const char *name, bool help, struct error *err)
{
	const struct command *command = cli->command;

	if (cli_flag(cli, "version")) {
		cli_print("bloomgate " BLOOMGATE_VERSION);
		return 0;
	}
	if (!command) {
		help_overview(help ? stdout : stderr, name);
		return help ? 0 : error_set(err, "a command is needed");
	}
	if (help) {
		help_command(stdout, command);
		return 0;
	}
	if (check_count(cli, err) < 0)
		return -1;
	cli->json = cli_flag(cli, "json");
	cli->admin.dir = config_choose_dir(cli_value(cli, "dir"));
	cli->admin.config_path = config_choose_path(cli_value(cli, "config"));
	if (!*cli->admin.dir)
		return error_set(err, "the state directory's name is empty; give one with --dir");
	find_author(cli);
	return 1;
}

int arguments_parse(struct cli *cli, int argc, char **argv, struct error *err)
{
	AUTO(buf_free) struct buf name = { 0 };
	bool help = false;

	cli->arguments = calloc((size_t)argc + 1, sizeof(*cli->arguments));
	cli->given = calloc((size_t)argc + MOST_OPTIONS, sizeof(*cli->given));
	if (!cli->arguments || !cli->given)
		return error_no_memory(err);

	int at = take_command(cli, argc, argv, &name, &help, err);
	int rest = at < 0 ? -1 : take_options(cli, argc - at, argv + at, err);

	for (int i = at + rest; rest >= 0 && i < argc; i++)
		cli->arguments[cli->argument_count++] = argv[i];

	return rest < 0 ? -1 : settle(cli, buf_string(&name), help || cli_flag(cli, "help"), err);
}

void arguments_free(struct cli *cli)
{
	free(cli->arguments);
	free(cli->given);
}
