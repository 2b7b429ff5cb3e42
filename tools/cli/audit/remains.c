#include "tools/cli/audit/remains.h"

#include "base/words.h"
#include "blocklist/mail/person.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/lists/feed_text.h"
#include "store/repair.h"

#define USE_LISTINGS "give --listings to erase that too"

struct search_state {
	struct person person;
	json_t *sentences;
	struct buf text, scratch;
	bool named; /* in the place in hand */
};

static void search_state_free(struct search_state *search)
{
	buf_free(&search->text);
	buf_free(&search->scratch);
}

/* Returns 1, to go on, until a text has named the person. */
static int look(struct search_state *search, struct slice text)
{
	buf_clear(&search->scratch);
	search->named |= person_redact(&search->person, text, &search->scratch);
	return !search->named;
}

/* Ends the search of one place. */
static int note(struct search_state *search, const char *place, const char *name, const char *advice, struct error *err)
{
	bool named = search->named;

	search->named = false;
	return named ? json_push(search->sentences,
				 json_sprintf("the %s%s still names the address; %s", place, name, advice), err)
		     : 0;
}

static int search_listing(void *search, const struct listing *listing, struct error *err)
{
	return look(search, listing->entry) && look(search, listing->scope) && look(search, listing->author) &&
	       look(search, listing->reason) && look(search, listing->rule) && look(search, listing->covered);
}

static int search_change(void *search, const struct change_record *change, struct error *err)
{
	return look(search, change->entry) && look(search, change->scope) && look(search, change->author) &&
	       look(search, change->reason);
}

static int search_token(void *search, const struct token *token, struct error *err)
{
	look(search, slice_of(token->name));
	look(search, slice_of(token->scope));
	return note(search, "token ", token->name, "`bloomgate token revoke` deletes it", err);
}

/* The address with a tag sorts near the address, after the part that they share. */
static int search_feed(struct search_state *search, const struct view *view, const struct list *list, struct error *err)
{
	AUTO(feed_text_close) struct feed_text *text = NULL;
	struct slice address = entry_slice(&search->person.address);
	struct slice user = slice_make(address.data, address.len - after_last(address, '@').len - 1);
	struct feed_text_item item;
	int more = feed_text_open(view, list, user, &text, err) < 0 ? -1 : 1;

	while (more > 0 && (more = feed_text_next(text, &item, err)) > 0)
		more = slice_starts_with(item.entry, user) && look(search, item.entry);
	return more;
}

static int search_list(struct search_state *search, const struct view *view, const struct list *list, bool thorough,
		       struct error *err)
{
	const char *name = list->settings.name;
	const struct scan_range range = { .prefix = slice_make(name, strlen(name) + 1), .all_versions = true };

	buf_clear(&search->text);
	if (listings_scan(view->store, FAMILY_LISTINGS, &range, search_listing, search, err) < 0 ||
	    note(search, "list ", name,
		 thorough ? "it is in a pattern, whose history only `bloomgate drop` deletes" : USE_LISTINGS,
		 err) < 0 ||
	    (!thorough && search_feed(search, view, list, err) < 0) ||
	    note(search, "feed of the list ", name, "give --listings to keep only its digest", err) < 0 ||
	    feed_patterns_read(&list->note.current, list->bulk, &search->text, err) < 0)
		return -1;
	if (list->note.history)
		json_append_line(&search->text, list->note.history);
	look(search, buf_slice(&search->text));
	look(search, slice_of(list->recalled ? list->settings.remembered : NULL));
	return note(search, "list ", name,
		    "it is in its feed's patterns, its past loads or the settings that it remembers", err);
}

/* A damaged file cannot be searched with certainty. */
static int note_damaged_folders(const char *dir, json_t *sentences, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };

	if (env_list_dir(env_system(), dir, &names, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1)
		if (slice_starts_with(slice_of(names.data + at), slice_of(DAMAGED_PREFIX)) &&
		    json_push(sentences,
			      json_sprintf("the folder %s in the state directory may still have the address; delete it",
					   names.data + at),
			      err) < 0)
			return -1;
	return 0;
}

/* The lists are touched only on request: erasing a suppressed recipient must not start their mail again. */
int remains_find(struct cli *cli, const char *address, const struct buf *configuration, json_t *sentences,
		 struct error *err)
{
	AUTO(search_state_free) struct search_state search = { .sentences = sentences };
	const struct view *view = admin_view(&cli->admin, err);
	bool thorough = cli_flag(cli, "listings");

	if (!view || note_damaged_folders(cli->admin.dir, sentences, err) < 0)
		return -1;
	if (entry_parse(slice_of(address), &search.person.address))
		return 0;
	search.person.delimiters = view->config->all_delimiters;
	if (token_each(view->store, search_token, &search, err) < 0)
		return -1;
	for (size_t i = 0; i < view->list_count; i++)
		if (search_list(&search, view, &view->lists[i], thorough, err) < 0)
			return -1;
	if (change_log_each(view->store, UINT64_MAX, search_change, &search, err) < 0 ||
	    note(&search, "log of changes", "", thorough ? "it is in a pattern" : USE_LISTINGS, err) < 0)
		return -1;
	look(&search, buf_slice(configuration));
	return note(&search, "configuration", "", "erase does not edit it", err);
}
