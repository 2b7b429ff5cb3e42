/* An open state directory under a configuration: what the daemon and the commands work on. Safe from many threads. */
#pragma once

#include "base/group_commit.h"
#include "blocklist/state/lists/view.h"

enum db_mode {
	DB_READ, /* a snapshot, with no lock and no write */
	DB_WRITE, /* the store's writer, briefly; EWOULDBLOCK if there is another */
	DB_SERVE, /* the same for the daemon: it flushes, compacts and warms in the background */
	DB_SERVE_READ_ONLY, /* for a daemon that cannot write the directory: a snapshot that warms */
};

struct db;

/* Holds the configuration. Fails if that would turn a filled list round. */
int db_open(struct env *env, const char *dir, struct config *config, enum db_mode mode, struct db **db_r,
	    struct error *err);
/* Prompt. Every view must have been released. */
void db_close(struct db **db);

struct env *db_env(const struct db *db);
struct store *db_store(const struct db *db);
const char *db_dir(const struct db *db);
/* Whether no family holds a cell. */
bool db_is_blank(const struct db *db);
/* Fails with EROFS, saying why, under DB_SERVE_READ_ONLY. */
int db_check_writable(const struct db *db, struct error *err);

/* The current view, held. It never waits for I/O. */
struct view *db_view(struct db *db);
/* Whether every filter and set of the current view is in memory. */
bool db_is_warm(struct db *db);

/* Swaps the configuration in, or fails and keeps the old one. */
int db_reconfigure(struct db *db, struct config *config, struct error *err);

/* While it is set, no cell expires: reads show them all, and compactions keep them. */
void db_suspend_expiry(struct db *db, bool suspend);

/*
 * Changes to lists take turns. Begin gives the view that the change starts from. End releases it, and puts what the
 * store now holds in force; it returns `result`, or -1 if that fails.
 */
struct view *db_begin_change(struct db *db);
int db_end_change(struct db *db, struct view **view, int result, struct error *err);
/* Ends a change that succeeded and wrote neither a feed nor a record of a list, so that the view stands. */
void db_end_listings(struct db *db, struct view **view);
/* The same for one that gives the fleet's thread nothing to do. */
void db_end_quietly(struct db *db, struct view **view);
/* Puts what the store now holds in force in the middle of a change. */
int db_refresh(struct db *db, struct error *err);

/* Where changes by hand wait to share a turn and a sync. */
struct group_commit *db_change_group(struct db *db);
/* Held for a whole change by a token of that domain or of its mailboxes, before the turn to change. */
pthread_mutex_t *db_scope_turn(struct db *db, struct slice domain);

/* In the daemon, an eventfd that becomes readable after each change or new configuration. For one reader. */
int db_change_fd(const struct db *db);
