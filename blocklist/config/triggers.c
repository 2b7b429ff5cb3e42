/* The settings of triggers. */
#include <stdio.h>

#include "base/units.h"
#include "base/words.h"
#include "blocklist/config/values.h"
#include "blocklist/mail/providers.h"

static int parse_event(const char *text, void *field, struct error *err)
{
	struct slice list = slice_of(text);

	if (slice_is_word(list, "sent"))
		return 0;
	if (!take_prefix(&list, "list:"))
		return error_set(err, "'%s' is neither list:NAME nor sent", text);
	slice_copy(slice_trim(list), field, LIST_NAME_MAX + 1);
	return list_name_check(slice_trim(list), err);
}

static int parse_key(const char *text, void *field, struct error *err)
{
	if (!is_one_of(slice_of(text), "client sender login"))
		return error_set(err, "'%s' is none of client, sender and login", text);
	return role_from_name(slice_of(slice_is_word(slice_of(text), "sender") ? "envelope" : text), field, err);
}

static int parse_frequency(const char *text, void *field, struct error *err)
{
	struct slice count = before_first(slice_of(text), '/');
	struct frequency *frequency = field;
	char number[32], period[32];

	if (!text[count.len] || !slice_copy(slice_trim(count), number, sizeof(number)) ||
	    !slice_copy(slice_trim(slice_of(text + count.len + 1)), period, sizeof(period)) ||
	    parse_count(number, &frequency->count, err) < 0 ||
	    value_duration.parse(period, &frequency->period, err) < 0)
		return error_set(err, "'%s' is not a number and a time of at least a second; write it like 5/1h", text);
	if (!frequency->count || frequency->count > TRIGGER_EVENTS_MAX)
		return error_set(err, "the number must be from 1 to %s", format_count(TRIGGER_EVENTS_MAX).text);
	snprintf(frequency->text, sizeof(frequency->text), "%s/%s", number, period);
	return 0;
}

const struct value_type value_trigger_event = { parse_event };
const struct value_type value_trigger_key = { parse_key };
const struct value_type value_frequency = { parse_frequency };

const struct trigger_config *config_find_trigger(const struct config *config, const char *name)
{
	for (size_t i = 0; i < config->trigger_count; i++)
		if (strcmp(config->triggers[i].name, name) == 0)
			return &config->triggers[i];
	return NULL;
}

bool config_counts(const struct config *config, const char *list)
{
	for (size_t i = 0; i < config->trigger_count; i++)
		if (strcmp(config->triggers[i].on, list) == 0)
			return true;
	return false;
}

bool config_protects(const struct config *config, struct slice name)
{
	for (size_t i = 0; i < config->protect.count; i++)
		if (name_is_within(name, slice_of(config->protect.items[i] + strspn(config->protect.items[i], "@."))))
			return true;
	return false;
}
