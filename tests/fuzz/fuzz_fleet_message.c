/* Questions, answers and shared records from the fleet's server. */
#include "blocklist/fleet/message.h"
#include "blocklist/service/answers.h"
#include "blocklist/service/core/service.h"
#include "blocklist/service/shared_arrivals.h"
#include "blocklist/service/site/packed.h"
#include "tests/fuzz/fuzz.h"

/* A snapshot of a state directory that is not there: it is empty, and refuses every write. */
static struct db *empty_db(void)
{
	static struct db *db;
	struct config *config;
	struct error err;

	if (!db && (config_read(NULL, &config, &err) < 0 ||
		    db_open(env_system(), "/nonexistent", config, DB_READ, &db, &err) < 0))
		abort();
	return db;
}

static void try_message(struct slice bytes, enum message_kind kind)
{
	AUTO(message_free) struct message message = { 0 }, again = { 0 };
	AUTO(json_decrefp) json_t *answer = NULL;
	AUTO(buf_free) struct buf encoded = { 0 };
	AUTO(arena_free) struct arena arena = { 0 };
	struct audit_record record;
	struct error err;
	const json_t *row;
	size_t i;

	if (message_decode(bytes, kind, &message, &err) < 0)
		return;
	if (message_encode(&encoded, kind, &message, &err) == 0 &&
	    (message_decode(buf_slice(&encoded), kind, &again, &err) < 0 || again.from != message.from ||
	     again.number != message.number))
		abort();
	json_array_foreach(json_object_get(json_object_get(message.body, "reply"), "items"), i, row)
		if (packed_record_read(row, slice_of(""), &arena, &record))
			json_decref(audit_record_json(&record, false));
	/* No question may try to write. */
	if (kind == MESSAGE_QUESTION &&
	    answers_give(&(struct service){ empty_db() }, message.body, &answer, &err) < 0 && err.code == EROFS)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(view_release) struct view *view = db_view(empty_db());
	AUTO(batch_free) struct batch batch = { 0 };
	struct error err;

	try_message(slice_make(data, size), MESSAGE_QUESTION);
	try_message(slice_make(data, size), MESSAGE_ANSWER);
	if (shared_arrivals_take(view, &batch, slice_make(data, size), &err) < 0 && (err.code != EINVAL || batch.count))
		abort();
	return 0;
}
