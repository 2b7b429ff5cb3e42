#include "blocklist/service/operations/effects.h"

/* The rows of a large table are not judged one by one. */
#define JUDGED_MAX 1000

/* One entry that has been changed. */
struct effect {
	const struct view *view;
	const struct list *list;
	enum listing_verb verb;
	struct judge *judge;
	json_t *result;
	struct slice example;
};

/* A value that the entry matches. It is empty where there is none. */
static struct slice example_of(const struct list *list, struct slice entry, struct address *room)
{
	if (!role_is(list->settings.roles, TRAIT_ADDRESS))
		return entry_is_pattern(entry) ? slice_of("") : entry;
	*room = address_under(entry);
	if (entry_is_pattern(entry) && entry.data[0] != '/' && slice_copy(entry, room->text, sizeof(room->text))) {
		for (char *wildcard = room->text; (wildcard = strpbrk(wildcard, "*?"));)
			*wildcard = 'x';
		*room = address_under(slice_of(room->text));
	}
	return slice_of(room->text);
}

static void note_wider_entry(const struct effect *effect)
{
	struct finding finding;
	struct error err;

	if (judge_list(effect->judge, effect->view, effect->list, effect->example, &finding, &err) == 0 &&
	    finding.state == KEY_LISTED)
		json_object_set_new(effect->result, "still_matched_by", json_text(finding.entry));
}

static void note_feed_exception(const struct effect *effect)
{
	struct slice entry = json_get_text(effect->result, "entry");
	enum key_state state;
	struct error err;

	if (effect->list->backend && json_get_flag(effect->result, "changed") &&
	    !json_says(effect->result, "before", "add") &&
	    backend_get(effect->list->backend, &entry, 1, &state, &err) == 0 && state == KEY_EXCEPTED)
		json_object_set_new(effect->result, "excepted_in_feed", json_true());
}

static void note_overruling(const struct effect *effect)
{
	unsigned roles = effect->list->settings.roles;
	const struct question question = { roles & -roles, json_get_text(effect->result, "for") };
	bool meant_to_pass = (effect->verb == LISTING_ADD) == list_allows(effect->list);
	AUTO(buf_free) struct buf message = { 0 };
	struct verdict verdict;

	if (effect->verb == LISTING_FORGET && !json_says(effect->result, "before", "add"))
		return;
	judge_values(effect->judge, effect->view, &question, &effect->example, 1, &verdict);
	if (meant_to_pass ? verdict.action <= ACTION_LOG || verdict.action == ACTION_ALLOW
			  : verdict.action != ACTION_ALLOW)
		return;
	buf_printf(&message, "%s is still %s, by ", json_get_text(effect->result, "entry").data,
		   action_participle(verdict.action));
	verdict_append_entry(&message, &verdict);
	json_object_set_new(
		effect->result, "overruled_by",
		json_with(verdict_json(&verdict), json_pack("{so}", "message", json_text(buf_slice(&message)))));
}

void effects_note(const struct request *request, enum listing_verb verb, json_t *results)
{
	AUTO(view_release) struct view *view = db_view(request->service->db);
	AUTO(judge_destroy) struct judge *judge = NULL;
	const struct list *list = view_find(view, request_string(request, "list"));
	struct error err;

	for (size_t i = 0; list && i < json_array_size(results) && (judge || judge_create(&judge, &err) == 0); i++) {
		struct effect effect = { view, list, verb, judge, json_array_get(results, i) };
		struct address room;

		effect.example = example_of(list, json_get_text(effect.result, "entry"), &room);
		if (verb == LISTING_ADD)
			note_feed_exception(&effect);
		else if (effect.example.len && !json_get_text(effect.result, "for").len)
			note_wider_entry(&effect);
		if (effect.example.len && i < JUDGED_MAX && !request_string(request, "do"))
			note_overruling(&effect);
	}
}

void effects_note_overruled(const struct view *view, const struct list *list, const struct listing *listing,
			    struct judge *judge, json_t *row)
{
	struct address room;
	const struct effect effect = { view, list, listing->verb, judge, row, example_of(list, listing->entry, &room) };

	if (effect.example.len && !listing->rule.len)
		note_overruling(&effect);
}

int effects_note_replaced(const struct view *view, const struct list *list, const struct listing *next,
			  const struct listing *last, json_t *result, struct error *err)
{
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct listing old = last ? *last : (struct listing){ 0 };

	if (!last) {
		struct address room;
		struct slice example = example_of(list, next->entry, &room);
		struct finding fed;

		if (!list->note.current.has_rules || next->scope.len || next->verb != LISTING_ADD)
			return 0;
		if (judge_create(&judge, err) < 0 || judge_list(judge, view, list, example, &fed, err) < 0)
			return -1;
		if (fed.state == KEY_ABSENT || !slice_equal(fed.entry, next->entry) ||
		    slice_equal(fed.rule, next->rule))
			return 0;
		old.rule = fed.rule.len ? fed.rule : slice_of("REJECT");
	}
	return json_merge(result,
			  json_pack("{s{so so so}}", "replaces", "reason", json_text_or_null(old.reason), "expires",
				    json_moment(old.expires), "do", json_text_or_null(old.rule)),
			  err);
}
