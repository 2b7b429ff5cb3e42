#include "tools/cli/commands.h"

extern const struct command command_lists, command_drop, command_add, command_remove, command_except, command_forget,
	command_show, command_forget_scope, command_changes, command_undo, command_pause, command_resume,
	command_triggers, command_block, command_let_through;

static const struct command *const commands[] = {
	&command_lists,  &command_show,   &command_block,  &command_let_through,  &command_add,
	&command_remove, &command_except, &command_forget, &command_forget_scope, &command_changes,
	&command_undo,   &command_pause,  &command_resume, &command_drop,         &command_triggers,
};

const struct command_section section_lists = { "Lists and listings by hand", commands, COUNT_OF(commands) };
