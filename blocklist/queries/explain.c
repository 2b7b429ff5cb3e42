#include "blocklist/queries/explain.h"

#include <stdlib.h>

#include "blocklist/audit/query.h"
#include "blocklist/queries/origin.h"
#include "blocklist/verdict/verdict.h"

#define LATEST_VERDICTS 10
/* A domain has no index, and the answer must stay prompt. */
#define LATEST_VERDICTS_EFFORT 50000

struct inquiry {
	const struct view *view;
	const char *asked;
	const struct question *question;
	unsigned roles; /* in which such a value can stand */
	struct scopes scopes; /* for the list in hand */
	struct buf address; /* that stands for it in a search */
	struct search search;
	struct judge *judge;
	json_t *answer;
};

static int add_origin(json_t *object, const struct view *view, const struct list *list, const struct finding *found,
		      uint64_t time, struct error *err)
{
	json_t *origin;

	if ((found->by_hand ? origin_listing(view, list, found->listed_for, found->entry, time, &origin, err)
			    : origin_loads(list, found->entry, time, &origin, err)) < 0)
		return -1;
	return json_merge(object, json_pack("{so}", found->by_hand ? "listing" : "loads", origin), err);
}

static const char *state_of(enum mark mark)
{
	return mark == MARK_LISTED ? "listed" : mark == MARK_EXCEPTED ? "excepted" : "unlisted";
}

static int add_levels(struct inquiry *inquiry, const struct list *list, json_t *row, struct error *err)
{
	json_t *levels = json_array();
	struct finding found;

	if (json_merge(row, json_pack("{so}", "levels", levels), err) < 0)
		return -1;
	for (size_t place = 0; place < inquiry->scopes.count; place++)
		if (judge_list_for(inquiry->judge, inquiry->view, list, buf_slice(&inquiry->address), &inquiry->scopes,
				   place, &found, err) < 0 ||
		    json_push(levels,
			      json_pack("{so ss so}", "for", json_text_or_null(inquiry->scopes.items[place]), "state",
					state_of(found.mark), "entry", json_text_or_null(found.entry)),
			      err) < 0)
			return -1;
	return 0;
}

static int add_finding(struct inquiry *inquiry, const struct list *list, json_t *row, struct error *err)
{
	struct finding found;

	if ((inquiry->scopes.count > 1 && add_levels(inquiry, list, row, err) < 0) ||
	    judge_list_for(inquiry->judge, inquiry->view, list, buf_slice(&inquiry->address), &inquiry->scopes,
			   SIZE_MAX, &found, err) < 0)
		return -1;
	if (found.mark == MARK_ABSENT)
		return 0;
	if (json_merge(row,
		       json_pack("{ss so sb sb so so}", "state", state_of(found.mark), "entry", json_text(found.entry),
				 "by_hand", found.by_hand, "wrapped", found.wrapped, "for",
				 json_text_or_null(found.scope), "do", json_text_or_null(found.rule)),
		       err) < 0)
		return -1;
	/* The others have no key in the search. */
	if ((entry_is_pattern(found.entry) || slice_is_word(found.entry, "*")) &&
	    origin_append_history(inquiry->view, list, found.listed_for, found.entry, json_object_get(row, "history"),
				  err) < 0)
		return -1;
	return add_origin(row, inquiry->view, list, &found, UINT64_MAX, err);
}

static int add_history(struct inquiry *inquiry, const struct list *list, json_t *history, struct error *err)
{
	struct search *search = &inquiry->search;

	search_clear(search);
	search->prefixes = list->record.prefixes;
	if (role_type(list->settings.roles)
		    ->add_keys(search, buf_slice(&inquiry->address), list->listing_kinds | list->record.scoped_kinds,
			       err) < 0)
		return -1;
	for (const struct slice *scope = inquiry->scopes.items; scope < inquiry->scopes.items + inquiry->scopes.count;
	     scope++)
		for (const struct search_key *key = search->keys; key < search->keys + search->count; key++)
			if (origin_append_history(inquiry->view, list, *scope, search_key_entry(search, key), history,
						  err) < 0)
				return -1;
	return 0;
}

/* A list that has nothing to say is left out. */
static int add_list(struct inquiry *inquiry, const struct list *list, struct error *err)
{
	json_t *row = json_pack("{ss ss so ss sn s[] sn sb}", "list", list->settings.name, "action",
				action_name(list->settings.action), "check", roles_json(list->settings.roles), "state",
				"unlisted", "entry", "history", "for", "shadow",
				list_in_shadow(list, env_now(inquiry->view->env)));
	json_t *history = json_object_get(row, "history");
	struct error failure;
	int result = row ? 0 : error_no_memory(err);

	judge_scopes(inquiry->view->config, list->settings.roles, inquiry->question->scope, &inquiry->scopes);
	if (row && (add_finding(inquiry, list, row, &failure) < 0 || add_history(inquiry, list, history, &failure) < 0))
		result = json_merge(
			row, json_pack("{ss so}", "state", "unknown", "error", json_text(slice_of(failure.text))), err);
	if (result == 0 && (json_array_size(history) || !json_says(row, "state", "unlisted")) &&
	    json_array_append(json_object_get(inquiry->answer, "lists"), row) < 0)
		result = error_no_memory(err);
	json_decref(row);
	return result;
}

static json_t *verdict_json(const struct verdict *verdict)
{
	return json_pack("{ss? ss? so so}", "action", verdict_is_unknown(verdict) ? NULL : action_name(verdict->action),
			 "list", verdict->list ? verdict->list->settings.name : NULL, "entry",
			 verdict->list ? json_text(verdict->entry) : json_null(), "for",
			 json_text_or_null(verdict->scope));
}

/* The answer's own verdict is that of the role that was asked about, or else of the first in which a list matches. */
static int add_verdicts(struct inquiry *inquiry, struct error *err)
{
	struct slice address = buf_slice(&inquiry->address);
	struct question question = *inquiry->question;
	enum role asked = question.role;
	bool decided = false;

	for (question.role = ROLE_ENVELOPE; question.role < ROLES_END; question.role <<= 1) {
		struct verdict verdict;

		if (question.role != asked && !(inquiry->view->roles & inquiry->roles & question.role))
			continue;
		judge_values(inquiry->judge, inquiry->view, &question, &address, 1, &verdict);
		if (json_merge(json_object_get(inquiry->answer, "as"),
			       json_pack("{so}", role_type(question.role)->name, verdict_json(&verdict)), err) < 0)
			return -1;
		if (question.role != asked && (decided || !verdict.list || asked != ROLE_ENVELOPE))
			continue;
		if (json_merge(inquiry->answer, verdict_json(&verdict), err) < 0)
			return -1;
		decided = verdict.list != NULL;
	}
	return 0;
}

static int append_record(void *context, const struct audit_record *record, struct error *err)
{
	return json_push(context, audit_record_json(record), err);
}

/* A damaged trail must not hide what the lists say. */
static int add_latest(struct inquiry *inquiry, const char *key, struct audit_query query, struct error *err)
{
	json_t *records = json_object_get(inquiry->answer, key);
	struct error failure;

	query.limit = LATEST_VERDICTS;
	query.effort = LATEST_VERDICTS_EFFORT;
	if (audit_each(inquiry->view->store, &query, append_record, records, &failure) == 0)
		return 0;
	return json_merge(inquiry->answer, json_pack("{so}", "error", json_text(slice_of(failure.text))), err);
}

/* With no local part, a search tries only the domain; with an empty first label too, only its parents. */
static void spell_for_search(struct buf *address, const char *asked)
{
	struct entry entry;

	if (entry_parse(slice_of(asked), &entry) || entry.kind == ENTRY_ADDRESS) {
		buf_append_string(address, asked);
		return;
	}
	if (entry.kind & (ENTRY_DOMAIN | ENTRY_SUBDOMAINS))
		buf_append_char(address, '@');
	buf_append_slice(address, entry_slice(&entry));
}

static int inquire(struct inquiry *inquiry, struct error *err)
{
	const struct view *view = inquiry->view;

	if (inquiry->roles == ADDRESS_ROLES)
		spell_for_search(&inquiry->address, inquiry->asked);
	else
		buf_append_string(&inquiry->address, inquiry->asked);
	if (buf_check(&inquiry->address, err) < 0 || judge_create(&inquiry->judge, err) < 0 ||
	    add_verdicts(inquiry, err) < 0)
		return -1;
	for (size_t i = 0; i < view->list_count; i++)
		if ((view->lists[i].settings.roles & inquiry->roles) && add_list(inquiry, &view->lists[i], err) < 0)
			return -1;
	if (inquiry->roles != ADDRESS_ROLES)
		return 0;
	if (add_latest(inquiry, "sent", (struct audit_query){ .sender = inquiry->asked }, err) < 0)
		return -1;
	return add_latest(inquiry, "received", (struct audit_query){ .recipient = inquiry->asked }, err);
}

int explain_value(const struct view *view, const struct question *question, const char *value, json_t **answer_r,
		  struct error *err)
{
	struct inquiry inquiry = { view, value, question,
				   question->role & ADDRESS_ROLES ? ADDRESS_ROLES : question->role };

	inquiry.answer = json_pack("{so sn sn sn sb s{} s[] s[] s[]}", "address", json_text(slice_of(value)), "action",
				   "list", "entry", "shadow", view->config->shadow, "as", "lists", "sent", "received");

	int result = inquiry.answer ? inquire(&inquiry, err) : error_no_memory(err);

	judge_destroy(&inquiry.judge);
	search_free(&inquiry.search);
	buf_free(&inquiry.address);
	if (result < 0)
		json_decref(inquiry.answer);
	else
		*answer_r = inquiry.answer;
	return result;
}

static int add_record(json_t *answer, const struct view *view, const struct audit_record *record, struct error *err)
{
	char name[LIST_NAME_MAX + 1];
	struct error failure;

	slice_copy(record->list, name, sizeof(name));

	struct list list = view_find_or_default(view, name);

	if (json_merge(answer, json_pack("{so}", "record", audit_record_json(record)), err) < 0)
		return -1;
	struct finding found = { MARK_LISTED, record->entry, record->by_hand, .listed_for = record->scope };
	json_t *told = json_object_get(answer, "record");
	int result = add_origin(told, view, &list, &found, record->time, &failure);

	/* The scope may be that of the whole list. */
	if (result == 0 && found.listed_for.len && json_is_null(json_object_get(told, "listing"))) {
		found.listed_for = slice_of("");
		result = add_origin(told, view, &list, &found, record->time, &failure);
	}
	if (result == 0)
		return 0;
	return json_merge(answer, json_pack("{so}", "error", json_text(slice_of(failure.text))), err);
}

int explain_record(const struct view *view, const struct audit_record *record, json_t **answer_r, struct error *err)
{
	struct slice matched = audit_record_matched(record);
	struct question question = { record->role & ADDRESS_ROLES ? ROLE_ENVELOPE : record->role };
	struct buf address = { 0 };
	struct network network;

	if (view->personal)
		question.scope = record->role == ROLE_RECIPIENT ? record->sender : record->recipient;
	if (record->role == ROLE_CLIENT && network_parse(record->entry, &network))
		matched = record->client_name.len ? record->client_name : slice_of("unknown");
	/* Without brackets, a sender that has no @ would be taken for a domain. */
	buf_printf(&address,
		   question.role != ROLE_ENVELOPE || memchr(matched.data, '@', matched.len) ? "%.*s" : "<%.*s>",
		   SLICE_ARGS(matched));

	int result =
		buf_check(&address, err) < 0 ? -1 : explain_value(view, &question, buf_string(&address), answer_r, err);

	buf_free(&address);
	if (result == 0 && add_record(*answer_r, view, record, err) < 0) {
		json_decref(*answer_r);
		return -1;
	}
	return result;
}
