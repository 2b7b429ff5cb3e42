#include "blocklist/fleet/card.h"

#include <inttypes.h>

#include "base/coding.h"

/* Of what they mean, and not of how they were spelt. Sums stand for sets, whose order does not matter. */
static uint64_t sum_of_settings(const struct list *list, const struct config *config)
{
	const struct list_config *settings = &list->settings;
	const struct exempt *exempt = &settings->exempt;
	uint64_t networks = 0, ports = 0, sum = 0;

	for (size_t i = 0; i < exempt->networks.count; i++)
		networks += checksum(&exempt->networks.items[i], sizeof(*exempt->networks.items), 0);
	for (size_t i = 0; i < exempt->port_count; i++)
		ports += checksum("", 0, exempt->ports[i]);

	const uint64_t numbers[] = { settings->action,  settings->roles,
				     settings->shadow,  settings->verify,
				     settings->by_name, settings->reverse_name,
				     list->scopes_hash, list_exemptions(list, config),
				     networks,          ports };
	const char *const texts[] = { settings->after,
				      settings->postfix.delimiters,
				      settings->postfix.myorigin,
				      settings->postfix.mydomain,
				      settings->postfix.mydestination,
				      settings->postfix.null_key };

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sum = checksum("", 0, sum + numbers[i]);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		sum = checksum(slice_of(texts[i]).data, slice_of(texts[i]).len, sum);
	return sum;
}

int card_describe_lists(json_t *card, const struct view *view, struct error *err)
{
	json_t *feeds = json_object(), *settings = json_object(), *dropped = json_object();
	static const struct config no_sections;

	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		const struct list usual = { config_list(&no_sections, list->settings.name) };
		uint64_t sum = sum_of_settings(list, view->config);

		if (list->bulk)
			json_object_set_new(feeds, list->settings.name, json_string(list->note.current.checksum));
		if (sum != sum_of_settings(&usual, view->config))
			json_object_set_new(settings, list->settings.name, json_sprintf("%016" PRIx64, sum));
	}
	for (size_t i = 0; i < view->catalog.count; i++)
		if (view->catalog.records[i].dropped_at)
			json_object_set_new(dropped, view->catalog.records[i].name,
					    json_integer((json_int_t)view->catalog.records[i].dropped_at));
	return json_merge(card, json_pack("{so so so}", "feeds", feeds, "settings", settings, "dropped", dropped), err);
}

bool cards_differ(const json_t *a, const json_t *b, const char *key, const char *list)
{
	const json_t *first = json_object_get(a, key), *second = json_object_get(b, key);

	return first && second && !slice_equal(json_get_text(first, list), json_get_text(second, list));
}

json_t *card_differences(const json_t *cards, const json_t *card, const char *key)
{
	AUTO(json_decrefp) json_t *all = json_object();
	json_t *names = json_array(), *other, *value;
	const char *name;
	size_t i;

	json_array_foreach(cards, i, other)
		json_object_update(all, json_object_get(other, key));
	json_object_foreach(all, name, value) {
		bool differs = false;

		json_array_foreach(cards, i, other)
			differs |= cards_differ(card, other, key, name);
		if (differs)
			json_array_append_new(names, json_string(name));
	}
	return names;
}

json_t *cards_common_drops(const json_t *cards)
{
	json_t *drops = json_object(), *card, *value;
	const char *name;
	size_t i;

	json_object_foreach(json_object_get(json_array_get(cards, 0), "dropped"), name, value) {
		uint64_t earliest = INT64_MAX;

		json_array_foreach(cards, i, card)
			earliest = smaller(earliest, json_get_count(json_object_get(card, "dropped"), name));
		if (earliest)
			json_object_set_new(drops, name, json_integer((json_int_t)earliest));
	}
	return drops;
}
