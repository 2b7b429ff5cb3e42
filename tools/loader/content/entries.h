/*
 * The entries in a line, a cell or a JSON string. If it holds only entries, all count. Otherwise only the first word
 * does and the rest is a note, in which any address outside a comment or parentheses is reported.
 */
#pragma once

#include "tools/loader/content/pieces.h"
#include "tools/loader/content/sink.h"

/* A HELO name or a login, which has no shape to know it by. */
static inline bool takes_any_word(unsigned roles)
{
	return role_type(roles)->kinds & ENTRY_LITERAL;
}

/* The usual case, told quickly: is_bare_entry(), or in a list of clients an IPv4 address or network. */
bool is_lone_entry(struct slice text, unsigned roles);

int entries_emit(struct slice text, enum key_state state, struct sink *sink);

struct entries_summary {
	struct slice first; /* the first word, or the address of the first `Name <address>` */
	enum shape shape; /* of that, or SHAPE_NETWORK */
	size_t count, networks; /* of the entries before any note; the second are among the first */
	bool has_note, note_has_address;
};

/* `roles` are those that the list checks. */
struct entries_summary entries_summarise(struct slice text, unsigned roles);

/* SHAPE_NONE unless the text holds only entries. */
enum shape entries_shape(struct slice text, unsigned roles);

/* Takes the next word, `Name <address>` or network off `rest`, as it is written. False at the end or at a comment. */
bool entries_take(struct slice *rest, unsigned roles, struct slice *entry_r);
