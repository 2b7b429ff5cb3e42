/* The table of subcommands. */
#pragma once

#include "tools/cli/cli.h"

struct command_section {
	const char *title;
	const struct command *const *commands;
	size_t count;
};

/* In the order of the help. Each ends with { 0 }. A folder of commands lists its own in its section.c. */
extern const struct command_section *const command_sections[];
extern const struct cli_option common_options[];

/* The command at that place in the help, or NULL past the last. */
const struct command *commands_at(size_t index);
const struct command *commands_find(const char *name);
/* Whether the command's name is this word and another. */
bool command_in_group(const struct command *command, const char *group);
bool commands_is_group(const char *word);
/* The name that was probably meant, or NULL. */
const char *commands_suggest(const char *name);
