/* The audit records that a reference or a queue ID stands for, as far as the caller may see them. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/service/why/explanation.h"
#include "blocklist/state/audit/query.h"

#define LATEST_RECORDS 10

/*
 * Appends the reference's record, and then those of the other recipients who shared its verdict, since a whole message
 * is refused with only one reference. It may wait, so it must not be called in a transaction.
 */
int records_of_reference(const struct request *request, struct audit_id id, struct arena *arena,
			 struct past_verdict **records, struct error *err);
/* Likewise those of the newest message that had that queue ID. */
int records_of_queue_id(const struct request *request, struct slice queue_id, struct arena *arena,
			struct past_verdict **records, struct error *err);
/* The same without asking the fleet's other hosts. */
int own_records_of_reference(const struct request *request, struct audit_id id, struct arena *arena,
			     struct past_verdict **records, struct error *err);
int own_records_of_queue_id(const struct request *request, struct slice queue_id, struct arena *arena,
			    struct past_verdict **records, struct error *err);
/* This host's newest records of the query's sender or recipient. */
int own_latest_records(const struct view *view, const struct caller *caller, struct audit_query query,
		       struct arena *arena, struct past_verdict **records, struct error *err);
/* Fails, saying that a query of either kind has no record. */
int records_missing(const struct request *request, const struct query *query, struct error *err);

/* A copy whose texts are in the arena. */
struct audit_record record_keep(struct arena *arena, struct audit_record record);
