#include "tools/cli/commands.h"

extern const struct command command_token_create, command_token_list, command_token_revoke;

static const struct command *const commands[] = { &command_token_create, &command_token_list, &command_token_revoke };

const struct command_section section_tokens = { "Tokens for the web page and its API", commands, COUNT_OF(commands) };
