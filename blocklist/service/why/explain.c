#include "blocklist/service/why/explain.h"

#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/why/origin.h"
#include "blocklist/service/why/records.h"
#include "blocklist/verdict/verdict.h"

struct inquiry {
	const struct view *view;
	const struct caller *caller;
	struct explanation *explanation;
	const struct question *question;
	unsigned roles; /* in which such a value can stand */
	struct scopes scopes; /* for the list in hand */
	struct buf address; /* that stands for it in a search */
	struct search search;
	struct judge *judge;
};

static struct slice keep(const struct inquiry *inquiry, struct slice text)
{
	return arena_text(&inquiry->explanation->arena, text);
}

/* A caller with a scope is told only of its own listings, and of no load. */
static bool may_know(const struct inquiry *inquiry, const struct list *list, struct slice scope)
{
	return caller_has_list(inquiry->caller, slice_of(list->settings.name)) && caller_covers(inquiry->caller, scope);
}

static int add_origin(const struct inquiry *inquiry, const struct list *list, const struct finding *found,
		      uint64_t time, struct origin *origin_r, struct error *err)
{
	if (!may_know(inquiry, list, found->by_hand ? found->listed_for : slice_of("")))
		return 0;
	return origin_find(&inquiry->explanation->arena, inquiry->view, list, found, time, origin_r, err);
}

static int add_versions(const struct inquiry *inquiry, struct list_report *report, struct slice scope,
			struct slice entry, struct error *err)
{
	if (!may_know(inquiry, report->list, scope))
		return 0;
	return origin_append_history(&inquiry->explanation->arena, inquiry->view, report->list, scope, entry,
				     &report->history, err);
}

static int find(struct inquiry *inquiry, const struct list *list, size_t place, struct finding *found,
		struct error *err)
{
	struct slice *texts[] = { &found->entry, &found->rule, &found->listed_for, &found->scope };
	int result = judge_list_for(inquiry->judge, inquiry->view, list, buf_slice(&inquiry->address), &inquiry->scopes,
				    place, found, err);

	if (result < 0 || found->state == KEY_ABSENT)
		*found = (struct finding){ KEY_ABSENT };
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = keep(inquiry, *texts[i]);
	return result;
}

static int add_finding(struct inquiry *inquiry, struct list_report *report, struct error *err)
{
	const struct scopes *scopes = &inquiry->scopes;
	struct finding *found = &report->finding;

	for (size_t place = 0; !inquiry->explanation->confined && scopes->count > 1 && place < scopes->count; place++) {
		if (find(inquiry, report->list, place, found, err) < 0)
			return -1;

		struct level_finding level = { keep(inquiry, scopes->items[place]), found->entry, found->state };

		ARENA_APPEND(&inquiry->explanation->arena, report->levels, level);
	}
	if (find(inquiry, report->list, SIZE_MAX, found, err) < 0)
		return -1;
	if (found->state == KEY_ABSENT)
		return 0;
	/* The others have no key in the search. */
	if ((entry_is_pattern(found->entry) || slice_is_word(found->entry, "*")) &&
	    add_versions(inquiry, report, found->listed_for, found->entry, err) < 0)
		return -1;
	return add_origin(inquiry, report->list, found, UINT64_MAX, &report->origin, err);
}

static int add_history(struct inquiry *inquiry, struct list_report *report, struct error *err)
{
	const struct list *list = report->list;
	struct search *search = &inquiry->search;

	search_clear(search);
	search->prefixes = list->record.prefixes;
	if (role_type(list->settings.roles)
		    ->add_keys(search, buf_slice(&inquiry->address), list->listing_kinds | list->record.scoped_kinds,
			       err) < 0)
		return -1;
	for (size_t place = 0; place < inquiry->scopes.count; place++)
		for (const struct search_key *key = search->keys; key < search->keys + search->count; key++)
			if (key->kind != ENTRY_SUBJECT && add_versions(inquiry, report, inquiry->scopes.items[place],
								       search_key_entry(search, key), err) < 0)
				return -1;
	return 0;
}

/* A list that has nothing to say is left out. */
static void add_list(struct inquiry *inquiry, const struct list *list)
{
	struct list_report report = { list, list_in_shadow(list, env_now(inquiry->view->env)), slice_of("") };
	struct error failure;

	judge_scopes(inquiry->view->config, list->settings.roles, inquiry->question->scope, &inquiry->scopes);
	if (add_finding(inquiry, &report, &failure) < 0 || add_history(inquiry, &report, &failure) < 0)
		report.error = keep(inquiry, slice_of(failure.text));
	if (report.history || report.error.len || report.finding.state != KEY_ABSENT)
		ARENA_APPEND(&inquiry->explanation->arena, inquiry->explanation->lists, report);
}

/* Of what the judge has just weighed. */
static struct idle_allow find_idle_allow(const struct inquiry *inquiry)
{
	static const char *const causes[LIFT_ALWAYS + 1] = {
		[LIFT_NOT_HEEDED] = "does not count, since no allow lifts this block",
		[LIFT_TOO_FAR] = "does not count, since the block is for a nearer mailbox or domain",
		[LIFT_NOT_ENVELOPE] =
			("does not count against this block, since it matches only the From header, which "
			 "SPF cannot prove"),
		[LIFT_OUTRANKED] =
			"does not count, since the block is more specific, or is the same entry and was made later",
		[LIFT_IF_PROVED] = "counts against this block only if SPF gives pass for the sender and the client",
	};
	struct verdict block, allow;
	const char *cause = causes[judge_conflict(inquiry->judge, &block, &allow)];

	if (!cause || (inquiry->explanation->confined && !role_is(allow.role, TRAIT_SENDER)))
		return (struct idle_allow){ 0 };
	return (struct idle_allow){ allow.list, keep(inquiry, allow.entry), keep(inquiry, allow.scope), cause };
}

/* The deciding verdict is that of the role that was asked about, or else of the first in which a list matches. */
static void add_verdicts(struct inquiry *inquiry)
{
	struct explanation *explanation = inquiry->explanation;
	struct slice address = buf_slice(&inquiry->address);
	struct question question = *inquiry->question;
	enum role asked = question.role;

	for (question.role = 1; question.role < ROLES_END; question.role <<= 1) {
		struct role_verdict as = { question.role };

		if (question.role != asked && !(inquiry->view->roles & inquiry->roles & question.role))
			continue;
		judge_values(inquiry->judge, inquiry->view, &question, &address, 1, &as.verdict);
		as.verdict.entry = keep(inquiry, as.verdict.entry);
		as.verdict.scope = keep(inquiry, as.verdict.scope);
		ARENA_APPEND(&explanation->arena, explanation->verdicts, as);
		explanation->assumes_proof |= as.verdict.action == ACTION_ALLOW && role_is(as.role, TRAIT_SENDER) &&
					      as.verdict.list->settings.verify;
		if (as.role == asked ||
		    (asked == ROLE_ENVELOPE && as.verdict.list && !explanation->deciding.verdict.list)) {
			explanation->deciding = as;
			explanation->allow = find_idle_allow(inquiry);
		}
	}
}

/* A damaged trail must not hide what the lists say. */
static void add_latest(struct inquiry *inquiry, struct past_verdict **latest, struct audit_query query)
{
	struct error failure;

	if (own_latest_records(inquiry->view, inquiry->caller, query, &inquiry->explanation->arena, latest, &failure) <
	    0)
		inquiry->explanation->error = keep(inquiry, slice_of(failure.text));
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
	struct explanation *explanation = inquiry->explanation;
	bool is_address = role_is(inquiry->roles, TRAIT_ADDRESS);
	const struct view *view = inquiry->view;

	if (is_address)
		spell_for_search(&inquiry->address, explanation->value.data);
	else
		buf_append_slice(&inquiry->address, explanation->value);
	if (buf_check(&inquiry->address, err) < 0 || judge_create(&inquiry->judge, err) < 0)
		return -1;
	add_verdicts(inquiry);
	for (size_t i = 0; i < view->list_count; i++)
		if (view->lists[i].settings.roles & inquiry->roles)
			add_list(inquiry, &view->lists[i]);
	if (is_address) {
		add_latest(inquiry, &explanation->sent, (struct audit_query){ .sender = explanation->value.data });
		add_latest(inquiry, &explanation->received,
			   (struct audit_query){ .recipient = explanation->value.data });
	}
	return 0;
}

int explain_value(const struct view *view, const struct caller *caller, const struct question *question,
		  struct slice value, struct explanation *explanation, struct error *err)
{
	struct inquiry inquiry = { view, caller, explanation, question, question->role };

	if (role_is(question->role, TRAIT_ADDRESS))
		inquiry.roles = roles_with(explanation->confined ? TRAIT_SENDER : TRAIT_ADDRESS);
	explanation->value = keep(&inquiry, value);
	explanation->shadow = view->config->shadow;

	int result = inquire(&inquiry, err);

	judge_destroy(&inquiry.judge);
	search_free(&inquiry.search);
	buf_free(&inquiry.address);
	return result;
}

/* NULL unless the list is one that must be asked by name. */
static const struct list *by_name_list(const struct view *view, struct slice name)
{
	const struct list *list = view_find(view, name.data);

	return list && list->settings.by_name ? list : NULL;
}

static void add_record(const struct inquiry *inquiry, struct audit_record record)
{
	struct explanation *explanation = inquiry->explanation;
	struct origin *origin = &explanation->record_origin;
	struct error failure;

	record = record_keep(&explanation->arena, record);
	explanation->record = arena_copy(&explanation->arena, &record, sizeof(record));

	struct slice addresses[AUDIT_HEADERS_MAX];
	struct envelope mail = audit_record_mail(&record, addresses);
	struct verdict *now = &explanation->record_now;
	const struct list *only = by_name_list(inquiry->view, record.list);

	/* If SPF was not asked then, nothing says that it would pass. */
	mail.spf = mail.spf ? mail.spf : SPF_NONE;
	judge_mail(inquiry->judge, inquiry->view, &(struct question){ .only = only, .with_allows = only }, &mail, now);
	now->entry = keep(inquiry, now->entry);
	now->scope = keep(inquiry, now->scope);
	if (record.because_of.len)
		return;
	explanation->record_allow = find_idle_allow(inquiry);

	const struct list list = view_find_or_default(inquiry->view, record.list.data);
	struct finding found = { KEY_LISTED, record.entry, record.by_hand, .listed_for = record.scope };
	int result = add_origin(inquiry, &list, &found, record.time, origin, &failure);

	/* The scope may be that of the whole list. */
	if (result == 0 && record.scope.len && origin->kind == ORIGIN_HAND && !origin->listing) {
		found.listed_for = slice_of("");
		result = add_origin(inquiry, &list, &found, record.time, origin, &failure);
	}
	if (result < 0)
		explanation->error = keep(inquiry, slice_of(failure.text));
}

int explain_record(const struct view *view, const struct caller *caller, const struct audit_record *record,
		   struct explanation *explanation, struct error *err)
{
	struct slice matched = audit_record_matched(record);
	bool is_address = role_is(record->role, TRAIT_ADDRESS);
	struct question question = { is_address && record->role != ROLE_FROM ? ROLE_ENVELOPE : record->role };
	AUTO(buf_free) struct buf value = { 0 };
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct network network;

	if (judge_create(&judge, err) < 0)
		return -1;
	add_record(&(struct inquiry){ view, caller, explanation, .judge = judge }, *record);
	question.only = explanation->record ? by_name_list(view, explanation->record->list) : NULL;
	if (question.only)
		question.role = record->role;
	/* The rest would be about a client, an account or another's scope. */
	if (explanation->confined && !role_is(record->role, TRAIT_SENDER))
		return 0;
	if (view->personal || record->role == ROLE_FROM)
		question.scope = role_is(record->role, TRAIT_RECIPIENT) ? record->mail.sender : record->mail.recipient;
	if (role_is(record->role, TRAIT_IP) && network_parse(record->entry, &network))
		matched = record->mail.client_name.len ? record->mail.client_name : slice_of("unknown");
	/* Without brackets, a sender that has no @ would be taken for a domain. */
	buf_printf(&value, !is_address || has_char(matched, '@') ? "%.*s" : "<%.*s>", SLICE_ARGS(matched));
	return buf_check(&value, err) < 0 ? -1
					  : explain_value(view, caller, &question, buf_slice(&value), explanation, err);
}
