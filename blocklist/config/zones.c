/* The settings of the zones that the daemon serves. */
#include "base/words.h"
#include "blocklist/config/values.h"

static int parse_dns_socket(const char *text, void *field, struct error *err)
{
	if (value_optional_socket.parse(text, field, err) < 0)
		return -1;
	if (((struct endpoint *)field)->kind == ENDPOINT_UNIX)
		return error_set(err, "DNS needs a host and a port, as in inet:127.0.0.1:8853");
	return 0;
}

int zone_name_parse(struct slice text, char name_r[DOMAIN_MAX + 1], struct error *err)
{
	struct domain domain;

	domain_fold(text, &domain);
	slice_copy(domain_slice(&domain), name_r, DOMAIN_MAX + 1);
	if (domain.flaw == DOMAIN_SOUND && *name_r && !is_number(after_last(slice_of(name_r), '.')))
		return 0;
	return error_set(err, "'%.*s' is not a domain name; give one such as bl.example.org", SLICE_ARGS(text));
}

static int append_word(struct words *words, size_t *capacity, struct slice word, struct error *err)
{
	for (size_t i = 0; i < words->count; i++)
		if (slice_equal(slice_of(words->items[i]), word))
			return error_set(err, "'%.*s' is named twice", SLICE_ARGS(word));
	if (words->count == ZONE_LISTS_MAX)
		return error_set(err, "a zone can have at most %d", ZONE_LISTS_MAX);
	if (array_reserve(&words->items, capacity, words->count + 1, sizeof(*words->items), err) < 0)
		return -1;
	words->items[words->count] = strndup(word.data, word.len);
	return words->items[words->count++] ? 0 : error_no_memory(err);
}

static int parse_list_names(const char *text, void *field, struct error *err)
{
	size_t capacity = 0;

	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word);)
		if (list_name_check(word, err) < 0 || append_word(field, &capacity, word, err) < 0)
			return -1;
	return 0;
}

static int parse_host_names(const char *text, void *field, struct error *err)
{
	char name[DOMAIN_MAX + 1];
	size_t capacity = 0;

	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word);)
		if (zone_name_parse(word, name, err) < 0 || append_word(field, &capacity, slice_of(name), err) < 0)
			return -1;
	return 0;
}

static void release_names(void *field)
{
	value_domains.release(field);
}

const struct value_type value_dns_socket = { parse_dns_socket };
const struct value_type value_list_names = { parse_list_names, release_names, .is_list = true };
const struct value_type value_host_names = { parse_host_names, release_names, .is_list = true };

const struct zone_config *config_find_zone(const struct config *config, struct slice name)
{
	const struct zone_config *nearest = NULL;
	size_t longest = 0;

	for (const struct zone_config *zone = config->zones; zone < config->zones + config->zone_count; zone++) {
		size_t len = strlen(zone->name);

		if (len > longest && len <= name.len && memcmp(name.data + name.len - len, zone->name, len) == 0 &&
		    (len == name.len || name.data[name.len - len - 1] == '.')) {
			nearest = zone;
			longest = len;
		}
	}
	return nearest;
}

bool config_serves_list(const struct config *config, const char *name)
{
	for (const struct zone_config *zone = config->zones; zone < config->zones + config->zone_count; zone++)
		for (size_t i = 0; i < zone->lists.count; i++)
			if (strcmp(zone->lists.items[i], name) == 0)
				return true;
	return false;
}
