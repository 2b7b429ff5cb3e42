/* Runs SPF checks against real resolvers, on a thread of its own, and caches their answers. Safe from many threads. */
#pragma once

#include "base/units.h"
#include "blocklist/mail/envelope.h"

/* How long a mail waits, and how many may. Each holds one of the MTA's processes, of which Postfix has 100. */
#define PROVER_PATIENCE (2 * SECOND)
#define PROVER_WAITERS_MAX 32

struct prover;

struct prover_counters {
	uint64_t results[SPF_RESULTS];
	uint64_t waits, wait_time; /* of the checks that the cache could not answer; in microseconds */
	uint64_t overdue, turned_away; /* those of the temperrors that waited in vain, and that found no room */
};

int prover_start(struct prover **prover_r, struct error *err);
/* Ends every wait, now and from now on. Harmless on NULL. */
void prover_interrupt(struct prover *prover);
void prover_stop(struct prover **prover);

/*
 * The result for the mail's sender, client and HELO name, and SPF_TEMPERROR if it takes longer than `patience`. The
 * check then goes on. Who can wait longer than PROVER_PATIENCE is no mail, and takes no room that mail needs.
 * `resolvers` is the configuration's.
 */
enum spf_result prover_ask(struct prover *prover, struct slice resolvers, const struct envelope *mail,
			   uint64_t patience);
struct prover_counters prover_get_counters(struct prover *prover);
