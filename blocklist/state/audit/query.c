#include "blocklist/state/audit/query.h"

#include <strings.h>

#include "base/words.h"
#include "blocklist/config/families.h"
#include "blocklist/state/audit/keys.h"

struct wanted_address {
	enum audit_side side;
	unsigned kind; /* of enum entry_kind; 0 if any address will do */
	struct buf name;
	struct slice part; /* if not empty, an address that holds it will do too */
	const char *delimiters; /* NULL for the plus sign, which the index knows */
};

struct reading {
	const struct audit_query *query;
	struct audit_keys keys;
	struct wanted_address wanted[2];
	const struct wanted_address *indexed; /* the one that the scan is of, or NULL */
	struct network network; /* the client's, if its prefix is not 0 */
	struct scan *by_address;
	struct salted_scan *by_time;
};

static int want(struct reading *reading, struct wanted_address *wanted, const char *text, struct error *err)
{
	struct entry entry;

	if (!text)
		return 0;

	bool is_entry = !entry_parse(slice_of(text), &entry);
	bool is_whole = is_entry && entry.kind == ENTRY_ADDRESS && has_char(after_last(slice_of(text), '@'), '.');

	if (reading->query->partial && !is_whole)
		wanted->part = slice_of(text);
	if (is_entry && entry.kind != ENTRY_ADDRESS) {
		wanted->kind = entry.kind;
		buf_append_slice(&wanted->name, entry_slice(&entry));
		return buf_check(&wanted->name, err);
	}
	wanted->kind = ENTRY_ADDRESS;
	if (!reading->indexed && !wanted->delimiters && !wanted->part.len)
		reading->indexed = wanted;
	return audit_name(&reading->keys, slice_of(text), &wanted->name, err);
}

static struct slice bound(struct buf *scratch, struct slice prefix, uint64_t time)
{
	struct audit_order order = audit_order_of((struct audit_id){ time, UINT32_MAX });

	buf_append_slice(scratch, prefix);
	buf_append_slice(scratch, audit_order_slice(&order));
	return buf_slice(scratch);
}

static int open_scan(struct reading *reading, struct snapshot *snapshot, struct error *err)
{
	const struct audit_query *query = reading->query;
	struct scan_range range = { 0 };
	AUTO(buf_free) struct buf start = { 0 }, end = { 0 };
	int result;

	if (reading->indexed) {
		audit_address_prefix(&reading->keys, reading->indexed->side, buf_slice(&reading->indexed->name));
		range.prefix = buf_slice(&reading->keys.key);
	}
	if (query->until)
		range.start = bound(&start, range.prefix, query->until);
	if (query->since)
		range.end = bound(&end, range.prefix, query->since - 1);
	if (start.failed || end.failed || reading->keys.key.failed)
		result = error_no_memory(err);
	else if (reading->indexed)
		result = scan_open(snapshot, FAMILY_AUDIT_ADDRESS, &range, &reading->by_address, err);
	else
		result = salted_scan_open(snapshot, FAMILY_AUDIT_TIME, AUDIT_BUCKETS, &range, &reading->by_time, err);
	return result;
}

static bool holds(struct slice text, struct slice part)
{
	for (size_t at = 0; part.len && at + part.len <= text.len; at++)
		if (strncasecmp(text.data + at, part.data, part.len) == 0)
			return true;
	return false;
}

static bool has_part(const struct audit_record *record, const struct wanted_address *wanted)
{
	if (wanted->side == AUDIT_RECIPIENT)
		return holds(record->mail.recipient, wanted->part) || holds(record->mailbox, wanted->part);
	return holds(record->mail.sender, wanted->part) || holds(record->from, wanted->part) ||
	       holds(record->header_address, wanted->part);
}

static bool has_client(const struct reading *reading, const struct envelope *mail)
{
	struct slice wanted = slice_of(reading->query->client), name = mail->client_name;
	struct network client;

	if (reading->network.prefix)
		return network_of_client(mail->client, &client) && network_contains(&reading->network, &client);
	if (reading->query->partial)
		return holds(mail->client, wanted) || holds(name, wanted);
	if (name.len > wanted.len && name.data[name.len - wanted.len - 1] == '.')
		name = slice_skip(name, name.len - wanted.len);
	return same_name(name, wanted);
}

static bool has_facts(const struct reading *reading, const struct audit_record *record)
{
	const struct audit_query *query = reading->query;

	return record->time >= query->since && (!query->list || slice_equal(record->list, slice_of(query->list))) &&
	       (!query->queue_id || slice_equal(record->mail.queue_id, slice_of(query->queue_id))) &&
	       audit_record_is_for(record, query->scope) && (!query->actions || query->actions >> record->action & 1) &&
	       (!query->mode || record->shadow == (query->mode == AUDIT_SHADOW)) &&
	       (!query->login || (query->partial ? holds : same_name)(record->mail.login, slice_of(query->login))) &&
	       (!query->client || has_client(reading, &record->mail));
}

static int is_wanted(struct reading *reading, const struct audit_record *record, struct error *err)
{
	int found = has_facts(reading, record);

	for (size_t i = 0; found > 0 && i < COUNT_OF(reading->wanted); i++) {
		const struct wanted_address *wanted = &reading->wanted[i];

		reading->keys.delimiters = wanted->delimiters;
		if (wanted->kind && wanted != reading->indexed && !has_part(record, wanted))
			found = audit_record_has(&reading->keys, record, wanted->side, buf_slice(&wanted->name),
						 wanted->kind, err);
	}
	return found;
}

static int visit_all(struct reading *reading, audit_visitor *visit, void *context, struct error *err)
{
	uint64_t limit = reading->query->limit ? reading->query->limit : UINT64_MAX;
	uint64_t effort = reading->query->effort ? reading->query->effort : UINT64_MAX;
	struct audit_record record;
	struct cell cell;

	for (; limit && effort; effort--) {
		int found = reading->indexed ? scan_next(reading->by_address, &cell, err)
					     : salted_scan_next(reading->by_time, &cell, err);

		if (found <= 0)
			return found;
		if (audit_record_decode(cell.value, &record, err) < 0)
			return -1;
		found = is_wanted(reading, &record, err);
		if (found < 0 || (found && visit(context, &record, err) < 0))
			return -1;
		if (!found && reading->query->pass && reading->query->pass(context, &record, err) < 0)
			return -1;
		limit -= (uint64_t)found;
	}
	return 0;
}

static int start_reading(struct reading *reading, struct store *store, struct error *err)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;

	if (audit_keys_init(&reading->keys, err) < 0 ||
	    want(reading, &reading->wanted[0], reading->query->sender, err) < 0 ||
	    want(reading, &reading->wanted[1], reading->query->recipient, err) < 0 ||
	    snapshot_take(store, &snapshot, err) < 0)
		return -1;
	if (network_parse(slice_of(reading->query->client), &reading->network))
		reading->network.prefix = 0;
	return open_scan(reading, snapshot, err);
}

int audit_each(struct store *store, const struct audit_query *query, audit_visitor *visit, void *context,
	       struct error *err)
{
	const char *delimiters =
		query->delimiters && !consists_of(slice_of(query->delimiters), "+") ? query->delimiters : NULL;
	struct reading reading = { .query = query,
				   .wanted = { { AUDIT_SENDER }, { AUDIT_RECIPIENT, .delimiters = delimiters } } };
	int result = start_reading(&reading, store, err) < 0 ? -1 : visit_all(&reading, visit, context, err);

	if (reading.by_address)
		scan_close(&reading.by_address);
	salted_scan_close(&reading.by_time);
	for (size_t i = 0; i < COUNT_OF(reading.wanted); i++)
		buf_free(&reading.wanted[i].name);
	audit_keys_free(&reading.keys);
	return result;
}

int audit_find(struct store *store, struct audit_id id, struct buf *scratch, struct audit_record *record_r,
	       struct error *err)
{
	struct audit_keys keys;

	if (audit_keys_init(&keys, err) < 0)
		return -1;
	audit_time_key(&keys, id);

	int found = buf_check(&keys.key, err) < 0
			    ? -1
			    : store_get(store, FAMILY_AUDIT_TIME, buf_slice(&keys.key), scratch, err);

	audit_keys_free(&keys);
	if (found <= 0)
		return found;
	return audit_record_decode(buf_slice(scratch), record_r, err) < 0 ? -1 : record_r->id.host == id.host;
}
