#include "tools/import/restrictions.h"

#include <stdlib.h>

#include "base/words.h"
#include "tools/import/postconf.h"

static bool is_table_check(struct slice name)
{
	return slice_starts_with_word(name, "check_") && slice_is_word(after_last(name, '_'), "access");
}

bool restriction_takes_argument(struct slice name)
{
	return is_table_check(name) || slice_starts_with_word(name, "reject_rhsbl") ||
	       is_one_of(name,
			 "check_policy_service check_address_map reject_rbl reject_rbl_client permit_dnswl_client "
			 "permit_rhswl_client sleep");
}

bool restriction_is_table(const struct restriction *restriction)
{
	return restriction->argument && is_table_check(slice_of(restriction->name));
}

static char *copy(struct slice text)
{
	return strndup(text.data, text.len);
}

static int give_argument(struct restriction *restriction, struct slice word, struct slice typed, struct error *err)
{
	restriction->argument = copy(word);
	restriction->typed_argument = copy(typed);
	return restriction->argument && restriction->typed_argument ? 0 : error_no_memory(err);
}

static int add_word(struct restrictions *list, struct slice word, struct slice typed, struct error *err)
{
	struct restriction *last = list->count ? &list->items[list->count - 1] : NULL;
	bool is_bare_table = has_char(word, ':') && list->implied_check;
	char *whole;

	if (last && !last->argument && restriction_takes_argument(slice_of(last->name))) {
		if (asprintf(&whole, "%s %.*s", last->typed, SLICE_ARGS(typed)) < 0)
			return error_no_memory(err);
		free(last->typed);
		last->typed = whole;
		return give_argument(last, word, typed, err);
	}
	if (array_reserve(&list->items, &list->capacity, list->count + 1, sizeof(*list->items), err) < 0)
		return -1;
	last = &list->items[list->count++];
	*last = (struct restriction){ copy(typed), copy(is_bare_table ? slice_of(list->implied_check) : word) };
	if (!last->typed || !last->name)
		return error_no_memory(err);
	return is_bare_table ? give_argument(last, word, typed, err) : 0;
}

/* A $name keeps its spelling if it stands for one word, unless it is a list, which the import may change. */
static int add_expanded(struct restrictions *list, const char *dir, struct slice typed, struct error *err)
{
	static const char suffix[] = "_restrictions";
	AUTO(buf_free) struct buf expanded = { 0 };
	bool names_a_list = memmem(typed.data, typed.len, suffix, strlen(suffix));
	struct slice word, second;

	if (postconf_expand(dir, typed, &expanded, err) < 0)
		return -1;
	struct slice rest = buf_slice(&expanded);

	list->names_a_list |= names_a_list;
	if (!names_a_list && postconf_next_word(&rest, &word) && !postconf_next_word(&rest, &second))
		return add_word(list, word, typed, err);
	for (rest = buf_slice(&expanded); postconf_next_word(&rest, &word);) {
		AUTO(buf_free) struct buf literal = { 0 };

		for (size_t i = 0; i < word.len; i++)
			buf_append(&literal, word.data[i] == '$' ? "$$" : word.data + i, word.data[i] == '$' ? 2 : 1);
		if (buf_check(&literal, err) < 0 || add_word(list, word, buf_slice(&literal), err) < 0)
			return -1;
	}
	return 0;
}

int restrictions_parse(struct restrictions *list, const char *dir, struct slice text, struct error *err)
{
	for (struct slice word; postconf_next_word(&text, &word);)
		if ((has_char(word, '$') ? add_expanded(list, dir, word, err) : add_word(list, word, word, err)) < 0)
			return -1;
	return 0;
}

void restrictions_move_last(struct restrictions *list, size_t place)
{
	struct restriction last = list->items[list->count - 1];

	memmove(list->items + place + 1, list->items + place, (list->count - 1 - place) * sizeof(last));
	list->items[place] = last;
}

void restrictions_drop_last(struct restrictions *list)
{
	struct restriction *last = &list->items[--list->count];

	free(last->typed);
	free(last->name);
	free(last->argument);
	free(last->typed_argument);
	survey_free(&last->survey);
	buf_free(&last->reason);
}

void restrictions_free(struct restrictions *list)
{
	while (list->count)
		restrictions_drop_last(list);
	free(list->items);
	*list = (struct restrictions){ 0 };
}
