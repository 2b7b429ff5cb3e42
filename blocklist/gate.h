/* An open state directory under a configuration: what the daemon and the commands work on. Safe from many threads. */
#pragma once

#include "blocklist/lists/view.h"

enum gate_mode {
	GATE_READ, /* a snapshot, with no lock and no write */
	GATE_WRITE, /* the store's writer, briefly; EWOULDBLOCK if there is another */
	GATE_SERVE, /* the same for the daemon: it flushes, compacts and warms in the background */
};

struct gate;

/* Holds the configuration. Fails if that would turn a filled list round. */
int gate_open(struct env *env, const char *dir, struct config *config, enum gate_mode mode, struct gate **gate_r,
	      struct error *err);
/* Prompt. Every view must have been released. */
void gate_close(struct gate **gate);

struct env *gate_env(const struct gate *gate);
struct store *gate_store(const struct gate *gate);

/* The current view, held. It never waits for I/O. */
struct view *gate_view(struct gate *gate);
/* Whether every filter and set of the current view has been read, or found damaged. */
bool gate_is_warm(struct gate *gate);

/* Swaps the configuration in, or fails and keeps the old one. */
int gate_reconfigure(struct gate *gate, struct config *config, struct error *err);

/*
 * Changes to lists take turns. Begin gives the view that the change starts from. End releases it, and puts what the
 * store now holds in force; it returns `result`, or -1 if that fails.
 */
struct view *gate_begin_change(struct gate *gate);
int gate_end_change(struct gate *gate, struct view **view, int result, struct error *err);
/* Puts what the store now holds in force in the middle of a change. */
int gate_refresh(struct gate *gate, struct error *err);

/* With GATE_SERVE, an eventfd that becomes readable after each change or new configuration. For one reader. */
int gate_change_fd(const struct gate *gate);
