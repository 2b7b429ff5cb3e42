/* What the `filter` commands have in common. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/filter/apply.h"

/* clang-format off */
#define OPTION_OUTPUT { "output", 'o', "FILTER", "the file to write; - is standard output" }
#define OPTION_TOKENS { "tokens", 0, "KIND", "words (the default), addresses or lines" }
#define OPTION_FIELD { "field", 0, "NAME", "read only this XML attribute, JSON key or CSV column, decoded" }
#define OPTION_FORMAT { "format", 0, "FORMAT", "xml, json or csv, where the records do not show it" }
#define OPTION_ENCODING { "encoding", 0, "NAME", "the files' encoding, as iconv names it (default: from the content)" }
/* clang-format on */

/* Reads --fpr. If it was not given, `*rate` stays. */
int filter_cli_rate(const struct cli *cli, double *rate, struct error *err);
/* Reads --output, which must be given. */
int filter_cli_output(const struct cli *cli, const char **path_r, struct error *err);
/* Reads --field, --format and --encoding. */
int filter_cli_field(const struct cli *cli, struct apply *apply, struct error *err);

/* Prints the filter's size, fill and expected rate. */
int filter_cli_describe(const struct cli *cli, const struct filter *filter, const char *path, struct error *err);
/* Saves it, and describes it if --json was given and standard output is free. */
int filter_cli_save(const struct cli *cli, const struct filter *filter, const char *path, struct error *err);

void filter_cli_warn_overfull(const struct filter *filter, uint64_t tokens);
void filter_cli_warn_malformed(const struct apply *apply);
/* Passes a result on; but when the output's reader has left, as `head` does, ends as quietly as other filters. */
int filter_cli_finish(int result, const struct error *err);
