/* Writes what is in force in a list: its feed, with the listings worked into it. */
#include "tools/loader/formats/export.h"

#include <stdlib.h>

#include "base/units.h"
#include "blocklist/address/domain.h"
#include "blocklist/verdict/verdict.h"

#define FLUSH_BYTES (256 * KIB)

/* A key of the feed over which a listing has the say. */
struct override {
	struct key128 key;
	bool spares_exception;
};

struct job {
	const struct view *view;
	const struct list *list;
	int (*write)(struct slice bytes, struct error *err);
	struct judge *judge;
	struct override *overrides;
	size_t override_count, override_capacity;
	struct buf out;
	uint64_t count;
};

static int flush(struct job *job, size_t threshold, struct error *err)
{
	if (buf_check(&job->out, err) < 0)
		return -1;
	if (job->out.len < threshold)
		return 0;
	int status = job->write(buf_slice(&job->out), err);

	buf_clear(&job->out);
	return status;
}

static int write_text(struct job *job, struct slice entry, enum mark mark, struct error *err)
{
	export_write_text(&job->out, entry, mark);
	job->count++;
	return flush(job, FLUSH_BYTES, err);
}

static int override(struct job *job, struct slice text, bool spares_exception, struct error *err)
{
	struct override added = { .spares_exception = spares_exception };

	if (digest_many(job->list->note.current.digest, &text, 1, &added.key, err) < 0 ||
	    array_reserve(&job->overrides, &job->override_capacity, job->override_count + 1, sizeof(added), err) < 0)
		return -1;
	job->overrides[job->override_count++] = added;
	return 0;
}

/*
 * A removal also hides the other spellings that a publisher may have hashed. A domain has only one. An address has
 * too many to take out, so where nothing wider lists it, it becomes an exception, which has the same effect.
 */
static int remove_published(struct job *job, struct slice entry, struct error *err)
{
	const char *at = memrchr(entry.data, '@', entry.len);
	struct buf unicode = { 0 };
	struct finding finding;

	if (!at) {
		domain_append_unicode(&unicode, entry);
		int status = buf_check(&unicode, err) < 0 ? -1 : override(job, buf_slice(&unicode), true, err);

		buf_free(&unicode);
		return status;
	}
	if (at == entry.data || at == entry.data + entry.len - 1)
		return 0;
	if (judge_list(job->judge, job->view, job->list, entry, &finding, err) < 0)
		return -1;
	return finding.mark == MARK_ABSENT ? write_text(job, entry, MARK_EXCEPTED, err) : 0;
}

static int write_listing(void *context, const struct listing *listing, struct error *err)
{
	struct job *job = context;
	enum mark mark = list_mark(listing, MARK_ABSENT);

	if (!list_enforces(job->list, listing, env_now(job->view->env)))
		return 1;
	if (override(job, listing->entry, mark == MARK_ABSENT, err) < 0)
		return -1;
	if (mark != MARK_ABSENT)
		return write_text(job, listing->entry, mark, err) < 0 ? -1 : 1;
	if ((job->list->note.current.kinds & ENTRY_PUBLISHED) && remove_published(job, listing->entry, err) < 0)
		return -1;
	return 1;
}

static int write_listings(struct job *job, struct error *err)
{
	if (!job->list->listing_kinds)
		return 0;
	if (judge_create(&job->judge, err) < 0)
		return -1;
	return listings_each(job->view->store, job->list->settings.name, write_listing, job, err);
}

static int compare_overrides(const void *a, const void *b)
{
	const struct override *first = a, *second = b;

	return key128_less(second->key, first->key) - key128_less(first->key, second->key);
}

/* The items come in the order of their keys, so `*next` only moves forward. */
static bool is_overridden(const struct job *job, const struct bulk_item *item, size_t *next)
{
	while (*next < job->override_count && key128_less(job->overrides[*next].key, item->key))
		++*next;
	if (*next == job->override_count || !key128_equal(job->overrides[*next].key, item->key))
		return false;
	return item->mark != MARK_EXCEPTED || !job->overrides[*next].spares_exception;
}

static int write_feed(struct job *job, struct bulk_cursor *cursor, struct error *err)
{
	struct bulk_item item;
	size_t next = 0;
	int more;

	if (job->override_count)
		qsort(job->overrides, job->override_count, sizeof(*job->overrides), compare_overrides);
	while ((more = bulk_cursor_next(cursor, &item, err)) > 0) {
		if (is_overridden(job, &item, &next))
			continue;
		if (item.text.len)
			export_write_text(&job->out, item.text, item.mark);
		else
			export_write_key(&job->out, item.key, item.mark);
		job->count++;
		if (flush(job, FLUSH_BYTES, err) < 0)
			return -1;
	}
	return more;
}

static int write_list(struct job *job, struct error *err)
{
	const struct feed_version *feed = &job->list->note.current;
	struct bulk_cursor *cursor = NULL;

	if (job->list->bulk && bulk_cursor_open(job->list->bulk, &cursor, err) < 0)
		return -1;
	export_write_start(&job->out, feed->digest, backend_keeps_text(feed->backend) ? 0 : feed->kinds);
	int status = write_listings(job, err) < 0 || (cursor && write_feed(job, cursor, err) < 0) ? -1 : 0;

	bulk_cursor_close(&cursor);
	if (status < 0)
		return -1;
	export_write_end(&job->out, job->count);
	return flush(job, 0, err);
}

int export_list(const struct view *view, const char *name, int (*write)(struct slice bytes, struct error *err),
		struct error *err)
{
	struct job job = { view, view_require(view, name, err), write };
	int status = job.list ? write_list(&job, err) : -1;

	judge_destroy(&job.judge);
	free(job.overrides);
	buf_free(&job.out);
	return status;
}
