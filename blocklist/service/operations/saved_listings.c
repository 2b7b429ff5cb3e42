/* `export --by-hand` and `import listings`: listings as lines of JSON. See docs/formats/saved-listings.md. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/core/transaction.h"
#include "store/staging.h"

/* More than fit in a listing. */
#define COVERS_MAX 300

static const struct parameter line_keys[] = {
	{ "list", TYPE_LIST, .required = true },
	{ "entry", TYPE_TEXT, .required = true },
	{ "verb", TYPE_TEXT, .required = true },
	{ "for", TYPE_SCOPE },
	{ "do" },
	{ "reason", TYPE_REASON },
	{ "author" },
	{ "time", TYPE_MOMENT },
	{ "microseconds", TYPE_COUNT },
	{ "expires", TYPE_MOMENT },
	{ "allow_wide", TYPE_FLAG },
	{ "by_trigger", TYPE_FLAG },
	{ "covers", TYPE_OBJECT },
	{ "action", TYPE_TEXT, .required = true },
	{ "check", TYPE_ITEMS, .required = true },
	{ "list_for", TYPE_ITEMS },
	{ "list_settings" },
	{ 0 },
};

/* The keys of a line that are about its list. NULL if memory runs out. */
static json_t *describe_list(const struct list *list)
{
	AUTO(buf_free) struct buf others = { 0 };
	json_t *scopes = json_array();
	bool failed = false;

	for (size_t i = 0; i < list->settings.scopes.count; i++)
		failed |= json_array_append_new(scopes, json_string(list->settings.scopes.items[i])) < 0;
	for (struct slice rest = slice_of(list->settings.remembered), line; take_line(&rest, &line);)
		if (!slice_starts_with(line, slice_of("for=")))
			buf_printf(&others, "%.*s\n", SLICE_ARGS(line));
	return json_pack("{ss so so so}", "action", action_name(list->settings.action), "check",
			 roles_json(list->settings.roles), "list_for", scopes, "list_settings",
			 failed || others.failed ? NULL : json_text_or_null(buf_slice(&others)));
}

struct saving {
	const struct request *request;
	const struct list *list;
	json_t *about_list;
};

/* NULL if memory runs out. */
static json_t *make_line(const struct listing *listing, struct slice covered, json_t *about_list)
{
	uint64_t time = listing_made_at(listing);
	struct listing next;
	AUTO(json_decrefp)
	json_t *line = json_pack("{so so ss so so so so so sI so sb sb}", "list", json_text(listing->list), "entry",
				 json_text(listing->entry), "verb", listing_verb_name(listing->verb), "for",
				 json_text_or_null(listing->scope), "do", json_text_or_null(listing->rule), "reason",
				 json_text_or_null(listing->reason), "author", json_text(listing->author), "time",
				 json_moment(time), "microseconds", (json_int_t)(time % SECOND), "expires",
				 json_moment(listing->expires), "allow_wide", listing->allow_wide, "by_trigger",
				 listing->by_trigger);

	if (json_object_update(line, about_list) < 0 ||
	    (listing_next_covered(&covered, &next) &&
	     json_object_set_new(line, "covers", make_line(&next, covered, about_list)) < 0))
		return NULL;
	return json_incref(line);
}

static int save_listing(void *context, const struct listing *listing, struct error *err)
{
	const struct saving *saving = context;

	if (!list_enforces(saving->list, listing, env_now(saving->request->view->env)))
		return 1;
	return request_give(saving->request, make_line(listing, listing->covered, saving->about_list), err) < 0 ? -1
														: 1;
}

static int run_export(struct request *request, struct error *err)
{
	const struct list *list = view_require(request->view, request_string(request, "list"), err);
	AUTO(json_decrefp) json_t *about_list = list ? describe_list(list) : NULL;

	if (!list || listings_within(request->view->store, list->settings.name, request_text(request, "for"),
				     save_listing, &(struct saving){ request, list, about_list }, err) < 0)
		return -1;
	return 1;
}

struct line {
	char list[LIST_NAME_MAX + 1];
	struct slice text;
	size_t number;
};

struct import {
	struct request *request;
	struct buf file;
	struct line *lines; /* by list */
	size_t count, capacity;

	struct transaction *transaction;
	struct change_record change;
	struct list list;
	json_t *about_list; /* from describe_list(); NULL between lists */
	struct buf check, settings;
	bool creates;
	json_int_t made, unchanged, expired;
};

static void leave_list(struct import *import)
{
	if (import->creates)
		list_forget(&import->list);
	json_decref(import->about_list);
	import->about_list = NULL;
	import->creates = false;
	import->made = import->unchanged = import->expired = 0;
}

static void import_free(struct import *import)
{
	leave_list(import);
	buf_free(&import->file);
	buf_free(&import->check);
	buf_free(&import->settings);
	free(import->lines);
}

/* Gives a new object, also after a failure. */
static int read_keys(json_t *given, json_t **keys_r, struct error *err)
{
	if (!json_is_object(given))
		return error_code(err, EINVAL, "this is not a whole line of `bloomgate export --by-hand`");
	/* To the reader of moments, 30d would be a month ago. */
	if (json_get_string(given, "expires") && !strchr(json_get_string(given, "expires"), '-'))
		return error_code(err, EINVAL, "'expires' must be a date, such as 2030-01-15");
	return parameters_read(line_keys, &(struct caller){ .rights = RIGHT_SITE }, given, 0, keys_r, err);
}

static int read_line(struct slice text, json_t **keys_r, struct error *err)
{
	AUTO(json_decrefp)
	json_t *given = json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);

	return read_keys(given, keys_r, err);
}

static int compare_lines(const void *a, const void *b)
{
	const struct line *first = a, *second = b;
	int order = strcmp(first->list, second->list);

	return order ? order : (first->number > second->number) - (first->number < second->number);
}

static int find_lines(struct import *import, struct error *err)
{
	struct line line = { .number = 1 };

	for (struct slice rest = buf_slice(&import->file); take_line(&rest, &line.text); line.number++) {
		AUTO(json_decrefp) json_t *keys = NULL;

		if (!(line.text = trim_blanks(line.text)).len)
			continue;
		if (read_line(line.text, &keys, err) < 0 ||
		    array_reserve(&import->lines, &import->capacity, import->count + 1, sizeof(line), err) < 0)
			return error_wrap(err, "line %zu", line.number);
		slice_copy(json_get_text(keys, "list"), line.list, sizeof(line.list));
		import->lines[import->count++] = line;
	}
	if (import->count)
		qsort(import->lines, import->count, sizeof(line), compare_lines);
	return 0;
}

static void append_words(struct buf *out, const json_t *words)
{
	for (size_t i = 0; i < json_array_size(words); i++)
		buf_printf(out, "%s%.*s", i ? " " : "",
			   SLICE_ARGS(slice_of(json_string_value(json_array_get(words, i)))));
}

/* Finds the list of the line, or makes it as the line says. */
static int enter_list(struct import *import, const json_t *keys, struct error *err)
{
	const struct view *view = import->transaction->view;
	const char *name = json_get_string(keys, "list");
	const struct list *found = view_find(view, name);

	if (!found) {
		buf_clear(&import->check);
		buf_clear(&import->settings);
		append_words(&import->check, json_object_get(keys, "check"));
		if (json_array_size(json_object_get(keys, "list_for"))) {
			buf_append_string(&import->settings, "for=");
			append_words(&import->settings, json_object_get(keys, "list_for"));
			buf_append_char(&import->settings, '\n');
		}
		for (struct slice rest = json_get_text(keys, "list_settings"), line; take_line(&rest, &line);)
			buf_printf(&import->settings, "%.*s\n", SLICE_ARGS(line));
		if (buf_check(&import->check, err) < 0 || buf_check(&import->settings, err) < 0 ||
		    list_choose(view, name, json_get_string(keys, "action"), buf_string(&import->check), &import->list,
				err) < 0)
			return -1;
		import->list.settings.remembered = import->settings.len ? (char *)buf_string(&import->settings) : NULL;
		import->creates = true;
		if (list_recall(view, &import->list, err) < 0 ||
		    listing_batch_choose(&import->transaction->listing_batch, &import->list, err) < 0)
			return -1;
	} else {
		import->list = *found;
	}
	return (import->about_list = describe_list(&import->list)) ? 0 : error_no_memory(err);
}

static int check_list(const struct import *import, const json_t *keys, struct error *err)
{
	static const char *const names[] = { "action", "check", "list_for" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const json_t *ours = json_object_get(import->about_list, names[i]),
			     *theirs = json_object_get(keys, names[i]);

		if (theirs ? !json_equal(ours, theirs) : json_array_size(ours))
			return error_code(err, EBUSY,
					  "this was saved from a list with another `%s` than %s has here, so nothing "
					  "was imported; give its section the setting that the line shows",
					  i < 2 ? names[i] : "for", import->list.settings.name);
	}
	return 0;
}

static bool says_the_same(const struct listing *a, const struct listing *b)
{
	return a->verb == b->verb && a->expires / SECOND == b->expires / SECOND && slice_equal(a->rule, b->rule) &&
	       slice_equal(a->reason, b->reason) && !a->covered.len == !b->covered.len;
}

/* A listing that was read, with what it points to. */
struct saved {
	json_t *keys;
	struct entry entry;
	struct buf covered;
	struct listing listing;
};

static void saved_free(struct saved *saved)
{
	json_decref(saved->keys);
	buf_free(&saved->covered);
}

/* Fills in the rest from the keys. `depth` counts the listings that cover this one. */
static int read_listing(struct import *import, struct saved *saved, unsigned depth, struct error *err)
{
	const json_t *keys = saved->keys;
	struct listing *listing = &saved->listing;
	AUTO(saved_free) struct saved next = { 0 };

	*listing = (struct listing){
		.allow_wide = json_get_flag(keys, "allow_wide") || request_flag(import->request, "allow_wide"),
		.expires = json_get_count(keys, "expires"),
		.author = json_get_string(keys, "author") ? json_get_text(keys, "author") : import->change.author,
		.reason = json_get_text(keys, "reason"),
		.scope = json_get_text(keys, "for"),
		.rule = json_get_text(keys, "do"),
		.made_at = json_get_count(keys, "time")
				   ? json_get_count(keys, "time") + json_get_count(keys, "microseconds") % SECOND
				   : 0,
		.by_trigger = json_get_flag(keys, "by_trigger"),
	};
	while (!json_says(keys, "verb", listing_verb_name(listing->verb)))
		if (++listing->verb == LISTING_FORGET)
			return error_code(err, EINVAL, "'verb' must be add, remove or except");
	list_fill_listing(&import->list, listing);
	if (listing_parse_for(json_get_text(keys, "entry"), listing->roles, &saved->entry, err) < 0)
		return -1;
	listing->entry = entry_slice(&saved->entry);
	if (!json_object_get(keys, "covers") || !listing->expires)
		return 0;
	if (depth == COVERS_MAX)
		return error_code(err, EINVAL, "'covers' is nested more than %d deep", COVERS_MAX);
	if (read_keys(json_object_get(keys, "covers"), &next.keys, err) < 0 ||
	    read_listing(import, &next, depth + 1, err) < 0 ||
	    listing_batch_validate(&import->transaction->listing_batch, &next.listing, err) < 0)
		return -1;
	if (!listing_has_same_row(listing, &next.listing))
		return error_code(err, EINVAL, "'covers' must have the line's own 'entry' and 'for'");
	next.listing.clock = import->change.time;
	listing_cover(&saved->covered, next.listing, listing->expires);
	listing->covered = buf_slice(&saved->covered);
	return buf_check(&saved->covered, err);
}

static int import_line(struct import *import, struct slice text, struct error *err)
{
	struct listing_batch *listing_batch = &import->transaction->listing_batch;
	AUTO(saved_free) struct saved saved = { 0 };

	if (read_line(text, &saved.keys, err) < 0 || (!import->about_list && enter_list(import, saved.keys, err) < 0) ||
	    check_list(import, saved.keys, err) < 0 || read_listing(import, &saved, 0, err) < 0)
		return -1;

	struct listing last, listing = saved.listing;

	listing_uncover(&listing, import->change.time);
	if (!listing_in_force(&listing, import->change.time))
		return import->expired++, 0;

	int found = listing_batch_last(listing_batch, &listing, &last, err);

	if (found > 0 && list_suits(&import->list, &last) && says_the_same(&listing, &last))
		return import->unchanged++, 0;
	import->made++;
	return found < 0 || listing_batch_validate(listing_batch, &listing, err) < 0
		       ? -1
		       : transaction_put(import->transaction, &import->change, listing, found ? &last : NULL, err);
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct import *import = context;
	const struct request *request = import->request;
	uint64_t id;

	import->transaction = transaction;
	import->change = transaction_begin(transaction, "import", slice_of(request->caller.name),
					   request_text(request, "source"));
	for (const struct line *line = import->lines, *end = line + import->count; line < end; line++) {
		if (import_line(import, line->text, err) < 0)
			return error_wrap(err, "line %zu", line->number);
		if (line + 1 < end && strcmp(line[1].list, line->list) == 0)
			continue;
		if (transaction_end(transaction, &id, err) < 0 ||
		    json_push(json_object_get(request->reply, "lists"),
			      json_pack("{ss sb sI sI sI so?}", "list", line->list, "created", import->creates && id,
					"entries", import->made, "unchanged", import->unchanged, "expired",
					import->expired, "change", id ? json_integer((json_int_t)id) : NULL),
			      err) < 0)
			return -1;
		leave_list(import);
	}
	return 0;
}

static int run_import(struct request *request, struct error *err)
{
	AUTO(import_free) struct import import = { request };
	struct db *db = request->service->db;
	char path[PATH_MAX];

	if (staging_find_run(db_dir(db), request_string(request, "staging"), path, err) < 0 ||
	    env_read_file(db_env(db), path, &import.file, err) < 0 || find_lines(&import, err) < 0 ||
	    request_answer(request, json_pack("{s[]}", "lists"), err) < 0)
		return -1;
	return import.count ? transaction_alone(request, plan, &import, err) : 0;
}

const struct request_type export_request = {
	"export",
	RIGHT_OWNER,
	COST_SCAN,
	RESULT_ROWS,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, { "for", TYPE_SCOPE }, { "by_hand", TYPE_FLAG }),
	run_export,
};

/* The lines may be more than a request can hold, so they wait in a staging folder, in the place of a run. */
const struct request_type import_request = {
	"import",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "staging", TYPE_TEXT, .required = true }, { "source", TYPE_REASON }, { "allow_wide", TYPE_FLAG }),
	run_import,
};
