#include "blocklist/state/lists/listing_batch.h"

#include "blocklist/mail/pattern.h"
#include "blocklist/mail/rule.h"
#include "blocklist/mail/scope.h"
#include "blocklist/state/lists/digest_index.h"
#include "blocklist/state/lists/list_index.h"
#include "blocklist/state/lists/list_patterns.h"

int listing_batch_begin(struct listing_batch *listing_batch, const struct view *view, struct error *err)
{
	*listing_batch = (struct listing_batch){ .view = view };
	return snapshot_take(view->store, &listing_batch->snapshot, err);
}

int listing_batch_begin_with_catalog(struct listing_batch *listing_batch, const struct view *view, struct error *err)
{
	return listing_batch_begin(listing_batch, view, err) < 0
		       ? -1
		       : catalog_read(view->store, &listing_batch->catalog, err);
}

void listing_batch_free(struct listing_batch *listing_batch)
{
	batch_free(&listing_batch->batch);
	catalog_free(&listing_batch->catalog);
	snapshot_release(&listing_batch->snapshot);
	listing_finder_free(&listing_batch->finder);
	buf_free(&listing_batch->key);
	buf_free(&listing_batch->value);
	buf_free(&listing_batch->pattern_scopes);
	text_map_free(&listing_batch->pending);
	wide_guard_destroy(&listing_batch->guard);
}

int listing_batch_width(struct listing_batch *listing_batch, const struct entry *entry, const char **cause_r,
			struct error *err)
{
	const struct words *protect = &listing_batch->view->config->protect;

	*cause_r = NULL;
	if (entry->kind == ENTRY_ADDRESS)
		return 0;
	if (!listing_batch->guard && wide_guard_create(protect->items, protect->count, &listing_batch->guard, err) < 0)
		return -1;
	*cause_r = wide_guard_entry(listing_batch->guard, entry);
	return 0;
}

static int check_width(struct listing_batch *listing_batch, const struct entry *entry, struct error *err)
{
	const char *cause;

	if (listing_batch_width(listing_batch, entry, &cause, err) < 0)
		return -1;
	return cause ? error_code(err, EINVAL, "'%s' is too wide: %s; if that is meant, give --allow-wide", entry->text,
				  cause)
		     : 0;
}

static int check_scope_and_rule(const struct view *view, const struct listing *listing, struct error *err)
{
	AUTO(buf_free) struct buf spelt = { 0 };
	struct entry scope;
	struct rule rule;
	char name[LIST_NAME_MAX + 1];

	if (listing->scope.len && scope_parse(listing->scope, &scope, err) < 0)
		return -1;
	if (listing->scope.len && !slice_equal(entry_slice(&scope), listing->scope))
		return error_code(err, EINVAL, "the scope is not in its canonical spelling");
	if (!listing->rule.len)
		return 0;
	if (listing->action != ACTION_MAP || listing->verb != LISTING_ADD)
		return error_code(err, EINVAL,
				  "only what is added to a list whose action is map has an action of its own");
	slice_copy(listing->list, name, sizeof(name));
	if (!rule_parse(listing->rule, &rule))
		rule_append(&spelt, &rule);
	else if (view_find_or_default(view, name).settings.by_name && rule_suits_postfix(listing->rule))
		return 0;
	return slice_equal(buf_slice(&spelt), listing->rule)
		       ? 0
		       : error_code(err, EINVAL, "the entry's action is not in its canonical spelling");
}

static int count_pattern(void *context, const struct listing *listing, struct error *err)
{
	struct pattern_total *total = context;

	total->count += listing->verb == LISTING_ADD || listing->verb == LISTING_EXCEPT;
	total->bytes += listing->verb == LISTING_ADD || listing->verb == LISTING_EXCEPT ? listing->entry.len : 0;
	return 1;
}

/* Another host has checked its own limit, and to skip its change would leave the two apart. */
static int check_pattern_limit(struct listing_batch *listing_batch, const struct listing *listing, struct error *err)
{
	struct pattern_total *total = &listing_batch->patterns;
	AUTO(buf_free) struct buf place = { 0 };
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));
	listing_row(&place, &(struct listing){ listing->list, .scope = listing->scope });

	uint64_t whose = checksum(buf_slice(&place).data, place.len, 0);

	if (total->whose != whose) {
		*total = (struct pattern_total){ whose };
		if (listings_of_patterns(listing_batch->view->store, name, listing->scope, count_pattern, total, err) <
		    0)
			return -1;
	}
	count_pattern(total, listing, err);
	if (total->count <= PATTERNS_MAX && total->bytes <= PATTERNS_BYTES_MAX)
		return 0;
	return error_code(err, EINVAL,
			  "the list %s would have over %d patterns, or over 8 MiB of them; forget some first", name,
			  PATTERNS_MAX);
}

int listing_batch_validate(struct listing_batch *listing_batch, const struct listing *listing, struct error *err)
{
	struct entry entry;

	if (list_name_check(listing->list, err) < 0)
		return error_code(err, EINVAL, "%s", err->text);
	if (entry_parse_for(listing->entry, role_type(listing->roles)->kinds, &entry) ||
	    !slice_equal(entry_slice(&entry), listing->entry))
		return error_code(err, EINVAL, "'%.*s' is not an entry in its canonical spelling",
				  SLICE_ARGS(listing->entry));
	if (listing_check_reason(listing->reason, err) < 0 ||
	    check_scope_and_rule(listing_batch->view, listing, err) < 0)
		return -1;
	if (listing->author.len > LISTING_NAME_MAX || listing->host_name.len > LISTING_NAME_MAX)
		return error_code(err, EINVAL, "the name of the author or the host is over %d bytes", LISTING_NAME_MAX);
	if (listing->covered.len > LISTING_COVERED_MAX)
		return error_code(err, EBUSY, "too many changes to %.*s are waiting to expire; make one without an end",
				  SLICE_ARGS(listing->entry));
	if (listing->action == ACTION_ACCEPT || listing->clock > INT64_MAX || listing->expires > INT64_MAX)
		return error_code(err, EINVAL, "the listing's action or time is out of range");
	if ((entry.kind & ENTRY_PATTERNS) && (listing->verb == LISTING_ADD || listing->verb == LISTING_EXCEPT) &&
	    !listing->host && check_pattern_limit(listing_batch, listing, err) < 0)
		return -1;
	if (listing->verb != LISTING_ADD || listing->action == ACTION_ALLOW || listing->allow_wide ||
	    entry.kind == ENTRY_ADDRESS || scope_level(listing->scope) == LEVEL_MAILBOX ||
	    list_key_state(listing, KEY_ABSENT) == KEY_EXCEPTED)
		return 0;
	return check_width(listing_batch, &entry, err);
}

static int set_key(struct listing_batch *listing_batch, const struct listing *listing, struct error *err)
{
	buf_clear(&listing_batch->key);
	listing_row(&listing_batch->key, listing);
	return buf_check(&listing_batch->key, err);
}

int listing_batch_last(struct listing_batch *listing_batch, const struct listing *wanted, struct listing *listing_r,
		       struct error *err)
{
	if (set_key(listing_batch, wanted, err) < 0)
		return -1;

	struct slice bytes;

	if (!text_map_get(&listing_batch->pending, buf_slice(&listing_batch->key), &bytes))
		return listing_get(&listing_batch->finder, listing_batch->snapshot, wanted,
				   env_now(listing_batch->view->env), listing_r, err);
	return listing_decode(bytes, listing_r, err) < 0 ? -1 : 1;
}

static int put_record(struct listing_batch *listing_batch, const struct catalog_record *record, struct error *err)
{
	listing_batch->changes_lists = true;
	return catalog_put(&listing_batch->batch, record, err);
}

static bool same_contents(const struct catalog_record *a, const struct catalog_record *b)
{
	return a->kinds == b->kinds && a->scoped_kinds == b->scoped_kinds && a->scoped_levels == b->scoped_levels &&
	       a->own == b->own && a->exists == b->exists && a->allows == b->allows &&
	       a->pattern_changes == b->pattern_changes && memcmp(&a->prefixes, &b->prefixes, sizeof(a->prefixes)) == 0;
}

static int note_in_catalog(struct listing_batch *listing_batch, const struct listing *listing, struct error *err)
{
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));

	struct catalog_record *record = catalog_fetch(&listing_batch->catalog, listing_batch->view->store, name, err);

	if (!record || list_index_add(listing_batch->view, name, listing->entry, err) < 0 ||
	    digest_index_add(listing_batch->view, name, listing, err) < 0)
		return -1;
	if (record->dropping)
		return error_set(err, "the list %s was dropped but not yet cleared away; run `bloomgate drop %s` again",
				 name, name);

	const struct list list = strcmp(listing_batch->chosen.settings.name, name) == 0
					 ? listing_batch->chosen
					 : view_find_or_default(listing_batch->view, name);
	const struct catalog_record before = *record;
	int changed = 0;

	catalog_note_entry(record, listing);
	record->own |= !listing->from_fleet;
	if (list_suits(&list, listing)) {
		record->exists = true;
		record->allows = list_allows(&list);
		changed = list_note_settings(&list, record, err);
	}
	if (changed < 0 || (!changed && same_contents(record, &before)))
		return changed;
	return put_record(listing_batch, record, err);
}

int listing_batch_choose(struct listing_batch *listing_batch, const struct list *list, struct error *err)
{
	struct catalog_record *record =
		catalog_fetch(&listing_batch->catalog, listing_batch->view->store, list->settings.name, err);
	int changed = record ? list_note_settings(list, record, err) : -1;

	listing_batch->chosen = *list;
	return changed <= 0 ? changed : put_record(listing_batch, record, err);
}

int listing_batch_put(struct listing_batch *listing_batch, const struct listing *listing, struct error *err)
{
	struct buf *key = &listing_batch->key, *value = &listing_batch->value;

	buf_clear(value);
	listing_encode(value, listing);
	if (buf_check(value, err) < 0 || set_key(listing_batch, listing, err) < 0 ||
	    note_in_catalog(listing_batch, listing, err) < 0)
		return -1;
	if (listing->scope.len && entry_is_pattern(listing->entry))
		encode_le64(&listing_batch->pattern_scopes,
			    scope_patterns_key(listing_batch->view->scope_patterns, listing->list, listing->scope));
	batch_put(&listing_batch->batch, FAMILY_LISTINGS, buf_slice(key), buf_slice(value));
	return text_map_put(&listing_batch->pending, buf_slice(key), buf_slice(value), err);
}

int listing_batch_write(struct listing_batch *listing_batch, bool sync, struct error *err)
{
	if (buf_check(&listing_batch->pattern_scopes, err) < 0 ||
	    store_write(listing_batch->view->store, &listing_batch->batch, sync, err) < 0)
		return -1;
	for (struct decoder in = { buf_slice(&listing_batch->pattern_scopes) }; in.rest.len;)
		scope_patterns_changed(listing_batch->view->scope_patterns, decode_le64(&in));
	return 0;
}
