#include "blocklist/lists/amendment.h"

#include "blocklist/address/pattern.h"
#include "blocklist/address/scope.h"
#include "blocklist/lists/list_index.h"
#include "blocklist/rule.h"

int amendment_begin(struct amendment *amendment, const struct view *view, struct error *err)
{
	*amendment = (struct amendment){ .view = view, .pending = json_object() };
	if (!amendment->pending)
		return error_no_memory(err);

	return snapshot_take(view->store, &amendment->snapshot, err);
}

int amendment_begin_with_catalog(struct amendment *amendment, const struct view *view, struct error *err)
{
	return amendment_begin(amendment, view, err) < 0 ? -1 : catalog_read(view->store, &amendment->catalog, err);
}

void amendment_free(struct amendment *amendment)
{
	batch_free(&amendment->batch);
	catalog_free(&amendment->catalog);
	snapshot_release(&amendment->snapshot);
	listing_finder_free(&amendment->finder);
	buf_free(&amendment->key);
	buf_free(&amendment->value);
	json_decref(amendment->pending);
	wide_guard_destroy(&amendment->guard);
}

static int check_width(struct amendment *amendment, const struct entry *entry, struct error *err)
{
	const struct words *protect = &amendment->view->config->protect;

	if (!amendment->guard && wide_guard_create(protect->items, protect->count, &amendment->guard, err) < 0)
		return -1;

	const char *cause = wide_guard_entry(amendment->guard, entry);

	return cause ? error_code(err, EINVAL, "'%s' is too wide: %s; if that is meant, give --allow-wide", entry->text,
				  cause)
		     : 0;
}

static int check_scope_and_rule(const struct listing *listing, struct error *err)
{
	AUTO(buf_free) struct buf spelt = { 0 };
	struct entry scope;
	struct rule rule;

	if (listing->scope.len && scope_parse(listing->scope, &scope, err) < 0)
		return -1;
	if (listing->scope.len && !slice_equal(entry_slice(&scope), listing->scope))
		return error_code(err, EINVAL, "the scope is not in its canonical spelling");
	if (!listing->rule.len)
		return 0;
	if (listing->action != ACTION_MAP || listing->verb != LISTING_ADD)
		return error_code(err, EINVAL,
				  "only what is added to a list whose action is map has an action of its own");
	if (!rule_parse(listing->rule, &rule))
		rule_append(&spelt, &rule);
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
static int check_pattern_limit(struct amendment *amendment, const struct listing *listing, struct error *err)
{
	struct pattern_total *total = &amendment->patterns;
	AUTO(buf_free) struct buf place = { 0 };
	char name[LIST_NAME_MAX + 1];

	slice_copy(listing->list, name, sizeof(name));
	listing_row(&place, &(struct listing){ listing->list, .scope = listing->scope });

	uint64_t whose = checksum(buf_slice(&place).data, place.len, 0);

	if (total->whose != whose) {
		*total = (struct pattern_total){ whose };
		if (listings_of_patterns(amendment->view->store, name, listing->scope, count_pattern, total, err) < 0)
			return -1;
	}
	count_pattern(total, listing, err);
	if (total->count <= PATTERNS_MAX && total->bytes <= PATTERNS_BYTES_MAX)
		return 0;
	return error_code(err, EINVAL,
			  "the list %s would have over %d patterns, or over 8 MiB of them; forget some first", name,
			  PATTERNS_MAX);
}

int amendment_validate(struct amendment *amendment, const struct listing *listing, struct error *err)
{
	struct entry entry;

	if (list_name_check(listing->list, err) < 0)
		return error_code(err, EINVAL, "%s", err->text);
	if (entry_parse_for(listing->entry, role_type(listing->roles)->kinds, &entry) ||
	    !slice_equal(entry_slice(&entry), listing->entry))
		return error_code(err, EINVAL, "'%.*s' is not an entry in its canonical spelling",
				  SLICE_ARGS(listing->entry));
	if (listing_check_reason(listing->reason, err) < 0 || check_scope_and_rule(listing, err) < 0)
		return -1;
	if (listing->author.len > LISTING_NAME_MAX || listing->host_name.len > LISTING_NAME_MAX)
		return error_code(err, EINVAL, "the name of the author or the host is over %d bytes", LISTING_NAME_MAX);
	if (listing->action == ACTION_ACCEPT || listing->clock > INT64_MAX || listing->expires > INT64_MAX)
		return error_code(err, EINVAL, "the listing's action or time is out of range");
	if ((entry.kind & ENTRY_PATTERNS) && (listing->verb == LISTING_ADD || listing->verb == LISTING_EXCEPT) &&
	    !listing->host && check_pattern_limit(amendment, listing, err) < 0)
		return -1;
	if (listing->verb != LISTING_ADD || listing->action == ACTION_ALLOW || listing->allow_wide ||
	    entry.kind == ENTRY_ADDRESS || scope_level(listing->scope) == LEVEL_MAILBOX ||
	    list_mark(listing, MARK_ABSENT) == MARK_EXCEPTED)
		return 0;
	return check_width(amendment, &entry, err);
}

static int set_key(struct amendment *amendment, const struct listing *listing, struct error *err)
{
	buf_clear(&amendment->key);
	listing_row(&amendment->key, listing);
	return buf_check(&amendment->key, err);
}

int amendment_last(struct amendment *amendment, const struct listing *wanted, struct listing *listing_r,
		   struct error *err)
{
	if (set_key(amendment, wanted, err) < 0)
		return -1;

	const json_t *bytes = json_object_getn(amendment->pending, amendment->key.data, amendment->key.len);

	if (!bytes)
		return listing_get(&amendment->finder, amendment->snapshot, wanted, listing_r, err);
	return listing_decode(slice_make(json_string_value(bytes), json_string_length(bytes)), listing_r, err) < 0 ? -1
														   : 1;
}

static int put_record(struct amendment *amendment, const struct catalog_record *record, struct error *err)
{
	amendment->changes_lists = true;
	return catalog_put(&amendment->batch, record, err);
}

static bool same_contents(const struct catalog_record *a, const struct catalog_record *b)
{
	return a->kinds == b->kinds && a->scoped_kinds == b->scoped_kinds && a->scoped_levels == b->scoped_levels &&
	       a->own == b->own && a->exists == b->exists && a->allows == b->allows &&
	       a->pattern_changes == b->pattern_changes && memcmp(&a->prefixes, &b->prefixes, sizeof(a->prefixes)) == 0;
}

static int note_in_catalog(struct amendment *amendment, const struct listing *listing, struct error *err)
{
	char name[LIST_NAME_MAX + 1];
	struct entry entry;

	slice_copy(listing->list, name, sizeof(name));

	struct catalog_record *record = catalog_fetch(&amendment->catalog, amendment->view->store, name, err);

	if (!record || list_index_add(amendment->view, name, listing->entry, err) < 0)
		return -1;
	if (record->dropping)
		return error_set(err, "the list %s was dropped but not yet cleared away; run `bloomgate drop %s` again",
				 name, name);

	const struct list list = strcmp(amendment->chosen.settings.name, name) == 0
					 ? amendment->chosen
					 : view_find_or_default(amendment->view, name);
	const struct catalog_record before = *record;
	int changed = 0;

	if (!entry_parse_for(listing->entry, role_type(listing->roles)->kinds, &entry)) {
		*(listing->scope.len ? &record->scoped_kinds : &record->kinds) |= entry.kind;
		record->scoped_levels |= listing->scope.len ? 1U << scope_level(listing->scope) : 0;
		prefixes_add(&record->prefixes, &entry);
		record->pattern_changes += (entry.kind & ENTRY_PATTERNS) && !listing->scope.len;
	}
	record->own |= !listing->from_fleet;
	if (list_suits(&list, listing)) {
		record->exists = true;
		record->allows = list_allows(&list);
		changed = list_note_nature(&list, record, err);
	}
	if (changed < 0 || (!changed && same_contents(record, &before)))
		return changed;
	return put_record(amendment, record, err);
}

int amendment_choose(struct amendment *amendment, const struct list *list, struct error *err)
{
	struct catalog_record *record =
		catalog_fetch(&amendment->catalog, amendment->view->store, list->settings.name, err);
	int changed = record ? list_note_nature(list, record, err) : -1;

	amendment->chosen = *list;
	return changed <= 0 ? changed : put_record(amendment, record, err);
}

int amendment_put(struct amendment *amendment, const struct listing *listing, struct error *err)
{
	struct buf *key = &amendment->key, *value = &amendment->value;

	buf_clear(value);
	listing_encode(value, listing);
	if (buf_check(value, err) < 0 || set_key(amendment, listing, err) < 0 ||
	    note_in_catalog(amendment, listing, err) < 0)
		return -1;
	batch_put(&amendment->batch, FAMILY_LISTINGS, buf_slice(key), buf_slice(value));
	if (json_object_setn_new_nocheck(amendment->pending, key->data, key->len,
					 json_stringn_nocheck(value->data, value->len)) < 0)
		return error_no_memory(err);
	return 0;
}

int amendment_commit(struct amendment *amendment, struct error *err)
{
	return store_write(amendment->view->store, &amendment->batch, true, err);
}
