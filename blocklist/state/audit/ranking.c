#include "blocklist/state/audit/ranking.h"

#include <stdlib.h>

#define NAME_BYTES_MAX 512

struct row {
	struct slice name;
	json_int_t count;
};

/* Cancels the new name against one sighting of each that is kept. Each round uses up as many counts as it visits. */
static void make_room(struct ranking *ranking)
{
	for (void *next = json_object_iter(ranking->counts), *item; (item = next);) {
		json_t *count = json_object_iter_value(item);

		next = json_object_iter_next(ranking->counts, item);
		json_integer_set(count, json_integer_value(count) - 1);
		if (!json_integer_value(count))
			json_object_deln(ranking->counts, json_object_iter_key(item), json_object_iter_key_len(item));
	}
	ranking->overflowed = true;
}

int ranking_count(struct ranking *ranking, struct slice name, struct error *err)
{
	if (!ranking->counts && !(ranking->counts = json_object()))
		return error_no_memory(err);
	if (name.len > NAME_BYTES_MAX)
		name = slice_skip(name, name.len - NAME_BYTES_MAX);

	json_t *count = json_object_getn(ranking->counts, name.data, name.len);

	if (count)
		return json_integer_set(count, json_integer_value(count) + 1);
	if (ranking->recounting)
		return 0;
	if (json_object_size(ranking->counts) == RANKING_NAMES)
		make_room(ranking);
	else if (json_object_setn_new_nocheck(ranking->counts, name.data, name.len, json_integer(1)) < 0)
		return error_no_memory(err);
	return 0;
}

void ranking_recount(struct ranking *ranking)
{
	for (void *item = json_object_iter(ranking->counts); item; item = json_object_iter_next(ranking->counts, item))
		json_integer_set(json_object_iter_value(item), 0);
	ranking->recounting = true;
}

static int compare_rows(const void *a, const void *b)
{
	const struct row *first = a, *second = b;

	if (first->count != second->count)
		return first->count > second->count ? -1 : 1;
	return slice_compare(first->name, second->name);
}

json_t *ranking_top(const struct ranking *ranking, const char *key, size_t limit)
{
	struct row *rows = calloc(json_object_size(ranking->counts) + 1, sizeof(*rows));
	size_t count = 0;

	if (!rows)
		return NULL;
	for (void *item = json_object_iter(ranking->counts); item; item = json_object_iter_next(ranking->counts, item))
		rows[count++] = (struct row){ slice_make(json_object_iter_key(item), json_object_iter_key_len(item)),
					      json_integer_value(json_object_iter_value(item)) };
	qsort(rows, count, sizeof(*rows), compare_rows);

	json_t *top = json_array();

	for (size_t i = 0; top && i < count && i < limit; i++) {
		if (json_array_append_new(
			    top, json_pack("{so sI}", key, json_text(rows[i].name), "count", rows[i].count)) < 0) {
			json_decref(top);
			top = NULL;
		}
	}
	free(rows);
	return top;
}

void ranking_free(struct ranking *ranking)
{
	json_decref(ranking->counts);
	*ranking = (struct ranking){ 0 };
}
