/* One load under way, and the steps that load_run() takes it through. Private to this folder. */
#pragma once

#include "store/staging.h"
#include "tools/loader/disk_space.h"
#include "tools/loader/gather.h"
#include "tools/loader/load.h"
#include "tools/loader/runs.h"

/* A feed of up to so many entries keeps their text, unless it is told otherwise. */
#define TEXT_ENTRIES_MAX 1000000

struct job {
	struct admin *admin;
	struct observer *observer;
	const struct load_options *options;
	const struct load_input *inputs;
	size_t input_count;
	struct load_result *result;

	/* The feed as job_look() last saw it; zeros if there was none. */
	struct feed_version base;
	bool base_damaged;
	enum action action; /* of the list, as the options make it */
	unsigned roles; /* likewise */
	bool by_name;
	bool changes_nature; /* the options give it another action or check */
	char rolled_back[33];
	struct disk_space space;

	struct feed_version version; /* the one being made */
	struct gather_options reading;
	struct builder_options building;
	struct gather_result gathered;

	struct staging *staging;
	char input_path[PATH_MAX]; /* of the run that holds the input's keys */
	struct pending_run run;
	struct pattern_pile patterns; /* of the input */
	struct phrases phrases;
	bool keeps_text; /* of the entries, as far as is known */
	bool text_is_optional; /* it is kept only if the feed turns out small, and there is room */
};

/* plan.c */

/* Notes what the feed is now. If `feed_r` is not NULL, the caller gets its runs, and drops the view after them. */
int job_look(struct job *job, struct bulk **feed_r, struct error *err);
/* Settles the version's settings, and shares out the memory. */
int job_plan(struct job *job, struct error *err);
/* Whether there is a feed, and the version being made is set up like it. */
bool job_has_same_settings(const struct job *job);

/* build.c */

/* Reads the inputs into a run at `input_path`, and reports what it skipped. */
int job_build(struct job *job, struct error *err);

/* guards.c */

int job_guard_input(const struct job *job, struct error *err);
int job_guard_size(const struct job *job, struct error *err);

/* change.c */

/* Lays the input on the feed, as an append or a delete, and publishes that unless it is a dry run. */
int job_change(struct job *job, struct error *err);

/* publish.c */

/* ESTALE means that the feed is no longer `base`. */
int job_publish(struct job *job, size_t keep_runs, struct error *err);
/* Makes sure of room for that many bytes in all, at the price of the previous version if need be. */
int job_require_space(struct job *job, uint64_t needed, uint64_t foreseen, struct error *err);
