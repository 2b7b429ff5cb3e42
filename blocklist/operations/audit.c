#include "blocklist/audit/erase.h"
#include "blocklist/audit/writer.h"
#include "blocklist/fleet/erasures.h"
#include "blocklist/operations/operation.h"
#include "blocklist/operations/unfinished.h"

int operation_audit_drain(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	if (context->audit)
		audit_writer_drain(context->audit);
	return 0;
}

static int erase(struct db *db, const json_t *request, json_t *reply, struct error *err)
{
	struct slice address = json_get_text(request, "address");
	struct store_clock clock;
	uint64_t erased = 0;

	/* Its compactions would delete all that a wrong clock shows as expired. */
	store_get_clock(db_store(db), &clock);
	db_suspend_expiry(db, clock.holding);

	int result = json_get_flag(request, "listings") ? erasures_add(db, address, reply, err) : 0;

	if (result == 0)
		result = audit_erase(db_store(db), address, &erased, err);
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

int operation_erase(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct slice address = json_get_text(request, "address");
	struct db *db = context->db;
	struct entry entry;

	if (!memchr(address.data, '@', address.len) || (!entry_parse(address, &entry) && entry.kind != ENTRY_ADDRESS))
		return error_set(err, "'%.*s' is not an address; erase takes one, such as ann@example.com",
				 SLICE_ARGS(address));
	if (db_check_writable(db, err) < 0)
		return -1;
	if (!store_exists(db_store(db)))
		return erase(db, request, reply, err);
	if (context->audit)
		audit_writer_drain(context->audit);
	if (finish_earlier(db, request, err) < 0 || unfinished_save(db, request, err) < 0 ||
	    erase(db, request, reply, err) < 0 || unfinished_clear(db, err) < 0)
		return error_hint(err, "files may still hold the address, so run erase again");
	return 0;
}
