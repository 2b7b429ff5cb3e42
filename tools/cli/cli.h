/* What a subcommand declares, and what it is given. One declaration drives parsing, help, completion and the manual. */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "blocklist/service/core/request.h"
#include "tools/admin/admin.h"

/* What a command returns. On -1, main prints the error and exits with 2. */
enum { CLI_DONE = 0, CLI_NOTHING_FOUND = 1, CLI_FAILED = 2 /* and the command has said why */ };

struct cli_option {
	const char *name; /* without its dashes */
	char letter; /* or 0 */
	const char *value; /* what help calls its value; NULL for a flag */
	const char *help;
	bool repeats; /* every value counts. Otherwise a second value is refused. */
};

struct cli;

struct command {
	const char *name; /* one word or two: "load", "store verify" */
	const char *arguments; /* "LIST [FILE...]", which also says how many it takes; NULL for none */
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
	struct admin admin;
};

bool cli_flag(const struct cli *cli, const char *name);
/* NULL if it was not given. */
const char *cli_value(const struct cli *cli, const char *name);
/* The values of an option that can be repeated, in an array for the caller to free. NULL if memory runs out. */
char **cli_values(const struct cli *cli, const char *name, size_t *count_r);
/* Reads the option with one of units.h's parsers, naming it in an error. If it was not given, `*value` stays. */
int cli_number(const struct cli *cli, const char *name, int (*parse)(const char *, uint64_t *, struct error *),
	       uint64_t *value, struct error *err);
int cli_rate(const struct cli *cli, const char *name, double *rate, struct error *err);

/* One line, escaped for a terminal and given its newline: a result on standard output, a message on standard error. */
void cli_print(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_print_line(FILE *stream, const char *start, const char *format, va_list args) PRINTF_LIKE(3, 0);
/* Prints the value as one line and releases it. NULL counts as lack of memory. */
int cli_print_json(json_t *value, struct error *err);
/* Writes bytes to standard output as they are. */
int cli_write(struct slice bytes, struct error *err);

/* Makes the file hold the buffer, which it frees. */
int cli_save(const char *path, struct buf *content, struct error *err);

/* admin_view(), with a warning if the state directory has never been written. */
const struct view *cli_view(struct cli *cli, struct error *err);

/*
 * The command's options as a request's parameters, with its arguments under the names that spaces part in `names`.
 * NULL if memory runs out.
 */
json_t *cli_parameters(const struct cli *cli, const char *names);
/* Opens a request that only reads, on a snapshot. It takes over the parameters. On failure too, it must be closed. */
int cli_open(struct cli *cli, const char *name, json_t *parameters, struct request *request, struct error *err);
/* Runs one with cli_parameters(), and shows `take` each row, or the reply. Returns what the command should. */
int cli_query(struct cli *cli, const char *name, const char *names, row_taker *take, void *context, struct error *err);
/* admin_operate(), with cli_parameters(). */
int cli_operate(struct cli *cli, const char *name, const char *names, json_t **reply_r, struct error *err);

/* Names the hosts whose part a reply lacks. cli_query() does so itself. */
void cli_say_missing(const json_t *reply);
/* The reply of `fleet-status`, or NULL for a host that is in no fleet. */
int cli_fleet_status(struct cli *cli, json_t **reply_r, struct error *err);
/* After a change for the whole fleet: says if some hosts will have it only later. */
void cli_say_how_far(struct cli *cli);
