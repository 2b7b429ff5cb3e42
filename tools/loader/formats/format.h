/* What each format's reader supplies. Its errors name no place: that is the sink's line. */
#pragma once

#include "base/units.h"
#include "tools/loader/content/sink.h"

/* For a line, a CSV record and a JSON string alike. */
#define FEED_LINE_MAX MIB

struct parse {
	const struct feed_options *options;
	struct sink sink;
	uint64_t first_line; /* those above it are titles, and are passed over */
	bool is_spreadsheet; /* so it is no JSON, and if it has tabs, nothing else separates cells */
	void *state; /* zeroed, of the format's `state_size` */
};

struct format {
	size_t state_size;
	/* Returns 1 to read the input, 0 if the sample is of another format (never when `chosen`), or -1. */
	int (*open)(struct parse *parse, struct slice sample, bool chosen);
	/* One of these two: each line in UTF-8 without its LF, or the text in pieces of any length. */
	int (*line)(struct parse *parse, struct slice line);
	int (*bytes)(struct parse *parse, struct slice text);
	/* Optional. `finish` returns 1 if it has more for another chunk. `close` follows every `open`. */
	int (*finish)(struct parse *parse);
	void (*close)(struct parse *parse);
	bool has_columns; /* for --where */
};

extern const struct format format_export, format_json, format_spamassassin, format_hosts, format_headed_table,
	format_access, format_table, format_tsv, format_plain, format_rpz, format_adblock, format_dnsmasq,
	format_rbldnsd, format_hash, format_pcre, format_regexp, format_cidr;

/* A line of a plain list. It may be a stray line of one of the formats below, and then means what it would there. */
int plain_line(struct slice line, struct sink *sink);

/* Each takes a trimmed line. */
bool is_spamassassin_line(struct slice line);
int spamassassin_line(struct slice line, struct sink *sink);
bool is_hosts_line(struct slice line);
int hosts_line(struct slice line, struct sink *sink);
bool is_rpz_line(struct slice line);
int rpz_line(struct slice line, struct sink *sink);
bool is_adblock_line(struct slice line);
int adblock_line(struct slice line, struct sink *sink);
bool is_dnsmasq_line(struct slice line);
int dnsmasq_line(struct slice line, struct sink *sink);
/* True only where the words after the key can hardly be a note. */
bool is_access_line(struct slice line);
int access_line(struct slice line, struct sink *sink);

/* Whether a name that is sent to this IP address is blocked. */
bool is_nowhere(struct slice address);
