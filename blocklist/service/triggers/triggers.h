/* Counts what happens to mail, off the mail path, and lists what causes too much of it. Safe from many threads. */
#pragma once

#include "blocklist/service/core/service.h"
#include "blocklist/verdict/message.h"

/* Since the start. */
struct trigger_counts {
	uint64_t events, spared; /* the second are among the first */
	uint64_t listed, withheld; /* the second are the listings that its limit kept back */
	uint64_t stopped_for; /* how much longer its limit stops it */
};

/* On failure too, they must be stopped. */
int triggers_start(struct service *service, struct triggers **triggers_r, struct error *err);
/* Counts what is waiting first, but for what needs SPF. */
void triggers_stop(struct triggers **triggers);

/* Never waits: an event that finds no room is dropped. */
void triggers_push(struct triggers *triggers, const struct outcome *outcome);
/* Waits a moment for what was pushed before to be counted. */
void triggers_drain(struct triggers *triggers);

struct trigger_counts triggers_get_counts(struct triggers *triggers, const char *name);
/* The events that were dropped. */
uint64_t triggers_dropped(struct triggers *triggers);
