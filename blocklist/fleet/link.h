/* One connection to the fleet's server. A server that stays silent for five seconds counts as lost. */
#pragma once

#include <hiredis/hiredis.h>

#include "base/slice.h"
#include "base/units.h"
#include "blocklist/config/fleet_url.h"

#define LINK_PATIENCE (5 * SECOND)

struct link {
	redisContext *context;
	int cancel_fd; /* once it is readable, waits fail with ECANCELED; -1 for none */
	uint64_t patience; /* if not 0, it stands in for LINK_PATIENCE */
};

/* Connects, logs in and selects the database. On failure too, it must be closed. */
int link_open(struct link *link, const struct fleet_url *url, int cancel_fd, struct error *err);
void link_close(struct link *link);

/* After a failure of any of these, the link can only be closed. */
int link_send(struct link *link, const struct slice *words, size_t count, struct error *err);
/* The server's own errors are errors. The caller frees the reply with freeReplyObject(), unless `reply_r` is NULL. */
int link_receive(struct link *link, redisReply **reply_r, struct error *err);
int link_call(struct link *link, const struct slice *words, size_t count, redisReply **reply_r, struct error *err);
/* Any other reply gives 0. */
int link_call_for_number(struct link *link, const struct slice *words, size_t count, uint64_t *number_r,
			 struct error *err);

/* The `words` and `count` of a command whose words are C strings. */
#define WORDS(...) \
	link_words((const char *[]){ __VA_ARGS__, NULL }, (struct slice[12]){ 0 }), \
		COUNT_OF(((const char *[]){ __VA_ARGS__ }))
const struct slice *link_words(const char *const *strings, struct slice *words_r);

/* These take any reply or NULL, and give 0, NULL or nothing where it has not that shape. */
size_t reply_count(const redisReply *reply);
const redisReply *reply_at(const redisReply *reply, size_t index);
struct slice reply_text(const redisReply *reply);
