/* What --help prints. */
#pragma once

#include <stdio.h>

#include "tools/cli/cli.h"

/* Lists the commands of a group such as "store", or all if that is empty. */
void help_overview(FILE *out, const char *group);
void help_command(FILE *out, const struct command *command);
