/* Cutting a line or a cell into words. `Name <address>` is one piece, and so is a network that is written in words. */
#pragma once

#include "blocklist/mail/classify.h"
#include "blocklist/mail/range.h"
#include "blocklist/mail/role.h"

/* Only a list of clients has entries of this shape, which shape_of() does not know. */
#define SHAPE_NETWORK SHAPES

struct piece {
	struct slice raw, text; /* with and without its quotes or brackets */
	enum shape shape;
	bool after_separator, after_semicolon;
	bool excepted; /* a ! stood before it */
	enum pair pair; /* what an IP address makes with the next */
};

struct pieces {
	struct slice rest;
	bool has_brackets, takes_networks;
};

bool separates_pieces(char c);

/* `roles` are those that the list checks. */
struct pieces pieces_of(struct slice text, unsigned roles);
/* Likewise, without quotes around the whole, and without a bullet, a row number or a date in front. */
struct pieces pieces_of_line(struct slice text, unsigned roles);
/* False at the end or at a comment. */
bool pieces_next(struct pieces *pieces, struct piece *piece_r);
