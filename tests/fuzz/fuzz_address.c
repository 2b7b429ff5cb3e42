/* The input as an entry and as a sender. */
#include "blocklist/mail/search.h"
#include "tests/fuzz/fuzz.h"

static bool has_key(const struct search *search, struct slice text)
{
	for (size_t i = 0; i < search->count; i++)
		if (slice_equal(search_key_text(search, &search->keys[i]), text))
			return true;
	return false;
}

/* An entry's spelling is final, and the entry matches a sender who writes it. */
static void check_entry(const struct entry *entry)
{
	struct search search = { 0 };
	struct buf sender = { 0 };
	struct entry again;
	struct error err;

	if (entry_parse(entry_slice(entry), &again) || again.kind != entry->kind ||
	    !slice_equal(entry_slice(&again), entry_slice(entry)))
		abort();
	buf_printf(&sender, "%s%s", entry->kind & (ENTRY_DOMAIN | ENTRY_SUBDOMAINS) ? "a@" : "", entry->text);
	if (search_add(&search, buf_slice(&sender), entry->kind, &err) < 0 || !has_key(&search, entry_slice(entry)))
		abort();
	buf_free(&sender);
	search_free(&search);
}

static void check_sender(struct slice text)
{
	struct search tuned = { 0 }, plain = { 0 };
	unsigned kinds = ENTRY_PLAIN_KINDS | (text.len % 2 ? ENTRY_PUBLISHED : 0);
	struct error err;

	if (search_add(&tuned, text, kinds, &err) < 0 || search_add_plain(&plain, text, kinds, &err) < 0 ||
	    tuned.count != plain.count)
		abort();
	for (size_t i = 0; i < plain.count; i++)
		if (!slice_equal(search_key_text(&tuned, &tuned.keys[i]), search_key_text(&plain, &plain.keys[i])))
			abort();
	search_free(&tuned);
	search_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice text = slice_make(data, size);
	char lower[ENTRY_MAX + 1];
	struct entry entry;
	bool parsed = !entry_parse_plain(text, &entry);

	if (entry_fold_simple_address(text, lower) &&
	    !(parsed && slice_equal(entry_slice(&entry), slice_make(lower, size))))
		abort();
	if (parsed)
		check_entry(&entry);
	check_sender(text);
	return 0;
}
