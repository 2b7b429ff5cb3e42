#include "blocklist/state/db.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "blocklist/state/lists/catalog.h"
#include "blocklist/state/lists/list_patterns.h"
#include "blocklist/state/lists/warmer.h"

#define SCOPE_TURNS 64

struct db {
	struct env *env;
	struct store *store;
	struct warmer *warmer;
	int change_fd;
	pthread_mutex_t change_mutex; /* held for a whole change, across I/O; readers never take it */
	pthread_mutex_t view_mutex; /* held only to read or swap `view` */
	struct view *view;
	struct scope_patterns *scope_patterns;
	struct group_commit change_group;
	pthread_mutex_t scope_turns[SCOPE_TURNS];
	enum db_mode mode;
	bool expiry_suspended; /* under change_mutex */
	char dir[];
};

static struct store_options store_options_for(const struct config *config, enum db_mode mode)
{
	return (struct store_options){
		.mode = mode == DB_READ || mode == DB_SERVE_READ_ONLY ? STORE_READ : STORE_WRITE,
		.families = config->families,
		.family_count = FAMILIES,
		.bulk_cache_bytes = config->feed_cache_bytes,
		.background = mode == DB_SERVE,
		.keep_reserve = true,
		.watch_clock = true,
	};
}

static void reopen_feeds(void *db)
{
	struct view *view = db_begin_change(db);
	struct error ignored;

	db_end_change(db, &view, 0, &ignored);
}

static int open_parts(struct db *db, const char *dir, struct config *config, enum db_mode mode, struct error *err)
{
	struct store_options options = store_options_for(config, mode);

	if (store_open(db->env, dir, &options, &db->store, err) < 0)
		return -1;
	/* A full disk must not keep the daemon from serving. */
	if (options.mode == STORE_WRITE && catalog_finish_drops(db->store, err) < 0 && mode == DB_SERVE)
		log_warning("drop", "%s", err->text);
	if (scope_patterns_create(&db->scope_patterns, err) < 0 ||
	    view_build(db->env, db->store, config, NULL, &db->view, err) < 0 || view_check_types(db->view, err) < 0)
		return -1;
	db->view->scope_patterns = db->scope_patterns;
	if (options.mode == STORE_WRITE)
		view_remember(db->view);
	if (mode == DB_READ || mode == DB_WRITE)
		return 0;
	/* Commands go on, since one of them may make the list that is missing. */
	if (view_check_triggers(db->view, err) < 0)
		return -1;
	db->change_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (db->change_fd < 0)
		return error_sys(err, errno, "cannot create an eventfd");
	if (warmer_start(db->store, reopen_feeds, db, &db->warmer, err) < 0)
		return -1;
	warmer_give(db->warmer, db->view);
	return 0;
}

int db_open(struct env *env, const char *dir, struct config *config, enum db_mode mode, struct db **db_r,
	    struct error *err)
{
	size_t dir_size = strlen(dir) + 1;
	struct db *db = calloc(1, sizeof(*db) + dir_size);

	if (!db)
		return error_no_memory(err);
	db->env = env;
	db->mode = mode;
	memcpy(db->dir, dir, dir_size);
	db->change_fd = -1;
	group_commit_init(&db->change_group, 2 * MILLISECOND);
	pthread_mutex_init(&db->change_mutex, NULL);
	pthread_mutex_init(&db->view_mutex, NULL);
	for (size_t i = 0; i < SCOPE_TURNS; i++)
		pthread_mutex_init(&db->scope_turns[i], NULL);
	if (open_parts(db, dir, config, mode, err) < 0) {
		db_close(&db);
		return -1;
	}
	*db_r = db;
	return 0;
}

void db_close(struct db **db)
{
	if (!*db)
		return;
	warmer_stop(&(*db)->warmer);
	view_release(&(*db)->view);
	scope_patterns_destroy(&(*db)->scope_patterns);
	store_close(&(*db)->store);
	if ((*db)->change_fd >= 0)
		close((*db)->change_fd);
	free(*db);
	*db = NULL;
}

struct env *db_env(const struct db *db)
{
	return db->env;
}

struct store *db_store(const struct db *db)
{
	return db->store;
}

const char *db_dir(const struct db *db)
{
	return db->dir;
}

bool db_is_blank(const struct db *db)
{
	struct family_stats stats = { 0 };

	for (unsigned family = 0; family < FAMILIES && !stats.tables && !stats.memstore_bytes; family++)
		store_get_stats(db->store, family, &stats);
	return !stats.tables && !stats.memstore_bytes;
}

int db_check_writable(const struct db *db, struct error *err)
{
	if (db->mode != DB_SERVE_READ_ONLY)
		return 0;
	return error_code(err, EROFS,
			  "%s was read-only when the daemon started, so nothing can be changed or audited; make it "
			  "writable, and restart the daemon",
			  db->dir);
}

struct group_commit *db_change_group(struct db *db)
{
	return &db->change_group;
}

pthread_mutex_t *db_scope_turn(struct db *db, struct slice domain)
{
	return &db->scope_turns[checksum(domain.data, domain.len, 0) % SCOPE_TURNS];
}

int db_change_fd(const struct db *db)
{
	return db->change_fd;
}

struct view *db_view(struct db *db)
{
	pthread_mutex_lock(&db->view_mutex);

	struct view *view = view_hold(db->view);

	pthread_mutex_unlock(&db->view_mutex);
	return view;
}

bool db_is_warm(struct db *db)
{
	return db->warmer && warmer_succeeded(db->warmer);
}

static bool lacks_a_backend_of(const struct view *view, const struct view *other)
{
	for (size_t i = 0; i < other->list_count; i++) {
		const struct list *list = view_find(view, other->lists[i].settings.name);

		if (other->lists[i].backend && (!list || list->backend != other->lists[i].backend))
			return true;
	}
	return false;
}

/*
 * An old feed's filters may take gigabytes. Waiting for its readers means that this thread frees them, not one that
 * mail waits for, and that they are gone before the new ones are read.
 */
static void outwait_readers(const struct view *view)
{
	for (int turns = 0; turns < 1000 && atomic_load(&view->holders) > 1; turns++)
		thread_sleep(MILLISECOND);
}

/* The caller holds change_mutex. */
static void install(struct db *db, struct view *view)
{
	struct view *old = db->view;
	bool new_feeds = db->warmer && (lacks_a_backend_of(view, old) || lacks_a_backend_of(old, view));

	if (new_feeds)
		warmer_give(db->warmer, NULL);
	pthread_mutex_lock(&db->view_mutex);
	db->view = view;
	pthread_mutex_unlock(&db->view_mutex);
	if (new_feeds)
		outwait_readers(old);
	view_release(&old);
	if (new_feeds) {
		store_free_retired(db->store);
		warmer_give(db->warmer, view);
	}
	if (db->change_fd >= 0)
		eventfd_write(db->change_fd, 1);
}

/* The caller holds change_mutex. */
static void tune(struct db *db, const struct config *config)
{
	struct store_options options = store_options_for(config, db->mode);
	struct family_options families[FAMILIES];

	for (size_t i = 0; i < FAMILIES; i++) {
		families[i] = config->families[i];
		families[i].time_to_live = db->expiry_suspended ? 0 : families[i].time_to_live;
	}
	options.families = families;
	store_tune(db->store, &options);
}

void db_suspend_expiry(struct db *db, bool suspend)
{
	pthread_mutex_lock(&db->change_mutex);
	db->expiry_suspended = suspend;
	tune(db, db->view->config);
	pthread_mutex_unlock(&db->change_mutex);
}

int db_reconfigure(struct db *db, struct config *config, struct error *err)
{
	struct view *view = NULL;
	int result = -1;

	pthread_mutex_lock(&db->change_mutex);
	if (view_build(db->env, db->store, config, db->view, &view, err) == 0 && view_check_types(view, err) == 0 &&
	    view_check_triggers(view, err) == 0) {
		tune(db, config);
		if (db->mode == DB_WRITE || db->mode == DB_SERVE)
			view_remember(view);
		install(db, view_hold(view));
		result = 0;
	}
	view_release(&view);
	pthread_mutex_unlock(&db->change_mutex);
	return result;
}

int db_refresh(struct db *db, struct error *err)
{
	struct view *view;

	if (view_build(db->env, db->store, db->view->config, db->view, &view, err) < 0)
		return error_wrap(err, "the change is saved, but is not in force until the next change or restart");
	install(db, view);
	return 0;
}

struct view *db_begin_change(struct db *db)
{
	pthread_mutex_lock(&db->change_mutex);
	return db_view(db);
}

int db_end_change(struct db *db, struct view **view, int result, struct error *err)
{
	struct error later;

	view_release(view);
	if (result < 0 && err->code == EROFS)
		db_check_writable(db, err);
	/* A change that failed may have got part of the way, and its own error is the one to report. */
	if (db_refresh(db, result < 0 ? &later : err) < 0)
		result = -1;
	pthread_mutex_unlock(&db->change_mutex);
	return result;
}

void db_end_quietly(struct db *db, struct view **view)
{
	view_release(view);
	pthread_mutex_unlock(&db->change_mutex);
}

void db_end_listings(struct db *db, struct view **view)
{
	if (db->change_fd >= 0)
		eventfd_write(db->change_fd, 1);
	db_end_quietly(db, view);
}
