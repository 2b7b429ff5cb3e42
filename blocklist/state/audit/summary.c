#include "blocklist/state/audit/summary.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "blocklist/state/audit/ranking.h"

#define HOURS_MAX (366 * 24)

/* A list's name is followed by two characters: its action as a digit, and whether in shadow mode. */
enum {
	BY_LIST,
	BY_SENDER,
	BY_DOMAIN,
	BY_CLIENT,
	BY_RECIPIENT,
	BY_LOGIN,
	STOPPED_BY_LIST,
	STOPPED_BY_SENDER,
	STOPPED_BY_DOMAIN,
	RANKINGS
};

struct totals {
	uint64_t verdicts, refused, would_refuse, stopped;
	uint64_t newest_hour;
	uint64_t hours[HOURS_MAX], stopped_hours[HOURS_MAX]; /* the newest first */
};

struct summary {
	struct totals totals;
	struct ranking rankings[RANKINGS];
	struct search search;
	struct buf name;
};

/* Under its entry without a tag, so that a sender who varies the tag or the spelling is still one. */
static int count_address(struct summary *summary, struct ranking *addresses, struct ranking *domains,
			 struct slice address, struct error *err)
{
	struct search *search = &summary->search;

	search_clear(search);
	if (search_add(search, address, ENTRY_ADDRESS | ENTRY_AT_DOMAIN, err) < 0)
		return -1;
	for (const struct search_key *key = search->keys; key < search->keys + search->count && !key->wrapped; key++) {
		if (key->kind == ENTRY_ADDRESS) {
			address = search_key_text(search, key);
			continue;
		}
		if (domains && ranking_count(domains, slice_skip(search_key_text(search, key), 1), err) < 0)
			return -1;
		break;
	}
	return ranking_count(addresses, address.len ? address : slice_of("<>"), err);
}

/* In lower case, as a list matches it. */
static int count_login(struct summary *summary, struct slice login, struct error *err)
{
	buf_clear(&summary->name);
	append_lower_case(&summary->name, login);
	if (buf_check(&summary->name, err) < 0)
		return -1;
	return ranking_count(&summary->rankings[BY_LOGIN], buf_slice(&summary->name), err);
}

/* Whether the mail was kept from its mailbox. */
static bool was_stopped(const struct audit_record *record)
{
	return record->action >= ACTION_QUARANTINE && record->action <= ACTION_REJECT && !record->shadow;
}

static void count_totals(struct totals *totals, const struct audit_record *record)
{
	bool refuses = record->action >= ACTION_TEMPFAIL && record->action <= ACTION_REJECT;

	/* No record's time is after its id's, and the first has the latest id. */
	if (!totals->verdicts++)
		totals->newest_hour = record->id.time / HOUR;
	totals->refused += refuses && !record->shadow;
	totals->would_refuse += refuses && record->shadow;
	totals->stopped += was_stopped(record);

	uint64_t age = totals->newest_hour - record->time / HOUR;

	if (age < HOURS_MAX) {
		totals->hours[age]++;
		totals->stopped_hours[age] += was_stopped(record);
	}
}

static int count_record(void *context, const struct audit_record *record, struct error *err)
{
	struct summary *summary = context;
	struct ranking *rankings = summary->rankings;

	count_totals(&summary->totals, record);
	buf_clear(&summary->name);
	buf_append_slice(&summary->name, record->list);
	buf_append_char(&summary->name, (char)('0' + record->action));
	buf_append_char(&summary->name, record->shadow ? 'y' : 'n');
	if (buf_check(&summary->name, err) < 0 || ranking_count(&rankings[BY_LIST], buf_slice(&summary->name), err) < 0)
		return -1;
	if (was_stopped(record) && ranking_count(&rankings[STOPPED_BY_LIST], record->list, err) < 0)
		return -1;
	if (record->because_of.len)
		return 0;
	if (record->mail.login.len && count_login(summary, record->mail.login, err) < 0)
		return -1;
	/* The sender of mail to a suppressed recipient has done nothing wrong. */
	if (role_is(record->role, TRAIT_RECIPIENT))
		return count_address(summary, &rankings[BY_RECIPIENT], NULL, record->mail.recipient, err);
	if (record->mail.client.len && ranking_count(&rankings[BY_CLIENT], record->mail.client, err) < 0)
		return -1;

	struct slice sender = role_is(record->role, TRAIT_IN_HEADER) ? record->header_address : record->mail.sender;

	if (was_stopped(record) &&
	    count_address(summary, &rankings[STOPPED_BY_SENDER], &rankings[STOPPED_BY_DOMAIN], sender, err) < 0)
		return -1;
	return count_address(summary, &rankings[BY_SENDER], &rankings[BY_DOMAIN], sender, err);
}

static int count_all(struct summary *summary, struct store *store, const struct audit_query *query, struct error *err)
{
	bool overflowed = false;

	if (audit_each(store, query, count_record, summary, err) < 0)
		return -1;
	for (size_t i = 0; i < RANKINGS; i++)
		overflowed |= summary->rankings[i].overflowed;
	if (!overflowed)
		return 0;
	memset(&summary->totals, 0, sizeof(summary->totals));
	for (size_t i = 0; i < RANKINGS; i++)
		ranking_recount(&summary->rankings[i]);
	return audit_each(store, query, count_record, summary, err);
}

static json_t *lists_json(const struct ranking *ranking)
{
	json_t *rows = ranking_top(ranking, "list", RANKING_NAMES), *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		struct slice name = json_get_text(row, "list");
		const char *marks = name.data + name.len - 2;
		json_t *fields = json_pack("{ss% ss sb}", "list", name.data, name.len - 2, "action",
					   action_name(marks[0] - '0'), "shadow", marks[1] == 'y');

		if (json_object_update_new(row, fields) < 0) {
			json_decref(rows);
			return NULL;
		}
	}
	return rows;
}

static json_t *hours_json(const struct totals *totals, const uint64_t *counts)
{
	json_t *rows = json_array();

	for (size_t age = HOURS_MAX; age--;) {
		if (counts[age] &&
		    json_array_append_new(rows, json_pack("{ss sI}", "hour",
							  format_moment((totals->newest_hour - age) * HOUR).text,
							  "count", (json_int_t)counts[age])) < 0) {
			json_decref(rows);
			return NULL;
		}
	}
	return rows;
}

static json_t *summary_json(const struct summary *summary, const struct audit_query *query, size_t top)
{
	const struct ranking *rankings = summary->rankings;
	const struct totals *totals = &summary->totals;
	struct formatted until = format_moment(query->until);

	return json_pack("{ss ss? sI sI sI so so so so so so so sI so so so so}", "since",
			 format_moment(query->since).text, "until", query->until ? until.text : NULL, "verdicts",
			 (json_int_t)totals->verdicts, "refused", (json_int_t)totals->refused, "would_refuse",
			 (json_int_t)totals->would_refuse, "lists", lists_json(&rankings[BY_LIST]), "senders",
			 ranking_top(&rankings[BY_SENDER], "sender", top), "domains",
			 ranking_top(&rankings[BY_DOMAIN], "domain", top), "clients",
			 ranking_top(&rankings[BY_CLIENT], "client", top), "recipients",
			 ranking_top(&rankings[BY_RECIPIENT], "recipient", top), "logins",
			 ranking_top(&rankings[BY_LOGIN], "login", top), "hours", hours_json(totals, totals->hours),
			 "stopped", (json_int_t)totals->stopped, "stopped_lists",
			 ranking_top(&rankings[STOPPED_BY_LIST], "list", RANKING_NAMES), "stopped_senders",
			 ranking_top(&rankings[STOPPED_BY_SENDER], "sender", top), "stopped_domains",
			 ranking_top(&rankings[STOPPED_BY_DOMAIN], "domain", top), "stopped_hours",
			 hours_json(totals, totals->stopped_hours));
}

int audit_summarize(struct store *store, const struct audit_query *query, size_t top, json_t **summary_r,
		    struct error *err)
{
	struct summary *summary = calloc(1, sizeof(*summary));

	if (!summary)
		return error_no_memory(err);

	int result = count_all(summary, store, query, err);

	if (result == 0 && !(*summary_r = summary_json(summary, query, top)))
		result = error_no_memory(err);
	for (size_t i = 0; i < RANKINGS; i++)
		ranking_free(&summary->rankings[i]);
	search_free(&summary->search);
	buf_free(&summary->name);
	free(summary);
	return result;
}
