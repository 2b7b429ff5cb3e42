#include "tools/cli/help.h"

#include "tools/cli/commands.h"

#define HELP_MARGIN "                        "

enum { WIDTH = 80, HELP_COLUMN = sizeof(HELP_MARGIN) - 1 };

void help_wrap(FILE *out, struct slice text, int column, const char *margin)
{
	struct slice word;

	for (bool first = true; slice_next_word(&text, " ", &word); first = false) {
		if (!first && column + 1 + (int)word.len > WIDTH)
			column = fprintf(out, "\n%s", margin) - 1;
		else if (!first)
			column += fprintf(out, " ");
		column += fprintf(out, "%.*s", SLICE_ARGS(word));
	}
	fputc('\n', out);
}

/* Ends a line that is `used` columns long with an explanation in the second column. */
static void explain(FILE *out, int used, const char *text)
{
	if (used > HELP_COLUMN - 2) {
		fputc('\n', out);
		used = 0;
	}
	fprintf(out, "%*s", HELP_COLUMN - used, "");
	help_wrap(out, slice_of(text), HELP_COLUMN, HELP_MARGIN);
}

static void list_options(FILE *out, const struct cli_option *option)
{
	for (; option && option->name; option++) {
		int used = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "  ");

		used += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "",
				option->value ? option->value : "");
		explain(out, used, option->help);
	}
}

static void list_examples(FILE *out, const char *examples)
{
	struct slice rest = slice_of(examples), line;

	if (rest.len)
		fputs("\nExamples:\n", out);
	while (slice_next_word(&rest, "\n", &line))
		fprintf(out, "  %.*s\n", SLICE_ARGS(line));
}

void help_overview(FILE *out, const char *group)
{
	fprintf(out, "usage: bloomgate %s%sCOMMAND [ARGUMENT...] [OPTION...]\n", group, *group ? " " : "");
	for (size_t at = 0; command_sections[at]; at++) {
		const struct command_section *section = command_sections[at];

		if (!*group)
			fprintf(out, "\n%s:\n", section->title);
		for (size_t i = 0; i < section->count; i++) {
			const struct command *command = section->commands[i];

			if (!*group || command_in_group(command, group))
				explain(out, fprintf(out, "  %s", command->name), command->summary);
		}
	}
	if (*group)
		return;
	fputs("\nOptions of every command:\n", out);
	list_options(out, common_options);
	list_examples(out, "bloomgate load spam blocked-senders.txt\n"
			   "bloomgate add local ann@spam.example --reason 'ticket 4711' --expires 30d\n"
			   "bloomgate check ann@spam.example\n"
			   "bloomgate why ann@spam.example\n");
	fputs("\nExit status: 0 done, 1 nothing found, 2 error. For more: bloomgate COMMAND --help\n", out);
}

void help_command(FILE *out, const struct command *command)
{
	struct slice rest = slice_of(command->description ? command->description : command->summary), paragraph;
	const char *arguments = command->arguments ? command->arguments : "";

	fprintf(out, "usage: bloomgate %s %s%s[OPTION...]\n", command->name, arguments, *arguments ? " " : "");
	while (slice_next_word(&rest, "\n", &paragraph)) {
		fputc('\n', out);
		help_wrap(out, paragraph, 0, "");
	}
	fputs("\nOptions:\n", out);
	list_options(out, command->options);
	list_options(out, common_options);
	list_examples(out, command->examples);
}
