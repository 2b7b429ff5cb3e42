/* The syntax of an SPF record (RFC 7208, section 12). Any bytes will do. */
#pragma once

#include "base/buf.h"
#include "blocklist/mail/envelope.h"
#include "blocklist/mail/network.h"

/* The mechanisms, and then the modifiers. */
enum term_kind {
	TERM_ALL,
	TERM_IP4,
	TERM_IP6,
	TERM_INCLUDE,
	TERM_EXISTS,
	TERM_PTR,
	TERM_A,
	TERM_MX,
	TERM_REDIRECT,
	TERM_EXP,
	TERM_UNKNOWN,
};

struct term {
	enum term_kind kind;
	enum spf_result qualifier;
	struct slice domain; /* with its macros; empty for the record's own */
	struct network address; /* of ip4 and ip6 */
	unsigned prefix4, prefix6; /* as in a struct network */
};

/* False if the word is no term. */
bool term_parse(struct slice word, struct term *term_r);
/* Whether all its terms are sound, and no modifier comes twice. `terms` is what follows the version. */
bool record_is_sound(struct slice terms);

/* A macro, or the text up to the next one. */
struct piece {
	struct slice text;
	char letter; /* 0 for text */
	size_t parts; /* how many to keep, from the right */
	bool reversed;
	struct slice delimiters;
};

/* Takes the next one off `rest`, which is not empty. False if it is malformed. */
bool piece_take(struct slice *rest, struct piece *piece_r);
/* Appends what the macro makes of its letter's value. */
void piece_expand(const struct piece *piece, struct slice value, struct buf *out);
