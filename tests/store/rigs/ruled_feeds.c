#include "tests/store/rigs/ruled_feeds.h"

#include <inttypes.h>
#include <stdio.h>

#include "blocklist/mail/pattern.h"
#include "blocklist/service/requests.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/recovery.h"
#include "blocklist/verdict/verdict.h"
#include "store/repair.h"
#include "store/staging.h"
#include "tests/store/rigs/files.h"

#define ENTRIES 600
#define TRIES 8

enum sort { GLOBS, CONDITIONS, MAP, MAP_WITH_PATTERNS, SORTS };

struct feed {
	enum sort sort;
	struct config *config;
};

static bool is_pattern(const struct feed *feed, unsigned entry)
{
	return feed->sort == MAP_WITH_PATTERNS ? entry % 2 : feed->sort != MAP;
}

/* Runs of 100 stand inside an `if`, which the senders of out.example fail. */
static bool is_conditional(const struct feed *feed, unsigned entry)
{
	return feed->sort == CONDITIONS && entry / 100 % 2;
}

static void add_pattern(const struct feed *feed, unsigned entry, struct buf *table)
{
	char regex[32];

	snprintf(regex, sizeof(regex), "^p%uq@", entry);
	if (is_conditional(feed, entry) && entry % 100 == 0)
		pattern_line_append(table, &(struct pattern_line){ PATTERN_IF, slice_of("/@in/"), slice_of("@in") });
	pattern_line_append(table, &(struct pattern_line){ PATTERN_MATCH, slice_of(regex), slice_of(regex),
							   slice_of("DISCARD since it is listed") });
	if (is_conditional(feed, entry) && entry % 100 == 99)
		pattern_line_append(table, &(struct pattern_line){ PATTERN_ENDIF });
}

/* As a load does, or an append: the keys from `first` on, and the whole table of patterns. */
static void publish(struct rig *rig, const struct feed *feed, struct db *db, unsigned first, unsigned end)
{
	struct feed_version version = { .rate = 0.01,
					.kinds = ENTRY_ADDRESS | ENTRY_REGEX,
					.entries = end,
					.has_rules = true,
					.is_postfix = feed->sort == CONDITIONS };
	AUTO(staging_destroy) struct staging *staging = NULL;
	AUTO(builder_destroy) struct builder *builder = NULL;
	AUTO(buf_free) struct buf table = { 0 };

	require(rig_ok(rig, staging_create(db_env(db), rig->dir, &staging, &rig->err)));
	require(rig_ok(rig, builder_create(db_env(db), staging_run_path(staging),
					   &(struct builder_options){ 32 * MIB, 1, 0.01, .keep_text = true }, &builder,
					   &rig->err)));
	/* Backwards, so that an append moves every line of the table, unless that would turn an `if` round. */
	for (unsigned i = 0; i < end; i++) {
		unsigned entry = feed->sort == CONDITIONS ? i : end - 1 - i;
		char text[64];
		struct slice rule =
			slice_make(text, (size_t)snprintf(text, sizeof(text), "p%uq@in.example\tDISCARD", entry));
		struct key128 key;

		rig_ok(rig,
		       digest_many(version.digest, &(struct slice){ text, strcspn(text, "\t") }, 1, &key, &rig->err));
		if (is_pattern(feed, entry))
			add_pattern(feed, entry, &table);
		else if (entry >= first)
			rig_ok(rig, builder_add(builder, 0, &key, &rule, 1, KEY_LISTED, &rig->err));
	}
	rig_ok(rig, feed_patterns_add(builder, buf_slice(&table), &version, &rig->err));
	rig_ok(rig, builder_finish(builder, &(struct builder_result){ 0 }, &rig->err));

	AUTO(json_decrefp) json_t *reply = NULL;
	AUTO(json_decrefp)
	json_t *request =
		json_pack("{ss ss ss si ss ss si sb ss so}", "op", "feed", "step", first ? "append" : "load", "list",
			  "rules", "base", 0, "base_content", "", "staging", staging_id(staging), "keep_runs",
			  first > 0, "allows", false, "source", "", "version", feed_version_to_json(&version));

	rig_ok(rig, request_call_object(&(struct service){ db }, "tester", request, &reply, &rig->err));
}

static bool matches(struct rig *rig, struct judge *judge, const struct view *view, unsigned entry, const char *domain)
{
	char text[64];
	struct slice sender = slice_make(text, (size_t)snprintf(text, sizeof(text), "p%uq@%s", entry, domain));
	struct verdict verdict;

	judge_addresses(judge, view, ROLE_ENVELOPE, &sender, 1, &verdict);
	if (verdict.failure || (verdict.action != ACTION_ACCEPT && verdict.action != ACTION_DISCARD))
		rig_fail(rig, "%s has a verdict that no entry gives", text);
	return verdict.action == ACTION_DISCARD;
}

static void check_loss(struct rig *rig, const struct feed *feed, const struct store_loss *loss)
{
	AUTO(db_close) struct db *db = NULL;
	AUTO(judge_destroy) struct judge *judge = NULL;
	uint64_t matching = 0;

	require(rig_ok(rig, db_open(sim_env(rig->sim), rig->dir, feed->config, DB_READ, &db, &rig->err)));
	require(rig_ok(rig, judge_create(&judge, &rig->err)));

	AUTO(view_release) struct view *view = db_view(db);

	for (unsigned entry = 0; entry < ENTRIES; entry++) {
		matching += matches(rig, judge, view, entry, "in.example");
		if (is_conditional(feed, entry) && matches(rig, judge, view, entry, "out.example"))
			rig_fail(rig, "pattern %u has lost its condition", entry);
	}
	if (view->lists[0].note.current.entries != matching || ENTRIES - matching != loss->lost)
		rig_fail(rig, "%" PRIu64 " entries match, but the feed claims %" PRIu64 " and the repair lost %" PRIu64,
			 matching, view->lists[0].note.current.entries, loss->lost);
}

static void keep_loss(void *kept, const struct store_loss *loss)
{
	*(struct store_loss *)kept = *loss;
}

static struct store_loss repair(struct rig *rig, const struct feed *feed, bool dry_run)
{
	struct store_loss loss = { 0 };
	const struct repair_options options = { feed->config->families,
						FAMILIES,
						.dry_run = dry_run,
						recovery_describe_feed,
						recovery_amend_note,
						keep_loss,
						&loss };
	char folder[PATH_MAX];

	if (store_repair(sim_env(rig->sim), rig->dir, &options, folder, &rig->err) != 1)
		rig_fail(rig, "the repair did not find one damaged file");
	return loss;
}

static void try_harm(struct rig *whole, const struct feed *feed, const char *path, unsigned turn)
{
	struct rig *rig = rig_clone(whole);
	uint64_t size = files_size(rig, path), offset = rig_random(rig, size);
	bool one_bit = turn % 4 == 0;

	rig_describe(rig, ", feed of sort %d, harm %u to %s at byte %" PRIu64, feed->sort, turn, path, offset);
	if (turn == TRIES - 1)
		files_truncate(sim_env(rig->sim), path, offset);
	else
		files_flip(rig, path, offset, one_bit ? 4 : 0x55);

	uint64_t foreseen = repair(rig, feed, true).lost;
	struct store_loss loss = repair(rig, feed, false);

	if (loss.lost != foreseen)
		rig_fail(rig, "a repair did not do what its dry run said");
	if (one_bit && feed->sort != MAP && loss.lost)
		rig_fail(rig, "one bit cost a pattern");
	check_loss(rig, feed, &loss);
	rig_destroy(&rig);
}

uint64_t harm_ruled_feed(uint64_t seed)
{
	struct rig *rig = rig_create(seed);
	struct feed feed = { seed % SORTS };
	unsigned loaded = seed / SORTS % 2 ? ENTRIES * 2 / 3 : ENTRIES;
	AUTO(buf_free) struct buf paths = { 0 };
	struct db *db = NULL;
	uint64_t count = 0;

	require(rig_ok(rig, config_parse("test", slice_of("[list rules]\naction = map\n"), &feed.config, &rig->err)));
	require(rig_ok(rig, db_open(sim_env(rig->sim), rig->dir, feed.config, DB_WRITE, &db, &rig->err)));
	publish(rig, &feed, db, 0, loaded);
	if (loaded < ENTRIES)
		publish(rig, &feed, db, loaded, ENTRIES);
	db_close(&db);
	sim_list_files(rig->sim, RIG_DIR, &paths);
	for (const char *path = NULL; files_next(&paths, &path);)
		for (unsigned turn = 0; strstr(path, ".run/tables") && turn < TRIES; turn++, count++)
			try_harm(rig, &feed, path, turn);
	config_release(&feed.config);
	rig_destroy(&rig);
	return count;
}
