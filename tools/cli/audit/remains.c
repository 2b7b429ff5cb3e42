#include "tools/cli/audit/remains.h"

#include "base/words.h"
#include "blocklist/mail/person.h"
#include "blocklist/state/changes/log.h"
#include "blocklist/state/lists/feed_patterns.h"
#include "blocklist/state/lists/feed_text.h"
#include "store/repair.h"

struct search_state {
	struct person person;
	json_t *sentences;
	struct buf text, scratch;
};

static void search_state_free(struct search_state *search)
{
	buf_free(&search->text);
	buf_free(&search->scratch);
}

/* Notes the sentence, which it takes over, if `text` names the person, and empties that. */
static int note(struct search_state *search, json_t *sentence, struct error *err)
{
	AUTO(json_decrefp) json_t *held = sentence;
	bool named = person_redact(&search->person, buf_slice(&search->text), &search->scratch);

	if (buf_check(&search->text, err) < 0 || (named && json_push(search->sentences, json_incref(held), err) < 0))
		return -1;
	buf_clear(&search->text);
	buf_clear(&search->scratch);
	return 0;
}

/* Stops at the first that names the person, which stays in `text`. */
static int go_on(struct search_state *search, const struct slice *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (person_redact(&search->person, texts[i], &search->scratch)) {
			buf_append_slice(&search->text, texts[i]);
			return 0;
		}
	}
	return 1;
}

static int search_listing(void *search, const struct listing *listing, struct error *err)
{
	const struct slice texts[] = { listing->entry, listing->scope, listing->author, listing->reason,
				       listing->rule };

	return go_on(search, texts, COUNT_OF(texts));
}

static int search_change(void *search, const struct change_record *change, struct error *err)
{
	const struct slice texts[] = { change->entry, change->scope, change->author, change->reason };

	return go_on(search, texts, COUNT_OF(texts));
}

static int search_token(void *context, const struct token *token, struct error *err)
{
	struct search_state *search = context;

	buf_printf(&search->text, "%s %s", token->name, token->scope);
	return note(
		search,
		json_sprintf("the token %s still has the address; `bloomgate token revoke` deletes it", token->name),
		err);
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
		more = slice_starts_with(item.entry, user) && go_on(search, &item.entry, 1);
	return more;
}

static int search_list(struct search_state *search, const struct view *view, const struct list *list, bool thorough,
		       struct error *err)
{
	const char *name = list->settings.name;
	const struct scan_range range = { .prefix = slice_make(name, strlen(name) + 1), .all_versions = true };

	if (listings_scan(view->store, FAMILY_LISTINGS, &range, search_listing, search, err) < 0 ||
	    note(search,
		 json_sprintf("the list %s still names the address in a listing made by hand; %s", name,
			      thorough ? "that is a pattern, which only `bloomgate drop` deletes with its history"
				       : "give --listings to erase that too"),
		 err) < 0 ||
	    (!thorough && search_feed(search, view, list, err) < 0) ||
	    note(search,
		 json_sprintf("the feed of the list %s still holds the address as text; give --listings to keep only "
			      "its digest",
			      name),
		 err) < 0 ||
	    feed_patterns_read(&list->note.current, list->bulk, &search->text, err) < 0)
		return -1;
	if (list->note.history)
		json_append_line(&search->text, list->note.history);
	buf_append_slice(&search->text, slice_of(list->recalled ? list->settings.remembered : NULL));
	return note(search,
		    json_sprintf("the list %s still has the address in its feed's patterns, its loads or the settings "
				 "that it remembers",
				 name),
		    err);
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
	    note(&search,
		 json_sprintf("the log of changes still names the address%s",
			      thorough ? ", in a pattern" : "; give --listings to erase that too"),
		 err) < 0)
		return -1;
	buf_append_slice(&search.text, buf_slice(configuration));
	return note(&search, json_string("the configuration still names the address"), err);
}
