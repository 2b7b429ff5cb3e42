#include "tools/cli/commands.h"

#include "base/text.h"

extern const struct command command_load, command_update, command_rollback, command_export, command_lists, command_drop,
	command_add, command_remove, command_except, command_forget, command_check, command_why, command_audit,
	command_report, command_erase, command_status, command_try, command_reload, command_config_check,
	command_doctor, command_fleet_status, command_store_stats, command_store_verify, command_store_compact,
	command_store_backup, command_store_restore, command_compare, command_filter_train, command_filter_apply,
	command_filter_dedup, command_filter_merge, command_filter_info, command_filter_study;

static const struct command *const feeds[] = {
	&command_load,  &command_update, &command_rollback, &command_export,
	&command_lists, &command_drop,   &command_compare,
};
static const struct command *const by_hand[] = { &command_add, &command_remove, &command_except, &command_forget };
static const struct command *const verdicts[] = {
	&command_check, &command_why, &command_audit, &command_report, &command_erase,
};
static const struct command *const service[] = {
	&command_status, &command_try, &command_reload, &command_config_check, &command_doctor, &command_fleet_status,
};
static const struct command *const store[] = {
	&command_store_stats,  &command_store_verify,  &command_store_compact,
	&command_store_backup, &command_store_restore,
};
static const struct command *const filters[] = {
	&command_filter_train, &command_filter_apply, &command_filter_dedup,
	&command_filter_merge, &command_filter_info,  &command_filter_study,
};

const struct command_section command_sections[] = {
	{ "Lists and their feeds", feeds, COUNT_OF(feeds) },
	{ "Listings by hand", by_hand, COUNT_OF(by_hand) },
	{ "Verdicts", verdicts, COUNT_OF(verdicts) },
	{ "The daemon", service, COUNT_OF(service) },
	{ "The store", store, COUNT_OF(store) },
	{ "Stand-alone filters", filters, COUNT_OF(filters) },
	{ 0 },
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
	for (const struct command_section *section = command_sections; section->title; section++) {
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
