/* Takes an address out of the audit trail of every host and, on request, out of their lists. */
#include "blocklist/service/erase/erase.h"

#include "base/log.h"
#include "blocklist/service/core/receipt.h"
#include "blocklist/service/erase/fleet.h"
#include "blocklist/service/erase/trail.h"
#include "blocklist/service/erase/unfinished.h"
#include "blocklist/state/audit/writer.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/retention.h"
#include "blocklist/state/shared.h"

#define PAUSE (250 * MILLISECOND)
#define PAUSE_AFTER_FAILURE MINUTE

/* It is kept as long as a host that is away could have a record of the address. */
static int tell_other_hosts(struct db *db, const struct config *config, struct slice address, struct error *err)
{
	AUTO(batch_free) struct batch batch = { .use_reserve = true };
	struct erasure_digest digest;

	if (audit_erasure_digest(address, &digest, err) < 0 ||
	    shared_make(db_store(db), &batch, SHARED_ERASE, slice_of(digest.text), env_now(db_env(db)),
			json_pack("{sI}", "keep", (json_int_t)larger(config->audit_keep, PURGE_AGE_MIN)), err) < 0)
		return -1;
	return store_write(db_store(db), &batch, true, err);
}

/* `others` are the erasures of other hosts, which stand in for the request. */
static int erase(struct db *db, const json_t *request, const struct erasures *others, json_t *reply, struct error *err)
{
	struct slice address = json_get_text(request, "address");
	struct view *view = db_view(db);
	AUTO(config_release) struct config *config = config_hold(view->config);
	struct store_clock clock;
	uint64_t erased = 0;

	view_release(&view);
	/* Its compactions would delete all that a wrong clock shows as expired. */
	store_get_clock(db_store(db), &clock);
	db_suspend_expiry(db, clock.holding);

	/* A receipt or a revoked token may have the address, and neither is of any more use. */
	int result = (request && config->fleet_url && tell_other_hosts(db, config, address, err) < 0) ||
				     store_delete_prefix(db_store(db), FAMILY_CHANGES,
							 slice_make(&(char){ CHANGE_ROW_RECEIPT }, 1), err) < 0 ||
				     store_compact(db_store(db), FAMILY_FLEET, err) < 0
			     ? -1
			     : store_compact(db_store(db), FAMILY_TOKENS, err);

	if (result == 0 && json_get_flag(request, "listings"))
		result = erase_on_every_host(db, address, reply, err);
	if (result == 0)
		result = others ? audit_erase_by_digest(db_store(db), others, &erased, err)
				: audit_erase(db_store(db), address, config->all_delimiters, &erased, err);
	db_suspend_expiry(db, false);
	return result < 0 ? -1 : json_merge(reply, json_pack("{s:I}", "erased", (json_int_t)erased), err);
}

/* One that this request repeats is left to it, so that its count is told. */
static int finish_earlier(struct db *db, const json_t *request, struct error *err)
{
	AUTO(json_decrefp) json_t *earlier = NULL, *unread = json_object();
	int found = unfinished_read(db, &earlier, err);

	if (found <= 0 || (slice_equal(json_get_text(earlier, "address"), json_get_text(request, "address")) &&
			   json_get_flag(earlier, "listings") == json_get_flag(request, "listings")))
		return found < 0 ? -1 : 0;
	return erase(db, earlier, NULL, unread, err) < 0 || unfinished_clear(db, err) < 0 ? -1 : 1;
}

int unfinished_resume(struct db *db, struct error *err)
{
	return finish_earlier(db, NULL, err);
}

/* The receipt must not name the address, so it has only the counts. */
static int put_receipt(const struct request *request, struct error *err)
{
	AUTO(batch_free) struct batch batch = { 0 };
	AUTO(json_decrefp) json_t *counts = json_copy(request->reply);

	json_object_del(counts, "lifted");
	return receipt_put(&batch, &(struct request){ .caller = request->caller, .reply = counts }, err) < 0
		       ? -1
		       : store_write(db_store(request->service->db), &batch, true, err);
}

static int run_erase(struct request *request, struct error *err)
{
	struct slice address = request_text(request, "address");
	struct db *db = request->service->db;
	struct entry entry;

	if (!memchr(address.data, '@', address.len) || (!entry_parse(address, &entry) && entry.kind != ENTRY_ADDRESS))
		return error_set(err, "'%.*s' is not an address; erase takes one, such as ann@example.com",
				 SLICE_ARGS(address));
	if (db_check_writable(db, err) < 0)
		return -1;
	if (!store_exists(db_store(db)))
		return erase(db, request->parameters, NULL, request->reply, err);
	if (request->service->audit)
		audit_writer_drain(request->service->audit);
	if (finish_earlier(db, request->parameters, err) < 0 || unfinished_save(db, request->parameters, err) < 0 ||
	    erase(db, request->parameters, NULL, request->reply, err) < 0 || put_receipt(request, err) < 0 ||
	    unfinished_clear(db, err) < 0)
		return error_hint(err, "files may still hold the address, so run erase again");
	return 0;
}

struct due {
	struct erasures erasures;
	uint64_t now;
};

static int note_due(void *context, json_t *record, struct error *err)
{
	struct due *due = context;

	if (json_get_count(record, "at") > due->now + CLOCK_TOLERANCE)
		return 0;
	return json_object_set(due->erasures.times, shared_name(record).data, json_object_get(record, "at")) < 0
		       ? error_no_memory(err)
		       : 1;
}

static int erase_due(const struct service *service, struct due *due, struct error *err)
{
	AUTO(batch_free) struct batch done = { .use_reserve = true };
	AUTO(json_decrefp) json_t *reply = json_object();
	struct db *db = service->db;

	if (erasures_init(db, &due->erasures, err) < 0 ||
	    shared_each(db_store(db), ROW_DUE, SHARED_ERASE, note_due, due, &done, err) < 0)
		return -1;
	if (!done.count)
		return 0;
	audit_writer_drain(service->audit);
	if (erase(db, NULL, &due->erasures, reply, err) < 0)
		return -1;
	log_info("fleet", "erased %s audit records, for addresses that other hosts erased",
		 format_count(json_get_count(reply, "erased")).text);
	return store_write(db_store(db), &done, false, err);
}

uint64_t erase_what_is_due(void *service)
{
	struct due due = { .now = env_now(db_env(((struct service *)service)->db)) };
	struct error err;
	int result = erase_due(service, &due, &err);

	erasures_free(&due.erasures);
	if (result < 0 && err.code != ECANCELED)
		log_error("fleet", "cannot erase an address from the audit trail as another host did: %s", err.text);
	return result < 0 ? PAUSE_AFTER_FAILURE : PAUSE;
}

const struct request_type erase_request = {
	"erase",
	RIGHT_OWNER,
	COST_REWRITE,
	RESULT_OBJECT,
	PARAMETERS({ "address", TYPE_TEXT, .required = true }, { "listings", TYPE_FLAG }),
	run_erase,
};
