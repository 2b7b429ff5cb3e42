/*
 * What `bloomgate export` prints:
 *
 *	# bloomgate export version=1 digest=md5 kinds=5
 *	ENTRY-OR-KEY
 *	ENTRY-OR-KEY<tab>DUNNO
 *	# bloomgate end entries=2
 *
 * A key is 32 hex digits. `kinds` holds the `enum entry_kind` bits of the keys, and is 0 where there is only text.
 * DUNNO marks an exception, as it would in an access map of either sense.
 */
#pragma once

#include "blocklist/address/digest.h"
#include "tools/loader/formats/format.h"

void export_write_start(struct buf *out, enum digest_kind digest, unsigned kinds);
void export_write_text(struct buf *out, struct slice entry, enum mark mark);
void export_write_key(struct buf *out, struct key128 key, enum mark mark);
void export_write_end(struct buf *out, uint64_t count);

/* As feed_reader_declares(), for a parse of this format. */
bool export_declares(const struct parse *parse, enum digest_kind *digest_r, unsigned *kinds_r);

struct view;

int export_list(const struct view *view, const char *name, int (*write)(struct slice bytes, struct error *err),
		struct error *err);
