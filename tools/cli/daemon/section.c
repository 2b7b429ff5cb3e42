#include "tools/cli/commands.h"

extern const struct command command_status, command_try, command_reload, command_config_check, command_doctor,
	command_fleet_status, command_fleet_forget;

static const struct command *const commands[] = {
	&command_status, &command_try,          &command_reload,       &command_config_check,
	&command_doctor, &command_fleet_status, &command_fleet_forget,
};

const struct command_section section_daemon = { "The daemon", commands, COUNT_OF(commands) };
