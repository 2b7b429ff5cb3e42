#include "blocklist/audit/logger.h"

#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "blocklist/audit/conveyor.h"
#include "blocklist/audit/record.h"

#define CAPACITY (4 * MIB)
/* Any proper address fits, and a line still goes into a pipe in one piece. */
#define FIELD_MAX 320
#define PATIENCE_MS 200

/* A warning starts with a NUL, which no record does. */
struct audit_logger {
	struct conveyor *conveyor;
	atomic_bool stopping;
	uint64_t losses_told;
	struct buf fields;
};

/* Waits outside stdio, whose lock other threads need, and where a stop can be noticed. */
static bool wait_for_log(struct audit_logger *logger)
{
	struct pollfd log = { .fd = STDERR_FILENO, .events = POLLOUT };

	while (poll(&log, 1, PATIENCE_MS) == 0)
		if (atomic_load(&logger->stopping))
			return false;
	return true;
}

static void add_field(struct buf *out, const char *key, struct slice value)
{
	text_field(out, key, slice_make(value.data, value.len < FIELD_MAX ? value.len : FIELD_MAX));
}

static void log_verdict(struct buf *out, const struct audit_record *record)
{
	buf_clear(out);
	add_field(out, "ref", slice_of(reference_format(record->id).text));
	add_field(out, "action", slice_of(action_name(record->action)));
	add_field(out, "list", record->list);
	add_field(out, "entry", record->entry);
	add_field(out, "matched", slice_of(role_name(record->role)));
	add_field(out, "client", record->client);
	add_field(out, "sender", record->sender);
	add_field(out, "recipient", record->recipient);
	if (record->header_address.len)
		add_field(out, "header_address", record->header_address);
	if (record->queue_id.len)
		add_field(out, "queue_id", record->queue_id);
	if (record->shadow)
		add_field(out, "shadow", slice_of("yes"));
	log_fields("info", "verdict", buf_slice(out));
}

static void consume(void *context, struct decoder *items, size_t count)
{
	struct audit_logger *logger = context;
	struct audit_record record;
	struct error err;

	for (; count && wait_for_log(logger); count--) {
		struct slice item = decode_slice(items);

		if (item.len && !item.data[0])
			log_warning("audit", "%.*s", SLICE_ARGS(slice_skip(item, 1)));
		else if (audit_record_decode(item, &record, &err) == 0)
			log_verdict(&logger->fields, &record);
	}

	uint64_t lost = conveyor_get_counters(logger->conveyor).refused;

	if (lost > logger->losses_told && wait_for_log(logger))
		log_warning("audit",
			    "%" PRIu64
			    " lines were left out because the log was too slow; bloomgate audit has the verdicts",
			    lost - logger->losses_told);
	logger->losses_told = lost;
}

int audit_logger_start(struct audit_logger **logger_r, struct error *err)
{
	struct audit_logger *logger = calloc(1, sizeof(*logger));

	if (!logger)
		return error_no_memory(err);
	if (conveyor_start(&(struct conveyor_options){ "audit-log", CAPACITY, 0, consume, logger }, &logger->conveyor,
			   err) < 0) {
		free(logger);
		return -1;
	}
	*logger_r = logger;
	return 0;
}

void audit_logger_stop(struct audit_logger **logger)
{
	if (!*logger)
		return;
	atomic_store(&(*logger)->stopping, true);
	conveyor_stop(&(*logger)->conveyor);
	buf_free(&(*logger)->fields);
	free(*logger);
	*logger = NULL;
}

void audit_logger_verdict(struct audit_logger *logger, struct slice record)
{
	conveyor_push(logger->conveyor, record);
}

void audit_logger_warn(struct audit_logger *logger, const char *format, ...)
{
	char item[1500] = "";
	va_list args;

	va_start(args, format);
	vsnprintf(item + 1, sizeof(item) - 1, format, args);
	va_end(args);
	conveyor_push(logger->conveyor, slice_make(item, 1 + strlen(item + 1)));
}
