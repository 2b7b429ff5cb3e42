#include "tools/load/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/env.h"
#include "base/thread.h"
#include "base/units.h"
#include "tools/cli/cli.h"

#define BAR_WIDTH 16
#define REDRAW_EVERY (200 * MILLISECOND)
#define WIPE_REST "\033[K"

struct progress {
	const _Atomic uint64_t *counter;
	uint64_t total, began;
	pthread_t thread;
	pthread_mutex_t mutex;
	pthread_cond_t ended;
	bool ending;
	const char *phase;
	_Atomic uint64_t entries; /* these two are set without the mutex, so that no load waits for a slow terminal */
	_Atomic double share;
};

static void append_rate(struct buf *out, double rate)
{
	if (rate >= 1e6)
		buf_printf(out, ", %.1fM/s", rate / 1e6);
	else if (rate >= 1e3)
		buf_printf(out, ", %.0fk/s", rate / 1e3);
	else
		buf_printf(out, ", %.0f/s", rate);
}

void progress_format(struct buf *out, const struct progress_state *state, unsigned columns)
{
	double share = state->share < 1 ? state->share : 1, elapsed = (double)state->elapsed;
	size_t start = out->len;

	buf_printf(out, "%s ", state->phase);
	if (share >= 0) {
		buf_append_char(out, '[');
		for (int i = 0; i < BAR_WIDTH; i++)
			buf_append_char(out, i < (int)(share * BAR_WIDTH) ? '#' : '.');
		buf_printf(out, "] %d%% ", (int)(share * 100));
	}
	buf_printf(out, "%s entries", format_count(state->entries).text);
	if (state->elapsed)
		append_rate(out, (double)state->entries * SECOND / elapsed);
	if (state->elapsed && share > 1e-6 && share < 1) {
		uint64_t seconds = (uint64_t)(elapsed * (1 - share) / share / SECOND) + 1;

		buf_printf(out, ", %s left", format_duration(seconds * SECOND).text);
	}
	if (out->len - start > columns)
		out->len = start + columns;
}

static void draw(struct progress *progress)
{
	struct progress_state state = { progress->phase, progress->entries, progress->share,
					env_monotonic(env_system()) - progress->began };
	struct buf line = { 0 };
	struct winsize window;
	bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col;

	if (progress->counter && progress->total) {
		state.entries = *progress->counter;
		state.share = (double)state.entries / (double)progress->total;
	}
	/* A line that reached the last column would wrap, and the carriage return would then not go back. */
	progress_format(&line, &state, (sized ? window.ws_col : 80) - 1);
	fprintf(stderr, "\r%s" WIPE_REST, buf_string(&line));
	buf_free(&line);
}

static void *keep_drawing(void *argument)
{
	struct progress *progress = argument;

	pthread_mutex_lock(&progress->mutex);
	while (!progress->ending) {
		condition_wait(&progress->ended, &progress->mutex, REDRAW_EVERY);
		if (!progress->ending)
			draw(progress);
	}
	pthread_mutex_unlock(&progress->mutex);
	return NULL;
}

static void destroy(struct progress **progress)
{
	pthread_cond_destroy(&(*progress)->ended);
	pthread_mutex_destroy(&(*progress)->mutex);
	free(*progress);
	*progress = NULL;
}

/* A bar is not worth failing a load for, so any failure gives none. */
struct progress *progress_begin(const char *phase, const _Atomic uint64_t *counter, uint64_t total)
{
	struct progress *progress = isatty(STDERR_FILENO) ? calloc(1, sizeof(*progress)) : NULL;
	struct error ignored;

	if (!progress)
		return NULL;
	progress->counter = counter;
	progress->total = total;
	progress->began = env_monotonic(env_system());
	progress->phase = phase;
	progress->share = -1;
	pthread_mutex_init(&progress->mutex, NULL);
	condition_init(&progress->ended);
	draw(progress);
	if (thread_start(&progress->thread, "progress", keep_drawing, progress, &ignored) < 0)
		destroy(&progress);
	return progress;
}

void progress_set(struct progress *progress, uint64_t entries, double share)
{
	if (!progress)
		return;
	progress->entries = entries;
	progress->share = share;
}

void progress_say(struct progress *progress, const char *message)
{
	if (progress) {
		pthread_mutex_lock(&progress->mutex);
		fputs("\r" WIPE_REST, stderr);
	}
	cli_say("%s", message);
	if (progress)
		pthread_mutex_unlock(&progress->mutex);
}

void progress_end(struct progress **progress)
{
	struct progress *ending = *progress;

	if (!ending)
		return;
	pthread_mutex_lock(&ending->mutex);
	ending->ending = true;
	pthread_cond_signal(&ending->ended);
	pthread_mutex_unlock(&ending->mutex);
	pthread_join(ending->thread, NULL);
	/* A short phase can end before the thread has drawn at all. */
	draw(ending);
	fputs("\r" WIPE_REST, stderr);
	destroy(progress);
}
