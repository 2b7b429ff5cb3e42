#include "tools/cli/commands.h"

const struct command_section section_tokens = { "Tokens for the web page and its API" };
