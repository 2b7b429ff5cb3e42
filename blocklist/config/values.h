/* The sorts of value that a setting can have. */
#pragma once

#include "blocklist/config/config.h"

#define WORD_SEPARATORS " \t,"

struct value_type {
	/* Fills a field that is zero. An error never repeats text that could hold a password. */
	int (*parse)(const char *text, void *field, struct error *err);
	void (*release)(void *field); /* or NULL */
	bool is_list; /* it may go on over indented lines, and a second line with its key adds to the first */
	bool is_prose; /* likewise it may go on, and a ; or # in it starts no comment */
	bool is_lines; /* a list whose items are whole lines */
};

extern const struct value_type value_switch, value_on_error; /* bool */
extern const struct value_type value_mode, value_roles; /* unsigned */
extern const struct value_type value_action;
extern const struct value_type value_block_size, value_versions; /* uint32_t */
extern const struct value_type value_count, value_size, value_duration, value_optional_duration; /* uint64_t */
extern const struct value_type value_socket, value_optional_socket, value_dns_socket; /* struct endpoint */
extern const struct value_type value_list_names, value_host_names; /* struct words */
extern const struct value_type value_entries, value_domains, value_scopes, value_conditions; /* struct words */
extern const struct value_type value_networks, value_exempt, value_resolvers, value_choice;
extern const struct value_type value_trigger_event, value_trigger_key, value_frequency;
extern const struct value_type value_shrink_limit, value_growth_limit; /* double */
/* char *, which stays NULL if the text is empty */
extern const struct value_type value_text, value_word, value_paths, value_format, value_message, value_source;
extern const struct value_type value_socket_path, value_fleet_url, value_delimiters, value_list_name;

/* As `load --format` takes them. */
#define FEED_FORMATS \
	"plain csv tsv json access spamassassin hosts rpz adblock dnsmasq rbldnsd xlsx hash pcre regexp cidr export"
#define FEED_FORMAT_ALIASES "text lines rspamd jsonl ndjson postfix sendmail"
