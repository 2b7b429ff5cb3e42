#include "tools/cli/commands.h"

extern const struct command command_store_stats, command_store_verify, command_store_compact, command_store_backup,
	command_store_restore, command_store_repair;

static const struct command *const commands[] = {
	&command_store_stats,   &command_store_verify, &command_store_repair,
	&command_store_compact, &command_store_backup, &command_store_restore,
};

const struct command_section section_store = { "The store", commands, COUNT_OF(commands) };
