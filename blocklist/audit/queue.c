#include "blocklist/audit/queue.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "blocklist/audit/conveyor.h"
#include "blocklist/audit/keys.h"
#include "blocklist/audit/log_line.h"
#include "blocklist/audit/query.h"
#include "blocklist/audit/upkeep.h"

#define CAPACITY (16 * MIB)
/* Verdicts that come this close together share a sync. */
#define GATHER (100 * MILLISECOND)
/* A batch has one timestamp, so this is also the step in which the trail can be trimmed. */
#define BATCH_RECORDS 128
#define WARNING_INTERVAL (10 * SECOND)

struct audit_queue {
	struct env *env;
	struct store *store;
	struct audit_upkeep *upkeep;
	struct conveyor *conveyor;
	_Atomic uint64_t written, failed;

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
static int write_batch(struct audit_queue *queue, struct decoder *items, size_t count, struct error *err)
{
	struct audit_record record;
	int result = 0;

	batch_clear(&queue->batch);
	while (count--) {
		struct slice item = decode_slice(items);

		if (result == 0 && (audit_record_decode(item, &record, err) < 0 ||
				    audit_put(&queue->keys, &queue->batch, &record, err) < 0))
			result = -1;
	}
	return result < 0 ? -1 : store_write(queue->store, &queue->batch, false, err);
}

static void tell_losses(struct audit_queue *queue, uint64_t lost)
{
	if (lost > queue->losses_told)
		log_warning("audit", "%" PRIu64 " records were lost, but mail is not held up: %s",
			    lost - queue->losses_told,
			    queue->cause.text[0] ? queue->cause.text : "verdicts came faster than the disk took them");
	queue->losses_told = lost;
	queue->cause.text[0] = '\0';
}

static void consume(void *context, struct decoder *items, size_t count)
{
	struct audit_queue *queue = context;
	struct audit_counters counters;
	uint64_t written = 0;

	for (size_t left = count, step; left; left -= step) {
		step = left < BATCH_RECORDS ? left : BATCH_RECORDS;
		if (write_batch(queue, items, step, &queue->cause) == 0)
			written += step;
	}
	if (written && store_sync(queue->store, &queue->cause) < 0)
		written = 0;
	counter_add(&queue->written, written);
	counter_add(&queue->failed, count - written);

	audit_queue_get_counters(queue, &counters);
	if (counters.dropped > queue->losses_told && env_monotonic(queue->env) >= queue->next_warning) {
		tell_losses(queue, counters.dropped);
		queue->next_warning = env_monotonic(queue->env) + WARNING_INTERVAL;
	}
}

static int note_newest(void *context, const struct audit_record *record, struct error *err)
{
	*(struct audit_id *)context = record->id;
	return 0;
}

/* A damaged trail must not keep the daemon down. The clock alone then orders the ids. */
static void resume_ids(struct audit_queue *queue)
{
	struct error err;

	if (audit_each(queue->store, &(struct audit_query){ .limit = 1 }, note_newest, &queue->last_id, &err) < 0)
		log_warning("audit", "cannot read the newest record: %s", err.text);
	queue->last_id.host = audit_host(queue->store);
}

int audit_queue_start(struct gate *gate, struct audit_queue **queue_r, struct error *err)
{
	struct audit_queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return error_no_memory(err);
	queue->env = gate_env(gate);
	queue->store = gate_store(gate);
	pthread_mutex_init(&queue->mutex, NULL);
	if (audit_keys_init(&queue->keys, err) < 0 ||
	    conveyor_start(&(struct conveyor_options){ "audit", CAPACITY, GATHER, consume, queue }, &queue->conveyor,
			   err) < 0 ||
	    audit_upkeep_start(gate, &queue->upkeep, err) < 0) {
		audit_queue_stop(&queue);
		return -1;
	}
	resume_ids(queue);
	*queue_r = queue;
	return 0;
}

void audit_queue_stop(struct audit_queue **queue)
{
	struct audit_queue *stopping = *queue;
	struct audit_counters counters = { 0 };

	if (!stopping)
		return;
	audit_upkeep_stop(&stopping->upkeep);
	if (stopping->conveyor) {
		conveyor_drain(stopping->conveyor);
		audit_queue_get_counters(stopping, &counters);
		conveyor_stop(&stopping->conveyor);
		tell_losses(stopping, counters.dropped);
	}
	audit_keys_free(&stopping->keys);
	batch_free(&stopping->batch);
	buf_free(&stopping->encoded);
	pthread_mutex_destroy(&stopping->mutex);
	free(stopping);
	*queue = NULL;
}

/* Ids only grow: while the clock is behind the last one, the sequence counts on from it. */
static struct audit_id next_id(struct audit_id last, uint64_t now)
{
	if (now > last.time)
		return (struct audit_id){ now, 0, last.host };
	if (last.sequence == UINT32_MAX)
		return (struct audit_id){ last.time + 1, 0, last.host };
	return (struct audit_id){ last.time, last.sequence + 1, last.host };
}

struct audit_id audit_queue_push(struct audit_queue *queue, const struct audit_record *record)
{
	struct audit_record stamped = *record;

	pthread_mutex_lock(&queue->mutex);
	stamped.time = env_now(queue->env);
	stamped.id = queue->last_id = next_id(queue->last_id, stamped.time);
	buf_clear(&queue->encoded);
	audit_record_encode(&queue->encoded, &stamped);
	if (queue->encoded.failed)
		counter_add(&queue->failed, 1);
	else
		conveyor_push(queue->conveyor, buf_slice(&queue->encoded));
	pthread_mutex_unlock(&queue->mutex);
	audit_log_verdict(&stamped);
	return stamped.id;
}

void audit_queue_drain(struct audit_queue *queue)
{
	conveyor_drain(queue->conveyor);
}

void audit_queue_get_counters(struct audit_queue *queue, struct audit_counters *counters_r)
{
	struct conveyor_counters conveyor = conveyor_get_counters(queue->conveyor);

	*counters_r = (struct audit_counters){ .written = atomic_load(&queue->written),
					       .dropped = atomic_load(&queue->failed) + conveyor.refused,
					       .waiting = conveyor.waiting };
}
