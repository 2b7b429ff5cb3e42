/*
 * Takes verdicts off the mail path. Its threads make each durable within a second, and keep the trail within
 * `max-size`. Safe from many threads.
 */
#pragma once

#include "blocklist/state/audit/record.h"
#include "blocklist/state/db.h"

struct audit_writer;

struct audit_counters {
	uint64_t written, dropped, waiting;
	bool losing; /* no record has been written since the last was lost */
};

int audit_writer_start(struct db *db, struct audit_writer **writer_r, struct error *err);
/* Writes what is waiting first. */
void audit_writer_stop(struct audit_writer **writer);

/*
 * Logs the record and copies it under a new id, which it returns. It never waits for the disk: if the writer is full,
 * the loss is counted.
 */
struct audit_id audit_writer_push(struct audit_writer *writer, const struct audit_record *record);
/* Returns once all that was pushed before has been written or counted as lost. */
void audit_writer_drain(struct audit_writer *writer);
void audit_writer_get_counters(struct audit_writer *writer, struct audit_counters *counters_r);
