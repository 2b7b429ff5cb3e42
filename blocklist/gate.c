#include "blocklist/gate.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "blocklist/lists/catalog.h"
#include "blocklist/lists/warmer.h"

struct gate {
	struct env *env;
	struct store *store;
	struct warmer *warmer;
	int change_fd;
	pthread_mutex_t change_mutex; /* held for a whole change, across I/O; readers never take it */
	pthread_mutex_t view_mutex; /* held only to read or swap `view` */
	struct view *view;
};

static struct store_options store_options_for(const struct config *config, enum gate_mode mode)
{
	return (struct store_options){
		.mode = mode == GATE_READ ? STORE_READ : STORE_WRITE,
		.families = config->families,
		.family_count = FAMILIES,
		.bulk_cache_bytes = config->feed_cache_bytes,
		.background = mode == GATE_SERVE,
	};
}

static void reopen_feeds(void *gate)
{
	struct view *view = gate_begin_change(gate);
	struct error ignored;

	gate_end_change(gate, &view, 0, &ignored);
}

static int open_parts(struct gate *gate, const char *dir, struct config *config, enum gate_mode mode, struct error *err)
{
	struct store_options options = store_options_for(config, mode);

	if (store_open(gate->env, dir, &options, &gate->store, err) < 0)
		return -1;
	/* A full disk must not keep the daemon from serving. */
	if (mode != GATE_READ && catalog_finish_drops(gate->store, err) < 0 && mode == GATE_SERVE)
		log_warning("drop", "%s", err->text);
	if (view_build(gate->env, gate->store, config, NULL, &gate->view, err) < 0 ||
	    view_check_senses(gate->view, err) < 0)
		return -1;
	if (mode != GATE_SERVE)
		return 0;
	gate->change_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (gate->change_fd < 0)
		return error_sys(err, errno, "cannot create an eventfd");
	if (warmer_start(gate->store, reopen_feeds, gate, &gate->warmer, err) < 0)
		return -1;
	warmer_give(gate->warmer, gate->view);
	return 0;
}

int gate_open(struct env *env, const char *dir, struct config *config, enum gate_mode mode, struct gate **gate_r,
	      struct error *err)
{
	struct gate *gate = calloc(1, sizeof(*gate));

	if (!gate)
		return error_no_memory(err);
	gate->env = env;
	gate->change_fd = -1;
	pthread_mutex_init(&gate->change_mutex, NULL);
	pthread_mutex_init(&gate->view_mutex, NULL);
	if (open_parts(gate, dir, config, mode, err) < 0) {
		gate_close(&gate);
		return -1;
	}
	*gate_r = gate;
	return 0;
}

void gate_close(struct gate **gate)
{
	if (!*gate)
		return;
	warmer_stop(&(*gate)->warmer);
	view_release(&(*gate)->view);
	store_close(&(*gate)->store);
	if ((*gate)->change_fd >= 0)
		close((*gate)->change_fd);
	pthread_mutex_destroy(&(*gate)->change_mutex);
	pthread_mutex_destroy(&(*gate)->view_mutex);
	free(*gate);
	*gate = NULL;
}

struct env *gate_env(const struct gate *gate)
{
	return gate->env;
}

struct store *gate_store(const struct gate *gate)
{
	return gate->store;
}

int gate_change_fd(const struct gate *gate)
{
	return gate->change_fd;
}

struct view *gate_view(struct gate *gate)
{
	pthread_mutex_lock(&gate->view_mutex);

	struct view *view = view_hold(gate->view);

	pthread_mutex_unlock(&gate->view_mutex);
	return view;
}

bool gate_is_warm(struct gate *gate)
{
	return gate->warmer && warmer_is_done(gate->warmer);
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
static void install(struct gate *gate, struct view *view)
{
	struct view *old = gate->view;
	bool new_feeds = gate->warmer && (lacks_a_backend_of(view, old) || lacks_a_backend_of(old, view));

	if (new_feeds)
		warmer_pause(gate->warmer);
	pthread_mutex_lock(&gate->view_mutex);
	gate->view = view;
	pthread_mutex_unlock(&gate->view_mutex);
	if (new_feeds)
		outwait_readers(old);
	view_release(&old);
	if (new_feeds) {
		store_free_retired(gate->store);
		warmer_give(gate->warmer, view);
	}
	if (gate->change_fd >= 0)
		eventfd_write(gate->change_fd, 1);
}

int gate_reconfigure(struct gate *gate, struct config *config, struct error *err)
{
	struct store_options options = store_options_for(config, gate->warmer ? GATE_SERVE : GATE_WRITE);
	struct view *view = NULL;
	int result = -1;

	pthread_mutex_lock(&gate->change_mutex);
	if (view_build(gate->env, gate->store, config, gate->view, &view, err) == 0 &&
	    view_check_senses(view, err) == 0) {
		store_tune(gate->store, &options);
		install(gate, view_hold(view));
		result = 0;
	}
	view_release(&view);
	pthread_mutex_unlock(&gate->change_mutex);
	return result;
}

int gate_refresh(struct gate *gate, struct error *err)
{
	struct view *view;

	if (view_build(gate->env, gate->store, gate->view->config, gate->view, &view, err) < 0)
		return error_wrap(err, "the change is saved, but is not in force until the next change or restart");
	install(gate, view);
	return 0;
}

struct view *gate_begin_change(struct gate *gate)
{
	pthread_mutex_lock(&gate->change_mutex);
	return gate_view(gate);
}

int gate_end_change(struct gate *gate, struct view **view, int result, struct error *err)
{
	struct error later;

	view_release(view);
	/* A change that failed may have got part of the way, and its own error is the one to report. */
	if (gate_refresh(gate, result < 0 ? &later : err) < 0)
		result = -1;
	pthread_mutex_unlock(&gate->change_mutex);
	return result;
}
