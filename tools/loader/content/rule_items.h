/* The items that are more than an address or a domain: networks, patterns, and entries with an action of their own. */
#pragma once

#include "blocklist/mail/network.h"
#include "blocklist/mail/pattern.h"
#include "tools/loader/content/phrases.h"
#include "tools/loader/content/sink.h"

/* What an export says of its feed that its keys do not show. The text of an ITEM_TRAITS. */
struct feed_traits {
	struct prefixes prefixes;
	bool is_postfix;
};

static inline void feed_traits_merge(struct feed_traits *traits, const struct feed_traits *more)
{
	prefixes_merge(&traits->prefixes, &more->prefixes);
	traits->is_postfix |= more->is_postfix;
}

/* An ITEM_RULE. The action is as the file has it. */
int sink_rule(struct sink *sink, struct slice entry, struct slice action, bool counted);
/* An ITEM_PATTERN, whose rule likewise. */
int sink_pattern(struct sink *sink, const struct pattern_line *line);
int sink_traits(struct sink *sink, const struct feed_traits *traits);
/* Skips a line that could never match. */
int sink_inert(struct sink *sink, struct slice text, const char *cause);

/* The parts of an ITEM_PATTERN; or of an ITEM_RULE, with the entry as `shown` and no regex. */
struct pattern_line rule_item_line(const struct feed_item *item);

enum regex_fitness { REGEX_SOUND, REGEX_FAULTY, REGEX_TOO_LARGE };

/* Gives the number of its groups, or else why it cannot be used. */
enum regex_fitness regex_examine(struct slice regex, unsigned *groups_r, struct phrases *phrases, const char **cause_r);

/* The length of the quoted or bracketed run that the text starts with; 1 if it is not closed soon. */
size_t enclosed_length(struct slice text, char closer);
/* Takes the first word off the line, keeping a /regular expression/ or what is in quotes together. */
struct slice take_key_word(struct slice *line);
/* Whether the word looks like one. Two stars in front are Markdown's. */
bool is_regex(struct slice word);
bool is_glob(struct slice word);

#define LABEL_MAX 63
/* One label of a domain. */
bool is_label(struct slice word);
