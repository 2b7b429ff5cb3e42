#include "tools/cli/commands.h"

extern const struct command command_check, command_why, command_audit, command_report, command_replay, command_erase;

static const struct command *const commands[] = {
	&command_check, &command_why, &command_audit, &command_report, &command_replay, &command_erase,
};

const struct command_section section_verdicts = { "Verdicts", commands, COUNT_OF(commands) };
