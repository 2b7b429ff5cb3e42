/* The thread that reads filters and sets into memory while the tables answer. */
#pragma once

#include "blocklist/state/lists/view.h"

struct warmer;

/* While a feed cannot be opened, which may pass, the thread calls `reopen` every few seconds. */
int warmer_start(struct store *store, void (*reopen)(void *context), void *context, struct warmer **warmer_r,
		 struct error *err);
void warmer_stop(struct warmer **warmer);

/* Makes it give up what it is reading, and read this view's backends. Given NULL, it waits, and has not succeeded. */
void warmer_give(struct warmer *warmer, struct view *view);
/* Whether all of the last view that it was given is in memory. */
bool warmer_succeeded(struct warmer *warmer);
