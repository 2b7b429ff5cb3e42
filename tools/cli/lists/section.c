#include "tools/cli/commands.h"

extern const struct command command_lists, command_drop, command_add, command_remove, command_except, command_forget;

static const struct command *const commands[] = {
	&command_lists, &command_drop, &command_add, &command_remove, &command_except, &command_forget,
};

const struct command_section section_lists = { "Lists and listings by hand", commands, COUNT_OF(commands) };
