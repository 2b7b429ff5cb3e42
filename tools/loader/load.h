/* Loads files into a list's feed, for `load` and `update`. */
#pragma once

#include "blocklist/mail/action.h"
#include "blocklist/state/lists/feed.h"
#include "tools/admin/admin.h"
#include "tools/loader/report/observer.h"
#include "tools/loader/source.h"

enum load_step { LOAD_REPLACE, LOAD_APPEND, LOAD_DELETE };

/* Only the first two are needed: zeros and NULLs give the defaults, or what the list remembers. */
struct load_options {
	const char *list;
	struct observer *observer;
	enum load_step step;
	const char *backend, *digest, *format, *column, *encoding, *sheet;
	char *const *where;
	size_t where_count;
	const char *action, *check; /* for the list to remember; its section overrides them */
	enum choice text, subdomains; /* if unset, as the section says */
	bool patterns; /* or else as the section says */
	double rate;
	uint64_t memory;
	bool force, all_rows, allow_wide, dry_run;

	const char *source; /* for the history, with no credentials; NULL: the inputs' names */
	bool may_be_cut; /* nothing but the end of a connection ended the input */
	bool only_if_changed; /* publish nothing if the entries are the last full load's, or were rolled back */
	double shrink_limit; /* the least share of its size that a feed keeps */
	double growth_limit; /* with `only_if_changed`, how many times its size it may reach; 0 only warns */
	json_t *update; /* borrowed; stored as the note's `update` on every success but a dry run. Up to 16 KiB. */
};

enum load_outcome { LOAD_PUBLISHED, LOAD_DRY_RUN, LOAD_UNCHANGED, LOAD_WAS_ROLLED_BACK };

struct load_result {
	enum load_outcome outcome;
	enum action action;
	uint64_t entries, duplicates, skipped; /* of the input */
	uint64_t total; /* in the feed afterwards */
	bool compared; /* whether the next three are known: a full load counts them only in a dry run */
	uint64_t added, dropped, changed; /* the last between listed and excepted */
};

/* Lays what a section says of its source over the options, which then borrow from it. */
void load_options_from_section(struct load_options *options, const struct list_config *section);

/*
 * Calls admin_enter(), so open the inputs first. Their descriptors stay the caller's.
 */
int load_run(struct admin *admin, const struct load_input *inputs, size_t count, const struct load_options *options,
	     struct load_result *result_r, struct error *err);

/* Stores the note's `update` object, which it borrows, without a load. A list that has no feed is left alone. */
int load_note_update(struct admin *admin, const char *list, json_t *update, struct error *err);
