#include "blocklist/state/hosts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/words.h"
#include "blocklist/state/shared.h"

/* A healthy host reports several times within this. */
#define REPORT_SPAN (5 * SECOND)

struct host_name host_own_name(const struct config *config)
{
	struct host_name name = { "" };

	if (config->fleet_name)
		slice_copy(slice_of(config->fleet_name), name.text, sizeof(name.text));
	else
		gethostname(name.text, sizeof(name.text) - 1);
	return name;
}

static int take_name(void *name, json_t *record, struct error *err)
{
	buf_append_slice(name, json_get_text(record, "name"));
	return buf_check(name, err);
}

/* Version 0.1.0 kept the names in rows of their own. */
int host_name_of(struct store *store, uint32_t host, struct buf *name, struct error *err)
{
	char key[5] = { ROW_NAME };
	struct formatted prefix;

	snprintf(prefix.text, sizeof(prefix.text), SHARED_HOST "%08" PRIx32, host);
	save_be32(key + 1, host);
	buf_clear(name);
	if (shared_each(store, ROW_SHARED, prefix.text, take_name, name, NULL, err) < 0)
		return -1;
	return name->len ? 1 : store_get(store, FAMILY_FLEET, slice_make(key, sizeof(key)), name, err);
}

struct formatted host_id_format(uint64_t id)
{
	struct formatted text;

	snprintf(text.text, sizeof(text.text), "%016" PRIx64, id);
	return text;
}

uint64_t host_id_parse(struct slice text)
{
	char digits[17];

	slice_copy(text, digits, sizeof(digits));
	return text.len == 16 && consists_of(text, "0123456789abcdef") ? strtoull(digits, NULL, 16) : 0;
}

int host_announce(struct db *db, const struct config *config, struct error *err)
{
	AUTO(json_decrefp) json_t *last = NULL, *name = json_text(slice_of(host_own_name(config).text));
	AUTO(batch_free) struct batch batch = { .use_reserve = true };
	const struct formatted id = host_id_format(store_id(db_store(db)));
	uint64_t now = env_now(db_env(db));

	if (shared_get(db_store(db), SHARED_HOST, slice_of(id.text), &last, err) > 0 &&
	    json_equal(name, json_object_get(last, "name")) && distance(now, json_get_count(last, "at")) < DAY)
		return 0;
	if (shared_make(db_store(db), &batch, SHARED_HOST, slice_of(id.text), now,
			json_pack("{sO sI}", "name", name, "keep", (json_int_t)HOST_KEEP), err) < 0)
		return -1;
	return store_write(db_store(db), &batch, false, err);
}

struct roll {
	json_t *cards; /* by id */
	uint64_t now;
};

static json_t *bare_card(struct slice id, struct slice name)
{
	return json_pack("{so so sI}", "id", json_text(id), "name", json_text(name), "silence", (json_int_t)INT64_MAX);
}

/* A record without a name says that the host has left, unless it still reports. */
static int note_host(void *context, json_t *record, struct error *err)
{
	struct roll *roll = context;
	struct slice id = shared_name(record), name = json_get_text(record, "name");
	const json_t *card = json_object_get(roll->cards, id.data);

	if (!name.len && json_get_count(card, "silence") > REPORT_SPAN)
		json_object_del(roll->cards, id.data);
	if (card || !name.len || shared_is_over(record, roll->now))
		return 0;
	return json_object_set_new(roll->cards, id.data, bare_card(id, name)) < 0 ? error_no_memory(err) : 0;
}

/* A host that is restored or repaired keeps its name, and leaves its old id behind. */
static bool is_replaced(json_t *cards, const json_t *card)
{
	const json_t *other;
	const char *id;

	json_object_foreach(cards, id, other) {
		if (json_get_count(card, "silence") > REPORT_SPAN && json_get_count(other, "silence") <= REPORT_SPAN &&
		    slice_equal(json_get_text(card, "name"), json_get_text(other, "name")))
			return true;
	}
	return false;
}

int hosts_known(struct db *db, const struct config *config, json_t *posted, json_t **cards_r, struct error *err)
{
	AUTO(json_decrefp) json_t *cards = json_object();
	const struct formatted own_id = host_id_format(store_id(db_store(db)));
	json_t *card;
	const char *id;
	size_t i;

	json_array_foreach(posted, i, card)
		json_object_set(cards, json_get_text(card, "id").data, card);
	if (config->fleet_url && shared_each(db_store(db), ROW_SHARED, SHARED_HOST, note_host,
					     &(struct roll){ cards, env_now(db_env(db)) }, NULL, err) < 0)
		return -1;
	card = json_object_get(cards, own_id.text);
	if (json_push(*cards_r = json_array(),
		      card ? json_incref(card) : bare_card(slice_of(own_id.text), slice_of(host_own_name(config).text)),
		      err) < 0)
		return -1;
	json_object_foreach(cards, id, card) {
		if (strcmp(id, own_id.text) != 0 && !is_replaced(cards, card) &&
		    json_push(*cards_r, json_incref(card), err) < 0)
			return -1;
	}
	return 0;
}
