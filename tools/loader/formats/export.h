/*
 * What `bloomgate export` prints:
 *
 *	# bloomgate export version=1 digest=md5 kinds=5
 *	ENTRY-OR-KEY
 *	ENTRY-OR-KEY<tab>DUNNO
 *	# bloomgate end entries=2
 *
 * A key is 32 hex digits. `kinds` holds the `enum entry_kind` bits of the keys, and is 0 where there is only text.
 * DUNNO makes an exception, as it would in an access map of either sense.
 *
 * A list that holds more than addresses and domains gets version 2. Its first line also has `check`, and where they
 * apply `action=map`, `postfix=1` and `prefixes`, in hex. In a map, an entry's rule follows its tab. A line of the
 *table of patterns is a tab, and then the line as pattern.h encodes it.
 */
#pragma once

#include "blocklist/mail/digest.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/formats/format.h"

struct export_head {
	enum digest_kind digest;
	unsigned kinds; /* of its keys */
	unsigned roles; /* 0 for version 1 */
	bool is_map;
	struct feed_traits traits;
};

void export_write_start(struct buf *out, const struct export_head *head);
/* The entry may end in a tab and its rule. */
void export_write_text(struct buf *out, struct slice entry, enum key_state state);
void export_write_pattern(struct buf *out, const struct pattern_line *line);
void export_write_key(struct buf *out, struct key128 key, enum key_state state);
void export_write_end(struct buf *out, uint64_t count);

/* As feed_reader_declares(), for a parse of this format. */
bool export_declares(const struct parse *parse, enum digest_kind *digest_r, unsigned *kinds_r);

struct list;
struct view;

/* Counts the listings for a scope, which every format leaves out. Fails if a load would give other verdicts. */
int export_survey(const struct view *view, const struct list *list, uint64_t *scoped_r, struct error *err);
/* For a list that has passed that. */
int export_list(const struct view *view, const char *name, int (*write)(struct slice bytes, struct error *err),
		struct error *err);
