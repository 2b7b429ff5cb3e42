/*
 * Takes verdicts off the mail path. Its threads make each durable within a second, and keep the trail within
 * `max-size`. Safe from many threads.
 */
#pragma once

#include "blocklist/audit/record.h"
#include "blocklist/gate.h"

struct audit_queue;

struct audit_counters {
	uint64_t written, dropped, waiting;
};

int audit_queue_start(struct gate *gate, struct audit_queue **queue_r, struct error *err);
/* Writes what is waiting first. */
void audit_queue_stop(struct audit_queue **queue);

/*
 * Logs the record and copies it under a new id, which it returns. It never waits for the disk: if the queue is full,
 * the loss is counted.
 */
struct audit_id audit_queue_push(struct audit_queue *queue, const struct audit_record *record);
/* Returns once all that was pushed before has been written or counted as lost. */
void audit_queue_drain(struct audit_queue *queue);
void audit_queue_get_counters(struct audit_queue *queue, struct audit_counters *counters_r);
