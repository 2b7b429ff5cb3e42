#include "tools/cli/commands.h"

extern const struct command command_filter_train, command_filter_apply, command_filter_dedup, command_filter_merge,
	command_filter_info, command_filter_study;

static const struct command *const commands[] = {
	&command_filter_train, &command_filter_apply, &command_filter_dedup,
	&command_filter_merge, &command_filter_info,  &command_filter_study,
};

const struct command_section section_filters = { "Stand-alone filters", commands, COUNT_OF(commands) };
