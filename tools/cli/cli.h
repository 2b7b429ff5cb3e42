/* What a subcommand declares, and what it is given. One declaration drives parsing, help, completion and the manual. */
#pragma once

#include <stdint.h>

#include "base/json.h"

/* What a command returns. On -1, main prints the error and exits with 2. */
enum { CLI_DONE = 0, CLI_NOTHING_FOUND = 1, CLI_FAILED = 2 /* and the command has said why */ };

struct cli_option {
	const char *name; /* without its dashes */
	char letter; /* or 0 */
	const char *value; /* what help calls its value; NULL for a flag */
	const char *help;
};

struct cli;

#define CLI_ANY_NUMBER (-1)

struct command {
	const char *name; /* one word or two: "load", "store verify" */
	const char *arguments; /* "LIST FILE..." */
	int min_arguments, max_arguments;
	const char *summary; /* one line, in lower case, with no full stop */
	const char *description; /* sentences, which help wraps; a newline starts a paragraph */
	const struct cli_option
		*options; /* ends with { 0 }; may be NULL. --dir, --config, --json and --help are implied */
	const char *examples; /* command lines, each ending in a newline */
	int (*run)(struct cli *cli, struct error *err);
};

struct cli_given {
	const struct cli_option *option;
	const char *value;
};

struct cli {
	const struct command *command;
	char **arguments;
	int argument_count;
	struct cli_given *given; /* the options, in order */
	size_t given_count;
	bool json;
	const char *dir;
	const char *config_path; /* NULL for the defaults */
	struct config *config; /* once site_configure() has read it */
	char author[256]; /* the caller; for root, the user behind sudo */

	/* These are site.c's own. */
	int control; /* the connection to the daemon, which lasts until the command ends */
	bool connected, asked_again;
};

bool cli_flag(const struct cli *cli, const char *name);
/* The last value given, or NULL. */
const char *cli_value(const struct cli *cli, const char *name);
/* Reads the option with one of units.h's parsers, naming it in an error. If it was not given, `*value` stays. */
int cli_number(const struct cli *cli, const char *name, int (*parse)(const char *, uint64_t *, struct error *),
	       uint64_t *value, struct error *err);
int cli_rate(const struct cli *cli, const char *name, double *rate, struct error *err);

/* One line, escaped for a terminal and given its newline: a result on standard output, a message on standard error. */
void cli_print(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints the value as one line and releases it. NULL counts as lack of memory. */
int cli_print_json(json_t *value, struct error *err);
/* Writes bytes to standard output as they are. */
int cli_write(struct slice bytes, struct error *err);
