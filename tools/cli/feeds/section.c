#include "tools/cli/commands.h"

extern const struct command command_load, command_update, command_rollback, command_export, command_compare,
	command_import_listings, command_import_postfix;

static const struct command *const commands[] = {
	&command_load,    &command_update,          &command_rollback,       &command_export,
	&command_compare, &command_import_listings, &command_import_postfix,
};

const struct command_section section_feeds = { "Feeds", commands, COUNT_OF(commands) };
