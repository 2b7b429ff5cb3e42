#include "milter/outlet.h"

#include "blocklist/lists/hits.h"

static struct audit_id push_record(void *queue, const struct audit_record *record)
{
	return audit_writer_push(queue, record);
}

static void count_hit(void *hits, const char *list, struct slice scope, struct slice entry)
{
	hits_count(hits, list, scope, entry);
}

struct message_outlet daemon_outlet(const struct daemon *daemon)
{
	return (struct message_outlet){ daemon->counters, push_record, daemon->audit, count_hit, daemon->hits };
}
