#include "tools/cli/commands.h"

#include "base/text.h"

extern const struct command_section section_feeds, section_lists, section_verdicts, section_daemon, section_tokens,
	section_store, section_filters;

const struct command_section *const command_sections[] = {
	&section_feeds,  &section_lists, &section_verdicts, &section_daemon,
	&section_tokens, &section_store, &section_filters,  NULL,
};

const struct cli_option common_options[] = {
	{ "dir", 'd', "DIR", "the state directory (default: $BLOOMGATE_DIR, else /var/lib/bloomgate)" },
	{ "config", 'c', "FILE",
	  "the configuration (default: $BLOOMGATE_CONFIG, else /etc/bloomgate/bloomgate.conf if it exists)" },
	{ "json", 0, NULL, "print results as JSON, one object a line" },
	{ "help", 'h', NULL, "show help" },
	{ "version", 0, NULL, "show the version" },
	{ 0 },
};

const struct command *commands_at(size_t index)
{
	for (size_t at = 0; command_sections[at]; at++) {
		const struct command_section *section = command_sections[at];

		if (index < section->count)
			return section->commands[index];
		index -= section->count;
	}
	return NULL;
}

const struct command *commands_find(const char *name)
{
	const struct command *command;

	for (size_t i = 0; (command = commands_at(i)); i++)
		if (strcmp(command->name, name) == 0)
			return command;
	return NULL;
}

bool command_in_group(const struct command *command, const char *group)
{
	return slice_starts_with(slice_of(command->name), slice_of(group)) && command->name[strlen(group)] == ' ';
}

bool commands_is_group(const char *word)
{
	const struct command *command;

	for (size_t i = 0; (command = commands_at(i)); i++)
		if (command_in_group(command, word))
			return true;
	return false;
}

const char *commands_suggest(const char *name)
{
	struct suggestion whole = { .word = name };
	const struct command *command;
	const char *by_part = NULL;

	for (size_t i = 0; (command = commands_at(i)); i++) {
		struct slice rest = slice_of(command->name), word;

		suggestion_offer(&whole, command->name);
		while (!by_part && slice_next_word(&rest, " ", &word)) {
			struct suggestion part = { .word = name };
			char text[32];

			slice_copy(word, text, sizeof(text));
			suggestion_offer(&part, text);
			by_part = part.best ? command->name : NULL;
		}
	}
	return whole.best ? whole.best : by_part;
}
