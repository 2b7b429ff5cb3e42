/* Writes what is in force in a list: its feed, with the listings worked into it. */
#include "tools/loader/formats/export.h"

#include <stdlib.h>

#include "base/units.h"
#include "blocklist/mail/domain.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/verdict/verdict.h"
#include "tools/loader/export_patterns.h"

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
	struct hand_patterns patterns;
	struct buf out;
	struct error damage; /* the first that was passed over */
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

static int write_text(struct job *job, struct slice entry, enum key_state state, struct error *err)
{
	export_write_text(&job->out, entry, state);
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
	return finding.state == KEY_ABSENT ? write_text(job, entry, KEY_EXCEPTED, err) : 0;
}

static int write_listing(void *context, const struct listing *listing, struct error *err)
{
	struct job *job = context;
	enum key_state state = list_key_state(listing, KEY_ABSENT);
	AUTO(buf_free) struct buf text = { 0 };

	if (listing->scope.len || !list_enforces(job->list, listing, env_now(job->view->env)))
		return 1;
	if (entry_is_pattern(listing->entry))
		return hand_patterns_add(&job->patterns, listing, err) < 0 ? -1 : 1;
	if (override(job, listing->entry, state == KEY_ABSENT, err) < 0)
		return -1;
	buf_printf(&text, "%.*s%s%.*s", SLICE_ARGS(listing->entry), listing->rule.len ? "\t" : "",
		   SLICE_ARGS(listing->rule));
	if (state != KEY_ABSENT)
		return buf_check(&text, err) < 0 || write_text(job, buf_slice(&text), state, err) < 0 ? -1 : 1;
	if ((job->list->note.current.kinds & ENTRY_PUBLISHED) && remove_published(job, listing->entry, err) < 0)
		return -1;
	return 1;
}

static int write_listings(struct job *job, struct error *err)
{
	const char *name = job->list->settings.name;
	const struct scan_range range = { .prefix = slice_make(name, strlen(name) + 1), .damage = &job->damage };

	if (!job->list->listing_kinds)
		return 0;
	if (judge_create(&job->judge, err) < 0)
		return -1;
	return listings_scan(job->view->store, FAMILY_LISTINGS, &range, write_listing, job, err);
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
	return item->state != KEY_EXCEPTED || !job->overrides[*next].spares_exception;
}

/* Text that is kept only for `show` stays here, as it does for a feed that is too large to keep it. */
static bool shows_text(const struct list *list)
{
	return backend_keeps_text(list->note.current.backend) || list->note.current.has_rules;
}

static int write_feed(struct job *job, struct bulk_cursor *cursor, struct error *err)
{
	struct bulk_item item;
	size_t next = 0;
	int more;

	if (job->override_count)
		qsort(job->overrides, job->override_count, sizeof(*job->overrides), compare_overrides);
	while ((more = bulk_cursor_next(cursor, &item, err)) > 0) {
		if (feed_item_is_chunk(&item) || is_overridden(job, &item, &next))
			continue;
		if (item.text.len && shows_text(job->list))
			export_write_text(&job->out, item.text, item.state);
		else
			export_write_key(&job->out, item.key, item.state);
		job->count++;
		if (flush(job, FLUSH_BYTES, err) < 0)
			return -1;
	}
	return more;
}

static void write_start(struct job *job)
{
	const struct list *list = job->list;
	const struct feed_version *feed = &list->note.current;
	struct export_head head = { feed->digest, backend_keeps_text(feed->backend) ? 0 : feed->kinds };
	const unsigned released = ENTRY_PLAIN_KINDS | ENTRY_PUBLISHED | ENTRY_BARE_SUFFIX;

	head.is_map = list->settings.action == ACTION_MAP || feed->has_rules;
	head.traits = (struct feed_traits){ feed->prefixes, feed->is_postfix };
	if (head.is_map || feed->is_postfix || ((feed->kinds | list->listing_kinds) & ~released) ||
	    !(role_type(list->settings.roles)->kinds & ENTRY_ADDRESS))
		head.roles = list->settings.roles;
	export_write_start(&job->out, &head);
}

/* Damage is noted and passed over, so that the rest is still printed. */
static int pass_damage(struct job *job, int result, const struct error *err)
{
	if (result >= 0 || (err->code != EBADMSG && !(job->list->bulk && bulk_failure(job->list->bulk))))
		return result;
	if (!job->damage.code)
		job->damage = *err;
	job->damage.code = EBADMSG;
	return 0;
}

static int write_entries(struct job *job, struct error *err)
{
	AUTO(bulk_cursor_close) struct bulk_cursor *cursor = NULL;
	AUTO(buf_free) struct buf table = { 0 };
	const struct list *list = job->list;

	if (pass_damage(job, write_listings(job, err), err) < 0 ||
	    (list->bulk && pass_damage(job, bulk_cursor_open(list->bulk, &cursor, err), err) < 0))
		return -1;
	if (cursor) {
		bulk_cursor_pass_damage(cursor, &job->damage);
		if (pass_damage(job, write_feed(job, cursor, err), err) < 0 ||
		    pass_damage(job, feed_patterns_read(&list->note.current, list->bulk, &table, err), err) < 0)
			return -1;
	}
	job->patterns.spare_null = list->note.current.is_postfix && role_is(list->settings.roles, TRAIT_SENDER);
	job->count += export_patterns(&job->patterns, buf_slice(&table), &job->out);
	return 0;
}

static int write_list(struct job *job, struct error *err)
{
	write_start(job);
	if (write_entries(job, err) < 0)
		return -1;
	/* Without its last line, a load refuses the export. */
	if (!job->damage.code)
		export_write_end(&job->out, job->count);
	if (flush(job, 0, err) < 0)
		return -1;
	*err = job->damage;
	return job->damage.code ? -1 : 0;
}

struct survey {
	const struct list *list;
	uint64_t now, scoped;
	unsigned kinds; /* of the entries for the site */
	struct entry exception; /* a pattern that was excepted by hand */
};

static int survey_listing(void *context, const struct listing *listing, struct error *err)
{
	struct survey *survey = context;
	struct entry entry;

	if (!list_enforces(survey->list, listing, survey->now))
		return 1;
	survey->scoped += listing->scope.len > 0;
	if (listing->scope.len || listing->verb == LISTING_REMOVE ||
	    entry_parse_for(listing->entry, role_type(listing->roles)->kinds, &entry))
		return 1;
	survey->kinds |= listing->verb == LISTING_ADD ? entry.kind : 0;
	if ((entry.kind & ENTRY_PATTERNS) && listing->verb == LISTING_EXCEPT)
		survey->exception = entry;
	return 1;
}

/* A pattern that was excepted by hand outranks wider entries. A feed's patterns come after them. */
int export_survey(const struct view *view, const struct list *list, uint64_t *scoped_r, struct error *err)
{
	const unsigned wider = ENTRY_DOMAIN_KINDS | ENTRY_LOCAL | ENTRY_NETWORK;
	const char *name = list->settings.name;
	struct survey survey = { list, env_now(view->env), .kinds = list->note.current.kinds };
	const struct scan_range range = { .prefix = slice_make(name, strlen(name) + 1),
					  .damage = &(struct error){ 0 } };

	if (listings_scan(view->store, FAMILY_LISTINGS, &range, survey_listing, &survey, err) < 0 &&
	    err->code != EBADMSG)
		return -1;
	*scoped_r = survey.scoped;
	if (list->settings.scopes.count)
		error_fill(err, 0,
			   "the list %s is only for some mailboxes or domains, but its export would hold for all",
			   name);
	else if (survey.exception.len && (survey.kinds & wider))
		error_fill(
			err, 0,
			"the excepted pattern '%.200s' outranks wider entries of list %s, and once loaded it would not",
			survey.exception.text, name);
	else
		return 0;
	return error_hint(err, "`bloomgate export %s --by-hand` saves its listings as they are", name);
}

int export_list(const struct view *view, const char *name, int (*write)(struct slice bytes, struct error *err),
		struct error *err)
{
	struct job job = { view, view_require(view, name, err), write };
	int status = job.list ? write_list(&job, err) : -1;

	judge_destroy(&job.judge);
	free(job.overrides);
	hand_patterns_free(&job.patterns);
	buf_free(&job.out);
	return status;
}
