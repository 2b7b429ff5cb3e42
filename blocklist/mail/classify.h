/*
 * What a text looks like, for `add` and for every format alike. Whether it is a valid entry is for entry_parse() to
 * say, so that a bad one is reported.
 */
#pragma once

#include "base/slice.h"

enum shape {
	SHAPE_NONE,
	SHAPE_ADDRESS, /* any entry with an @ */
	SHAPE_DOMAIN, /* under a real top-level domain, unlike a date, a version or most file names */
	SHAPE_DIGEST,
	SHAPES,
};

enum shape shape_of(struct slice word);

/* Whether it is a top-level domain in lower case, such as `com`. */
bool is_top_level_domain(struct slice word);

/* Whether someone may have meant it as an entry: it has a shape, or it is a name with a dot or a long run of hex. */
bool may_be_entry(struct slice word);

/* The usual case, told quickly: such a word in ASCII, with nothing in it that could quote, part or comment. */
bool is_bare_entry(struct slice text);

/* An IPv4 or IPv6 address or network, in any of the ways that maps write them. */
bool is_ip_address(struct slice word);
bool is_digest(struct slice word);
/* /pattern/flags */
bool is_regular_expression(struct slice text);
/* An entry that was mistyped, or disguised against harvesters: `bad[.]example`, `ann at spam.example`. */
bool is_mangled_entry(struct slice text);
