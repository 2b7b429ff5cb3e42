#include "blocklist/state/audit/writer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/queue.h"
#include "base/units.h"
#include "blocklist/state/audit/keys.h"
#include "blocklist/state/audit/log_line.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/audit/size_limit.h"

#define CAPACITY (16 * MIB)
/* Verdicts that come this close together share a sync. */
#define GATHER (100 * MILLISECOND)
/* A batch has one timestamp, so this is also the step in which the trail can be trimmed. */
#define BATCH_RECORDS 128
/* An id that is further ahead of the clock than this was made under a wrong one. */
#define ID_LEAD_MAX (2 * HOUR)
#define WARNING_INTERVAL (10 * SECOND)

struct audit_writer {
	struct env *env;
	struct store *store;
	struct audit_trimmer *trimmer;
	struct queue *queue;
	_Atomic uint64_t written, failed;
	_Atomic uint64_t dropped_before; /* as counted when it began the last records that it wrote whole */

	pthread_mutex_t mutex; /* over these two; never held across I/O */
	struct audit_id last_id;
	struct buf encoded;

	/* The writing thread's. */
	struct audit_keys keys;
	struct batch batch;
	struct error cause;
	uint64_t losses_told, next_warning;
};

/* Takes that many items, whatever happens. */
static int write_batch(struct audit_writer *writer, struct decoder *items, size_t count, struct error *err)
{
	struct audit_record record;
	int result = 0;

	batch_clear(&writer->batch);
	while (count--) {
		struct slice item = decode_slice(items);

		if (result == 0 && (audit_record_decode(item, &record, err) < 0 ||
				    audit_put(&writer->keys, &writer->batch, &record, err) < 0))
			result = -1;
	}
	return result < 0 ? -1 : store_write(writer->store, &writer->batch, false, err);
}

static void tell_losses(struct audit_writer *writer, uint64_t lost)
{
	if (lost > writer->losses_told)
		log_warning("audit", "%" PRIu64 " records were lost, but mail is not held up: %s",
			    lost - writer->losses_told,
			    writer->cause.text[0] ? writer->cause.text
						  : "verdicts came faster than the disk took them");
	writer->losses_told = lost;
	writer->cause.text[0] = '\0';
}

static void consume(void *context, struct decoder *items, size_t count)
{
	struct audit_writer *writer = context;
	struct audit_counters counters;
	uint64_t written = 0;

	audit_writer_get_counters(writer, &counters);
	for (size_t left = count, step; left; left -= step) {
		step = left < BATCH_RECORDS ? left : BATCH_RECORDS;
		if (write_batch(writer, items, step, &writer->cause) == 0)
			written += step;
	}
	if (written && store_sync(writer->store, &writer->cause) < 0)
		written = 0;
	counter_add(&writer->written, written);
	counter_add(&writer->failed, count - written);
	if (written == count)
		writer->dropped_before = counters.dropped;

	audit_writer_get_counters(writer, &counters);
	if (counters.dropped > writer->losses_told && env_monotonic(writer->env) >= writer->next_warning) {
		tell_losses(writer, counters.dropped);
		writer->next_warning = env_monotonic(writer->env) + WARNING_INTERVAL;
	}
}

static int note_newest(void *context, const struct audit_record *record, struct error *err)
{
	*(struct audit_id *)context = record->id;
	return 0;
}

/* A damaged trail must not keep the daemon down. The clock alone then orders the ids. */
static void resume_ids(struct audit_writer *writer)
{
	const struct audit_query newest = { .until = env_now(writer->env) + ID_LEAD_MAX, .limit = 1 };
	struct error err;

	if (audit_each(writer->store, &newest, note_newest, &writer->last_id, &err) < 0)
		log_warning("audit", "cannot read the newest record: %s", err.text);
	writer->last_id.host = audit_host(writer->store);
}

int audit_writer_start(struct db *db, struct audit_writer **writer_r, struct error *err)
{
	struct audit_writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return error_no_memory(err);
	writer->env = db_env(db);
	writer->store = db_store(db);
	pthread_mutex_init(&writer->mutex, NULL);
	if (audit_keys_init(&writer->keys, err) < 0 ||
	    queue_start(&(struct queue_options){ "audit", CAPACITY, GATHER, consume, writer }, &writer->queue, err) <
		    0 ||
	    audit_trimmer_start(db, &writer->trimmer, err) < 0) {
		audit_writer_stop(&writer);
		return -1;
	}
	resume_ids(writer);
	*writer_r = writer;
	return 0;
}

void audit_writer_stop(struct audit_writer **writer)
{
	struct audit_writer *stopping = *writer;
	struct audit_counters counters = { 0 };

	if (!stopping)
		return;
	audit_trimmer_stop(&stopping->trimmer);
	if (stopping->queue) {
		queue_drain(stopping->queue, UINT64_MAX);
		audit_writer_get_counters(stopping, &counters);
		queue_stop(&stopping->queue);
		tell_losses(stopping, counters.dropped);
	}
	audit_keys_free(&stopping->keys);
	batch_free(&stopping->batch);
	buf_free(&stopping->encoded);
	free(stopping);
	*writer = NULL;
}

/* While the clock is a little behind the last id, the sequence counts on from it, so that ids keep their order. */
static struct audit_id next_id(struct audit_id last, uint64_t now)
{
	if (now > last.time || last.time - now > ID_LEAD_MAX)
		return (struct audit_id){ now, 0, last.host };
	if (last.sequence == UINT32_MAX)
		return (struct audit_id){ last.time + 1, 0, last.host };
	return (struct audit_id){ last.time, last.sequence + 1, last.host };
}

struct audit_id audit_writer_push(struct audit_writer *writer, const struct audit_record *record)
{
	struct audit_record stamped = *record;

	pthread_mutex_lock(&writer->mutex);
	stamped.time = env_now(writer->env);
	stamped.id = writer->last_id = next_id(writer->last_id, stamped.time);
	buf_clear(&writer->encoded);
	audit_record_encode(&writer->encoded, &stamped);
	if (writer->encoded.failed)
		counter_add(&writer->failed, 1);
	else
		queue_push(writer->queue, buf_slice(&writer->encoded));
	pthread_mutex_unlock(&writer->mutex);
	audit_log_verdict(&stamped);
	return stamped.id;
}

void audit_writer_drain(struct audit_writer *writer)
{
	queue_drain(writer->queue, UINT64_MAX);
}

void audit_writer_get_counters(struct audit_writer *writer, struct audit_counters *counters_r)
{
	struct queue_counters queue = queue_get_counters(writer->queue);

	*counters_r = (struct audit_counters){ .written = atomic_load(&writer->written),
					       .dropped = atomic_load(&writer->failed) + queue.refused,
					       .waiting = queue.waiting };
	counters_r->losing = counters_r->dropped > writer->dropped_before;
}
