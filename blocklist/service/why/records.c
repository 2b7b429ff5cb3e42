#include "blocklist/service/why/records.h"

#include "base/words.h"
#include "blocklist/service/why/other_hosts.h"
#include "blocklist/state/audit/writer.h"

#define RECORDS_MAX 100
/* A domain has no index, and the answer must stay prompt. */
#define LATEST_EFFORT 50000
/* A customer's own may lie far back, but the others are quickly passed over. */
#define SCOPE_LATEST_EFFORT 1000000
/* The records of one verdict are made together, and those of one message within an SMTP session. */
#define VERDICT_SPAN SECOND
#define SESSION_SPAN HOUR

struct gathering {
	const struct caller *caller;
	struct arena *arena;
	struct past_verdict **records;
	struct audit_record first;
	bool has_first;
};

struct audit_record record_keep(struct arena *arena, struct audit_record record)
{
	struct slice *texts[] = { AUDIT_RECORD_TEXTS(&record) };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		*texts[i] = arena_text(arena, *texts[i]);
	return record;
}

static int gather(void *context, const struct audit_record *record, struct error *err)
{
	struct gathering *gathering = context;
	const struct audit_record *first = &gathering->first;

	/* A queue ID is soon used again. */
	if (gathering->has_first &&
	    (audit_id_equal(record->id, first->id) || !slice_equal(record->mail.sender, first->mail.sender) ||
	     !slice_equal(record->mail.client, first->mail.client)))
		return 0;

	struct past_verdict past = { record_keep(gathering->arena, *record) };

	if (!gathering->has_first)
		gathering->first = past.record;
	gathering->has_first = true;
	if (audit_record_is_for(record, gathering->caller->scope))
		ARENA_APPEND(gathering->arena, *gathering->records, past);
	return arena_check(gathering->arena, err);
}

static int gather_others(struct store *store, struct gathering *gathering, uint64_t span, unsigned actions,
			 struct error *err)
{
	const struct audit_record *first = &gathering->first;
	const struct audit_query query = { .queue_id = first->mail.queue_id.data,
					   .scope = gathering->caller->scope,
					   .actions = actions,
					   .since = less_or_zero(first->time, span),
					   .until = first->id.time + span,
					   .limit = RECORDS_MAX };

	return first->mail.queue_id.len ? audit_each(store, &query, gather, gathering, err) : 0;
}

int own_records_of_reference(const struct request *request, struct audit_id id, struct arena *arena,
			     struct past_verdict **records, struct error *err)
{
	const struct service *service = request->service;
	struct gathering gathering = { &request->caller, arena, records };
	AUTO(buf_free) struct buf bytes = { 0 };
	struct audit_record record;

	if (service->audit && distance(id.time, env_now(db_env(service->db))) < MINUTE)
		audit_writer_drain(service->audit);

	int found = audit_find(db_store(service->db), id, &bytes, &record, err);

	if (found <= 0 || gather(&gathering, &record, err) < 0)
		return found ? -1 : 0;
	return gather_others(db_store(service->db), &gathering, VERDICT_SPAN, 1U << record.action, err);
}

int records_missing(const struct request *request, const struct query *query, struct error *err)
{
	const char *missing = json_string_value(json_array_get(json_object_get(request->reply, "missing_hosts"), 0));

	if (missing)
		return error_code(err, ENOENT, "the host %s may have the record of that mail, but %s", missing,
				  json_get_string(request->reply, "fleet_error")
					  ? "the fleet's server cannot be reached"
					  : "it does not answer");
	/* One that is another's must look the same as one that never was. */
	if (query->kind == QUERY_REFERENCE && request->caller.scope.len)
		return error_code(err, ENOENT, "no mail to %.*s has that reference", SLICE_ARGS(request->caller.scope));
	if (query->kind == QUERY_REFERENCE)
		return error_code(
			err, ENOENT,
			"the reference %s has no record: it is mistyped, too old, or of a host that cannot be asked",
			reference_format(query->references.items[0]).text);
	/* Of the MTAs' own, only the hexadecimal ones are as short as the start of a reference. */
	return error_code(err, query->text.len > 11 || consists_of(query->text, "0123456789ABCDEF") ? ENOENT : EINVAL,
			  "'%.*s' is no address, domain or whole reference, and no stopped mail has it as its queue ID",
			  SLICE_ARGS(query->text));
}

int own_records_of_queue_id(const struct request *request, struct slice queue_id, struct arena *arena,
			    struct past_verdict **records, struct error *err)
{
	const struct audit_query newest = { .queue_id = arena_text(arena, queue_id).data, .limit = 1 };
	struct gathering gathering = { &request->caller, arena, records };
	struct store *store = db_store(request->service->db);

	if (request->service->audit)
		audit_writer_drain(request->service->audit);
	return audit_each(store, &newest, gather, &gathering, err) < 0
		       ? -1
		       : gather_others(store, &gathering, SESSION_SPAN, 0, err);
}

static int append_record(void *context, const struct audit_record *record, struct error *err)
{
	struct gathering *gathering = context;
	struct past_verdict past = { record_keep(gathering->arena, *record) };

	ARENA_APPEND(gathering->arena, *gathering->records, past);
	return arena_check(gathering->arena, err);
}

int own_latest_records(const struct view *view, const struct caller *caller, struct audit_query query,
		       struct arena *arena, struct past_verdict **records, struct error *err)
{
	query.limit = LATEST_RECORDS;
	query.scope = caller->scope;
	query.effort = query.scope.len ? SCOPE_LATEST_EFFORT : LATEST_EFFORT;
	return audit_each(view->store, &query, append_record, &(struct gathering){ caller, arena, records }, err);
}

int records_of_reference(const struct request *request, struct audit_id id, struct arena *arena,
			 struct past_verdict **records, struct error *err)
{
	while (*records)
		records = &(*records)->next;
	if (own_records_of_reference(request, id, arena, records, err) < 0)
		return -1;
	if (*records || id.host == audit_host(db_store(request->service->db)))
		return 0;
	return other_hosts_records(request, json_pack("{ss}", "reference", reference_format(id).text), id.host, arena,
				   records, err);
}

int records_of_queue_id(const struct request *request, struct slice queue_id, struct arena *arena,
			struct past_verdict **records, struct error *err)
{
	if (own_records_of_queue_id(request, queue_id, arena, records, err) < 0)
		return -1;
	return *records ? 0
			: other_hosts_records(request, json_pack("{so}", "queue_id", json_text(queue_id)), 0, arena,
					      records, err);
}
