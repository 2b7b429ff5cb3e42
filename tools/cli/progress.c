#include "tools/cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/env.h"
#include "base/units.h"
#include "tools/cli/cli.h"

#define BAR_WIDTH 16
#define REDRAW_EVERY (200 * MILLISECOND)
#define WIPE_REST "\033[K"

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

static uint64_t draw(void *context)
{
	struct progress *progress = context;
	const struct observer *figures = &progress->observer;
	uint64_t done = figures->done ? figures->done : figures->entries, total = figures->total;
	struct progress_state state = { progress->phase, figures->entries, total ? (double)done / (double)total : -1,
					env_monotonic(env_system()) - progress->began };
	AUTO(buf_free) struct buf line = { 0 };
	struct winsize window;
	bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col;

	/* A line that reached the last column would wrap, and the carriage return would then not go back. */
	progress_format(&line, &state, (sized ? window.ws_col : 80) - 1);
	pthread_mutex_lock(&progress->mutex);
	fprintf(stderr, "\r%s" WIPE_REST, buf_string(&line));
	pthread_mutex_unlock(&progress->mutex);
	return REDRAW_EVERY;
}

/* A bar is not worth failing a load for, so a thread that cannot be had is no error. */
static void begin(struct observer *observer, const char *phase)
{
	struct progress *progress = (struct progress *)observer;
	struct error ignored;

	periodic_stop(&progress->drawing);
	/* A short phase can end before the thread has drawn at all. */
	if (progress->phase) {
		draw(progress);
		fputs("\r" WIPE_REST, stderr);
	}
	observer->entries = observer->done = observer->total = 0;
	progress->phase = isatty(STDERR_FILENO) ? phase : NULL;
	progress->began = env_monotonic(env_system());
	if (progress->phase)
		periodic_start("progress", draw, progress, &progress->drawing, &ignored);
}

static void PRINTF_LIKE(2, 3) say(struct observer *observer, const char *format, ...)
{
	struct progress *progress = (struct progress *)observer;
	va_list args;

	pthread_mutex_lock(&progress->mutex);
	va_start(args, format);
	cli_print_line(stderr, progress->phase ? "\r" WIPE_REST "bloomgate: " : "bloomgate: ", format, args);
	va_end(args);
	pthread_mutex_unlock(&progress->mutex);
}

static void show_skips(struct observer *observer, const struct skips *skips)
{
	AUTO(buf_free) struct buf lines = { 0 };

	skips_describe(skips, &lines);
	fputs(buf_string(&lines), stderr);
}

struct progress progress_make(void)
{
	return (struct progress){ { begin, say, show_skips }, PTHREAD_MUTEX_INITIALIZER };
}
