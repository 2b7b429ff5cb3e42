#include "blocklist/service/core/receipt.h"

#include "base/words.h"
#include "blocklist/state/changes/log.h"

static void append_key(struct buf *key, const char *once)
{
	buf_append_char(key, CHANGE_ROW_RECEIPT);
	buf_append_slice(key, before_first(slice_of(once), '-'));
}

int receipt_put(struct batch *batch, const struct request *request, struct error *err)
{
	AUTO(buf_free) struct buf key = { 0 }, value = { 0 };

	if (!request->caller.once)
		return 0;
	append_key(&key, request->caller.once);
	encode_slice(&value, slice_of(request->caller.once));
	json_append_line(&value, request->reply);
	batch_put(batch, FAMILY_CHANGES, buf_slice(&key), buf_slice(&value));
	return key.failed || value.failed ? error_no_memory(err) : 0;
}

int receipt_find(struct request *request, struct error *err)
{
	AUTO(buf_free) struct buf key = { 0 }, value = { 0 };

	if (!request->caller.once)
		return 0;
	append_key(&key, request->caller.once);
	/* A damaged log must not stop changes. */
	if (buf_check(&key, err) < 0 ||
	    store_get(db_store(request->service->db), FAMILY_CHANGES, buf_slice(&key), &value, err) < 0)
		return err->code == EBADMSG ? 0 : -1;

	struct decoder in = { buf_slice(&value) };

	if (!slice_equal(decode_slice(&in), slice_of(request->caller.once)) || in.failed)
		return 0;
	return request_answer(request, json_loadb(in.rest.data, in.rest.len, JSON_ALLOW_NUL, NULL), err) < 0 ? -1 : 1;
}
