#include "blocklist/state/audit/keys.h"

#include "base/text.h"
#include "blocklist/config/families.h"

struct audit_order audit_order_of(struct audit_id id)
{
	struct audit_order order = { 0 };

	rowkey_save_reversed_time(order.bytes, id.time);
	save_be32(order.bytes + sizeof(id.time), UINT32_MAX - id.sequence);
	return order;
}

int audit_keys_init(struct audit_keys *keys, struct error *err)
{
	*keys = (struct audit_keys){ 0 };
	if (rowkey_hasher_create(ROWKEY_MD5, &keys->md5, err) == 0 &&
	    rowkey_hasher_create(ROWKEY_SHA1, &keys->sha1, err) == 0)
		return 0;
	audit_keys_free(keys);
	return -1;
}

void audit_keys_free(struct audit_keys *keys)
{
	rowkey_hasher_destroy(&keys->md5);
	rowkey_hasher_destroy(&keys->sha1);
	search_free(&keys->search);
	buf_free(&keys->odd_name);
	buf_free(&keys->key);
	buf_free(&keys->value);
	buf_free(&keys->hashed);
}

static bool has_own_entry(const struct search *search)
{
	return search->count && search->keys[0].kind == ENTRY_ADDRESS && !search->keys[0].wrapped;
}

/* An address's names are its keys, after an odd name if no entry could spell it. */
static int find_names(struct audit_keys *keys, struct slice address, unsigned kinds, struct error *err)
{
	search_clear(&keys->search);
	buf_clear(&keys->odd_name);
	if (search_add(&keys->search, address, kinds | ENTRY_ADDRESS, err) < 0)
		return -1;
	if (has_own_entry(&keys->search))
		return 0;
	if (address.len >= 2 && address.data[0] == '<' && address.data[address.len - 1] == '>')
		address = slice_make(address.data + 1, address.len - 2);
	/* As UTF-8, so that it can be asked for in JSON. */
	text_mend(&keys->odd_name, address);
	for (size_t i = 0; i < keys->odd_name.len; i++)
		keys->odd_name.data[i] = ascii_lower(keys->odd_name.data[i]);
	return buf_check(&keys->odd_name, err);
}

static size_t name_count(const struct audit_keys *keys)
{
	return keys->search.count + !has_own_entry(&keys->search);
}

static struct slice name_at(const struct audit_keys *keys, size_t place)
{
	if (!has_own_entry(&keys->search) && !place--)
		return buf_slice(&keys->odd_name);
	return search_key_text(&keys->search, &keys->search.keys[place]);
}

int audit_name(struct audit_keys *keys, struct slice address, struct buf *name, struct error *err)
{
	if (find_names(keys, address, 0, err) < 0)
		return -1;
	buf_append_slice(name, name_at(keys, 0));
	return buf_check(name, err);
}

static int has_name(struct audit_keys *keys, struct slice address, struct slice name, unsigned kinds, struct error *err)
{
	if (find_names(keys, address, kinds, err) < 0)
		return -1;
	for (size_t i = 0; i < name_count(keys); i++)
		if (slice_equal(name_at(keys, i), name))
			return 1;
	return 0;
}

static int address_has(struct audit_keys *keys, struct slice address, struct slice name, unsigned kinds,
		       struct error *err)
{
	int found = has_name(keys, address, name, kinds, err);

	keys->search.delimiters = keys->delimiters;
	if (!found && keys->delimiters)
		found = has_name(keys, address, name, kinds, err);
	keys->search.delimiters = NULL;
	return found;
}

/* Returns how many there are. The first may be empty, as the null sender is. */
static size_t addresses_on(const struct audit_record *record, enum audit_side side,
			   struct slice addresses_r[1 + AUDIT_HEADERS_MAX])
{
	const struct slice others[] = { side == AUDIT_SENDER ? record->from : record->mailbox, record->header_address,
					record->other_headers[0], record->other_headers[1] };
	size_t count = 1;

	addresses_r[0] = side == AUDIT_SENDER ? record->mail.sender : record->mail.recipient;
	for (size_t i = 0; i < (side == AUDIT_SENDER ? COUNT_OF(others) : 1); i++)
		if (others[i].len && !slice_equal(others[i], addresses_r[count - 1]))
			addresses_r[count++] = others[i];
	return count;
}

int audit_record_has(struct audit_keys *keys, const struct audit_record *record, enum audit_side side,
		     struct slice name, unsigned kinds, struct error *err)
{
	struct slice addresses[1 + AUDIT_HEADERS_MAX];
	int found = 0;

	for (size_t count = addresses_on(record, side, addresses); !found && count--;)
		found = address_has(keys, addresses[count], name, kinds, err);
	return found;
}

void audit_time_key(struct audit_keys *keys, struct audit_id id)
{
	struct audit_order order = audit_order_of(id);

	buf_clear(&keys->key);
	rowkey_append_salted(&keys->key, keys->sha1, AUDIT_BUCKETS, audit_order_slice(&order));
}

void audit_address_prefix(struct audit_keys *keys, enum audit_side side, struct slice name)
{
	buf_clear(&keys->hashed);
	buf_append_char(&keys->hashed, (char)side);
	buf_append_slice(&keys->hashed, name);
	buf_clear(&keys->key);
	rowkey_append_hashed(&keys->key, keys->md5, buf_slice(&keys->hashed));
	keys->key.failed |= keys->hashed.failed;
}

static int put_under_names(struct audit_keys *keys, struct batch *batch, struct audit_id id, enum audit_side side,
			   struct slice address, struct error *err)
{
	struct audit_order order = audit_order_of(id);

	if (find_names(keys, address, 0, err) < 0)
		return -1;
	for (size_t i = 0; i < name_count(keys); i++) {
		audit_address_prefix(keys, side, name_at(keys, i));
		buf_append_slice(&keys->key, audit_order_slice(&order));
		if (buf_check(&keys->key, err) < 0)
			return -1;
		batch_put(batch, FAMILY_AUDIT_ADDRESS, buf_slice(&keys->key), buf_slice(&keys->value));
	}
	return 0;
}

int audit_put(struct audit_keys *keys, struct batch *batch, const struct audit_record *record, struct error *err)
{
	buf_clear(&keys->value);
	audit_record_encode(&keys->value, record);
	audit_time_key(keys, record->id);
	if (buf_check(&keys->value, err) < 0 || buf_check(&keys->key, err) < 0)
		return -1;
	batch_put(batch, FAMILY_AUDIT_TIME, buf_slice(&keys->key), buf_slice(&keys->value));
	for (const char *side = (const char[]){ AUDIT_SENDER, AUDIT_RECIPIENT, 0 }; *side; side++) {
		struct slice addresses[1 + AUDIT_HEADERS_MAX];

		for (size_t count = addresses_on(record, *side, addresses); count--;)
			if (put_under_names(keys, batch, record->id, *side, addresses[count], err) < 0)
				return -1;
	}
	return 0;
}
