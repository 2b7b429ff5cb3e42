#include "blocklist/service/shared_arrivals.h"

#include "base/words.h"
#include "blocklist/service/operations/drop.h"
#include "blocklist/service/operations/pause.h"
#include "blocklist/state/erasures.h"
#include "blocklist/state/shared.h"

static bool is_hex(const json_t *record, size_t len)
{
	return shared_name(record).len == len && consists_of(shared_name(record), "0123456789abcdef");
}

static bool is_change_to_list(const json_t *record)
{
	struct error ignored;

	return list_name_check(shared_name(record), &ignored) == 0 && json_get_count(record, "until") <= INT64_MAX &&
	       listing_check_reason(json_get_text(record, "reason"), &ignored) == 0 &&
	       json_get_text(record, "author").len <= LISTING_NAME_MAX &&
	       json_get_text(record, "host_name").len <= LISTING_NAME_MAX;
}

static bool is_erasure(const json_t *record)
{
	return is_hex(record, ERASURE_DIGEST_LEN);
}

static bool is_host(const json_t *record)
{
	return host_id_parse(shared_name(record)) && json_get_text(record, "name").len <= LISTING_NAME_MAX;
}

static bool is_revocation(const json_t *record)
{
	return is_hex(record, (size_t)2 * TOKEN_HASH_SIZE);
}

static bool is_token(const json_t *record)
{
	return token_from_record(record, &(struct token){ 0 });
}

static const struct {
	const char *name;
	bool (*is_valid)(const json_t *record);
	enum bookkeeping_row mark;
} kinds[] = {
	{ SHARED_DROP, is_change_to_list, ROW_DUE },
	{ SHARED_ERASE, is_erasure, ROW_DUE },
	{ SHARED_HOST, is_host },
	{ SHARED_PAUSE, is_change_to_list, ROW_DUE },
	{ SHARED_REVOKE, is_revocation, ROW_DUE },
	{ SHARED_TOKEN, is_token, ROW_DUE },
};

int shared_arrivals_take(const struct view *view, struct batch *batch, struct slice bytes, struct error *err)
{
	AUTO(json_decrefp) json_t *record = NULL, *last = NULL;
	size_t kind = 0;

	if (shared_decode(bytes, &record, err) < 0)
		return error_code(err, EINVAL, "%s", err->text);
	while (kind < COUNT_OF(kinds) && !slice_starts_with(json_get_text(record, "key"), slice_of(kinds[kind].name)))
		kind++;
	if (kind == COUNT_OF(kinds) || !kinds[kind].is_valid(record))
		return error_code(err, EINVAL, "the shared record %s is invalid, or from a newer bloomgate",
				  json_get_string(record, "key"));
	if (shared_get(view->store, "", json_get_text(record, "key"), &last, err) < 0 && err->code != EBADMSG)
		return -1;
	if ((last && !shared_supersedes(record, last)) || shared_is_over(record, env_now(view->env)))
		return 0;

	/* One of the same event has only lost an erased address. */
	bool is_due = json_get_count(record, "at") != json_get_count(last, "at");

	return shared_put(batch, record, is_due ? kinds[kind].mark : 0, err) < 0 ? -1 : 1;
}

/* A drop forgets the list's pause, so one that came later is applied again. */
static int apply_drop(void *db, json_t *record, struct error *err)
{
	AUTO(json_decrefp) json_t *pause = NULL;

	if (json_get_count(record, "at") > env_now(db_env(db)) + CLOCK_TOLERANCE)
		return 0;
	if (drop_as_other_did(db, record, err) < 0 ||
	    shared_get(db_store(db), SHARED_PAUSE, shared_name(record), &pause, err) < 0)
		return -1;
	return pause ? pause_as_other_did(db, pause, err) : 1;
}

int shared_arrivals_carry_out(struct db *db, struct error *err)
{
	AUTO(batch_free) struct batch done = { .use_reserve = true };

	if (shared_each(db_store(db), ROW_DUE, SHARED_DROP, apply_drop, db, &done, err) < 0 ||
	    shared_each(db_store(db), ROW_DUE, SHARED_PAUSE, pause_as_other_did, db, &done, err) < 0)
		return -1;

	struct view *view = db_begin_change(db);
	int result = tokens_follow_records(db_store(db), &done, err) < 0 ? -1
		     : done.count                                        ? store_write(db_store(db), &done, true, err)
									 : 0;

	db_end_quietly(db, &view);
	return result;
}
