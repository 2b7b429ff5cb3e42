#include "blocklist/service/erase/feed_text.h"

#include "base/units.h"
#include "base/words.h"
#include "blocklist/mail/person.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/lists/run_rate.h"
#include "blocklist/state/lists/text_index.h"
#include "store/lsm/bulk/rewrite.h"

#define MEMORY (256 * MIB)

struct erasure {
	const struct view *view;
	const struct list *list;
	const struct person *person;
	uint64_t count;
	struct builder *builder; /* NULL while the run is only searched */
	struct buf text;
};

static int take_item(void *context, const struct bulk_item *item, struct error *err)
{
	struct erasure *erasure = context;
	struct slice entry = before_first(item->text, '\t'), rule = slice_skip(item->text, entry.len),
		     text = item->text;

	if (store_is_interrupted(erasure->view->store))
		return error_code(err, ECANCELED, "the daemon is stopping");
	if (!feed_item_is_chunk(item)) {
		bool named = person_is(erasure->person, entry);

		buf_clear(&erasure->text);
		buf_append_slice(&erasure->text, named ? slice_of("") : entry);
		if (person_redact(erasure->person, rule, &erasure->text))
			text = buf_slice(&erasure->text);
		else if (named)
			text = rule;
	}
	if (buf_check(&erasure->text, err) < 0)
		return -1;
	if (erasure->builder)
		return builder_add(erasure->builder, 0, &item->key, &text, 1, item->state, err);
	erasure->count += !slice_equal(text, item->text);
	return 0;
}

static int rebuild(struct erasure *erasure, struct bulk *bulk, size_t height, const char *path, struct error *err)
{
	const struct feed_version *version = &erasure->list->note.current;
	struct builder_options options = { .memory = MEMORY,
					   .threads = 1,
					   .rate = runs_rate(version->rate, height),
					   .block_size = erasure->view->config->feed_block_size };
	struct builder_result built;

	backend_choose_build(version->backend, &options);
	options.keep_text = true;

	bool failed = builder_create(erasure->view->env, path, &options, &erasure->builder, err) < 0 ||
		      bulk_visit_all(bulk, NULL, take_item, erasure, err) < 0 ||
		      builder_finish(erasure->builder, &built, err) < 0;

	builder_destroy(&erasure->builder);
	return failed ? -1 : text_index_write(erasure->view->env, path, MEMORY, 1, err);
}

static int rewrite(void *context, struct run *run, size_t height, const char *path, struct error *err)
{
	struct erasure *erasure = context;
	AUTO(bulk_release) struct bulk *bulk = NULL;
	uint64_t before = erasure->count;
	struct run_stats stats;

	run_get_stats(run, &stats);
	if (!stats.text_bytes)
		return 0;
	if (bulk_create(&run, 1, &bulk, err) < 0 || bulk_visit_all(bulk, NULL, take_item, erasure, err) < 0)
		return -1;
	if (erasure->count == before)
		return 0;
	return rebuild(erasure, bulk, height, path, err) < 0 ? -1 : 1;
}

int text_erase(const struct view *view, const struct list *list, const struct person *person, uint64_t *count,
	       struct error *err)
{
	struct erasure erasure = { view, list, person };
	int result =
		list->generation ? store_rewrite_runs(view->store, list->settings.name, rewrite, &erasure, err) : 0;

	*count += erasure.count;
	buf_free(&erasure.text);
	return result < 0 ? error_wrap(err, "the feed of list %s", list->settings.name) : 0;
}
