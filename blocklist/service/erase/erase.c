/* Takes an address out of the audit trail and, on request, out of the lists of every host. */
#include "blocklist/service/core/receipt.h"
#include "blocklist/service/erase/fleet.h"
#include "blocklist/service/erase/trail.h"
#include "blocklist/service/erase/unfinished.h"
#include "blocklist/state/audit/writer.h"
#include "blocklist/state/changes/log.h"

static int erase(struct db *db, const json_t *request, json_t *reply, struct error *err)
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
	int result =
		store_delete_prefix(db_store(db), FAMILY_CHANGES, slice_make(&(char){ CHANGE_ROW_RECEIPT }, 1), err) < 0
			? -1
			: store_compact(db_store(db), FAMILY_TOKENS, err);

	if (result == 0 && json_get_flag(request, "listings"))
		result = erase_on_every_host(db, address, reply, err);
	if (result == 0)
		result = audit_erase(db_store(db), address, config->all_delimiters, &erased, err);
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
	return erase(db, earlier, unread, err) < 0 || unfinished_clear(db, err) < 0 ? -1 : 1;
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
		return erase(db, request->parameters, request->reply, err);
	if (request->service->audit)
		audit_writer_drain(request->service->audit);
	if (finish_earlier(db, request->parameters, err) < 0 || unfinished_save(db, request->parameters, err) < 0 ||
	    erase(db, request->parameters, request->reply, err) < 0 || put_receipt(request, err) < 0 ||
	    unfinished_clear(db, err) < 0)
		return error_hint(err, "files may still hold the address, so run erase again");
	return 0;
}

const struct request_type erase_request = {
	"erase",
	RIGHT_OWNER,
	COST_REWRITE,
	RESULT_OBJECT,
	PARAMETERS({ "address", TYPE_TEXT, .required = true }, { "listings", TYPE_FLAG }),
	run_erase,
};
