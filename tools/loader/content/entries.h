/*
 * The entries in a line, a cell or a JSON string. If it holds only entries, all count. Otherwise only the first word
 * does and the rest is a note, in which any address outside a comment or parentheses is reported.
 */
#pragma once

#include "blocklist/mail/classify.h"
#include "tools/loader/content/sink.h"

int entries_emit(struct slice text, enum key_state state, struct sink *sink);

struct entries_summary {
	struct slice first; /* the first word, or the address of the first `Name <address>` */
	enum shape shape; /* of that */
	size_t count; /* of the entries before any note */
	bool has_note, note_has_address;
};

struct entries_summary entries_summarise(struct slice text);

/* SHAPE_NONE unless the text holds only entries. */
enum shape entries_shape(struct slice text);
