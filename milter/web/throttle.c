#include "milter/web/throttle.h"

#include <inttypes.h>

#include "base/env.h"
#include "base/log.h"
#include "base/units.h"

#define FREE_TRIES 5
#define DELAY (250 * MILLISECOND)
#define FORGOTTEN_AFTER MINUTE

uint64_t throttle_failure(struct throttle *throttle, const char *client)
{
	pthread_mutex_lock(&throttle->lock);
	uint64_t now = env_monotonic(env_system());

	if (now - throttle->last_failure > FORGOTTEN_AFTER)
		throttle->failures = 0;
	throttle->last_failure = now;

	uint64_t failures = ++throttle->failures;
	bool logs = now >= throttle->next_line;

	if (logs)
		throttle->next_line = now + SECOND;
	pthread_mutex_unlock(&throttle->lock);
	if (logs)
		log_warning("wrong-token", "a wrong, expired or revoked token came from %s; %" PRIu64 " so far", client,
			    failures);
	return failures > FREE_TRIES ? DELAY : 0;
}
