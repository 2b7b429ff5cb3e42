#include "tools/filter/dedup.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/env.h"
#include "base/io.h"
#include "base/units.h"
#include "tools/filter/seen.h"
#include "tools/input/pipeline.h"

/* How often a reader that is waiting looks at the clock. */
#define TICK_MILLISECONDS 200

struct dedup {
	const struct dedup_settings *settings;
	uint64_t next_look; /* the reader's own */
	atomic_size_t full_stages;

	pthread_mutex_t mutex; /* held from adding lines until they are written */
	struct filter filter;
	bool unsaved;
	uint64_t unsaved_since;
	bool spoilt; /* the filter holds lines that were never written */
};

struct worker {
	struct slice chunk;
	size_t count, probed;
	struct buf keys, ends, seen, fresh; /* the first three are arrays with an item for each line */
};

static int probe_lines(const void *context, void *own, struct slice chunk, struct error *err)
{
	const struct dedup *dedup = context;
	struct worker *worker = own;
	uint64_t lines = 0;

	worker->chunk = chunk;
	buf_clear(&worker->keys);
	buf_clear(&worker->ends);
	while (chunk.len) {
		struct key128 key = bloom_hash(without_newline(take_record(&chunk, '\0', &lines)));

		buf_append(&worker->keys, &key, sizeof(key));
		buf_append(&worker->ends, &chunk.data, sizeof(chunk.data));
	}
	worker->count = lines;
	if (worker->keys.failed || worker->ends.failed || !buf_reserve(&worker->seen, lines))
		return error_no_memory(err);
	worker->probed = dedup->full_stages;
	filter_probe(&dedup->filter, 0, worker->probed, (const void *)worker->keys.data, lines,
		     memset(worker->seen.data, false, lines));
	return 0;
}

/* Copies whole runs of new lines at a time. */
static void gather_fresh(struct worker *worker)
{
	const char *const *ends = (const void *)worker->ends.data;
	const char *start = worker->chunk.data;

	buf_clear(&worker->fresh);
	for (size_t i = 0; i < worker->count; i++) {
		if (!worker->seen.data[i])
			continue;
		if (i)
			buf_append(&worker->fresh, start, (size_t)(ends[i - 1] - start));
		start = ends[i];
	}
	buf_append(&worker->fresh, start, (size_t)(worker->chunk.data + worker->chunk.len - start));
	if (worker->fresh.len && worker->fresh.data[worker->fresh.len - 1] != '\n')
		buf_append_char(&worker->fresh, '\n');
}

static int write_fresh(struct dedup *dedup, struct worker *worker, struct error *err)
{
	if (seen_add(&dedup->filter, worker->probed, (const void *)worker->keys.data, worker->count,
		     (bool *)worker->seen.data, err) < 0)
		return -1;
	dedup->full_stages = dedup->filter.stage_count - 1;
	gather_fresh(worker);
	if (worker->fresh.len && !dedup->unsaved) {
		dedup->unsaved = true;
		dedup->unsaved_since = env_monotonic(env_system());
	}
	if (buf_check(&worker->fresh, err) < 0)
		return -1;
	return io_write(dedup->settings->output, buf_slice(&worker->fresh), err);
}

static int commit_lines(void *context, void *worker, struct error *err)
{
	struct dedup *dedup = context;

	pthread_mutex_lock(&dedup->mutex);

	int result = write_fresh(dedup, worker, err);

	dedup->spoilt = result < 0;
	pthread_mutex_unlock(&dedup->mutex);
	return result;
}

static void release_worker(void *own)
{
	struct worker *worker = own;

	buf_free(&worker->keys);
	buf_free(&worker->ends);
	buf_free(&worker->seen);
	buf_free(&worker->fresh);
}

/* Saves if a line has gone unsaved for that long. */
static int save_after(struct dedup *dedup, uint64_t patience, struct error *err)
{
	const char *path = dedup->settings->state_path;
	int result = 0;

	pthread_mutex_lock(&dedup->mutex);
	if (dedup->spoilt) {
		result = error_set(err, "the output has failed");
	} else if (path && dedup->unsaved && env_monotonic(env_system()) - dedup->unsaved_since >= patience) {
		result = filter_save(&dedup->filter, path, err);
		dedup->unsaved = result < 0;
	}
	pthread_mutex_unlock(&dedup->mutex);
	return result;
}

static int save_if_due(struct dedup *dedup, struct error *err)
{
	uint64_t now = env_monotonic(env_system()), tick = TICK_MILLISECONDS * MILLISECOND;
	uint64_t limit = dedup->settings->save_every;

	if (now < dedup->next_look)
		return 0;
	dedup->next_look = now + tick / 2;
	return save_after(dedup, limit > tick ? limit - tick : 0, err);
}

/* A stop is the error ECANCELED, not the end of the input, so that half a line is not taken for a whole one. */
static ssize_t read_lines(void *context, void *data, size_t len, struct error *err)
{
	struct dedup *dedup = context;

	for (;;) {
		struct pollfd waits[] = { { dedup->settings->input, POLLIN }, { dedup->settings->stop, POLLIN } };

		if (save_if_due(dedup, err) < 0)
			return -1;
		if (poll(waits, COUNT_OF(waits), TICK_MILLISECONDS) < 0 && errno != EINTR)
			return error_sys(err, errno, "cannot wait for standard input");
		if (waits[1].revents)
			return error_code(err, ECANCELED, "stopped");
		if (!waits[0].revents)
			continue;

		ssize_t got = read(waits[0].fd, data, len);

		if (got >= 0)
			return got;
		if (errno != EINTR && errno != EAGAIN)
			return error_sys(err, errno, "cannot read standard input");
	}
}

/* The lock has a file of its own, since every save replaces the state's. */
static int lock_state(const char *path, struct file **lock_r, struct error *err)
{
	char lock_path[PATH_MAX];

	if (strcmp(path, "-") == 0)
		return error_set(err, "--state: the state cannot be kept on a pipe; name a file");
	if (io_check_output(path, err) < 0 || path_format(lock_path, err, "%s.lock", path) < 0 ||
	    file_open(env_system(), lock_path, OPEN_LOCK, lock_r, err) < 0)
		return -1;
	if (file_lock(*lock_r, err) == 0)
		return 0;
	if (err->code != EWOULDBLOCK)
		return -1;
	return error_code(err, EWOULDBLOCK,
			  "%s is in use by another `filter dedup`; stop that, or give another --state", path);
}

static int open_state(const struct dedup_settings *settings, struct filter *filter, struct error *err)
{
	const char *path = settings->state_path;

	if (!path || (access(path, F_OK) < 0 && errno == ENOENT)) {
		filter->rate = settings->rate > 0 ? settings->rate : FILTER_DEFAULT_RATE;
		if (seen_start(filter, err) < 0)
			return -1;
		return path ? filter_save(filter, path, err) : 0;
	}
	if (filter_load(path, filter, err) < 0)
		return -1;
	if (filter->tokens != TOKENS_SEEN)
		return error_set(err, "%s is a filter from `filter train`; give --state a file of its own", path);
	if (settings->rate > 0 && settings->rate < filter->rate)
		return error_set(
			err,
			"%s was begun at a rate of %g, and cannot keep to %g; leave out --fpr, or start a new state",
			path, filter->rate, settings->rate);
	return 0;
}

static int copy_lines(struct dedup *dedup, struct error *err)
{
	struct records records = { "standard input", read_lines, dedup };
	struct pipeline_job job = { dedup, sizeof(struct worker), probe_lines, commit_lines, release_worker };
	int result = pipeline_run(&records, &job, err);
	struct error later;

	records_free(&records);
	if (result == 0 || err->code == ECANCELED)
		return save_after(dedup, 0, err);
	/* What was written before a failure to read is worth keeping, but the first error is the one to tell. */
	save_after(dedup, 0, &later);
	return -1;
}

int dedup_run(const struct dedup_settings *settings, struct error *err)
{
	struct dedup dedup = { .settings = settings, .mutex = PTHREAD_MUTEX_INITIALIZER };
	AUTO(file_close) struct file *lock = NULL;
	int result = settings->state_path ? lock_state(settings->state_path, &lock, err) : 0;

	if (result == 0)
		result = open_state(settings, &dedup.filter, err);
	if (result == 0)
		result = copy_lines(&dedup, err);
	filter_free(&dedup.filter);
	return result;
}
