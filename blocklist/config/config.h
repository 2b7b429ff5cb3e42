/* The configuration. Immutable once read, and counted, so that readers can keep it through a reload. */
#pragma once

#include <sys/socket.h>

#include "blocklist/config/endpoint.h"
#include "blocklist/config/families.h"
#include "blocklist/mail/action.h"
#include "blocklist/mail/aliases.h"
#include "blocklist/mail/domain.h"
#include "blocklist/mail/entry.h"
#include "blocklist/mail/postfix_search.h"
#include "blocklist/mail/role.h"
#include "store/store.h"

#define LIST_NAME_MAX 40

struct words {
	char **items;
	size_t count;
};

struct networks {
	struct network *items;
	size_t count;
};

enum exemption { EXEMPT_TRUSTED = 1, EXEMPT_AUTHENTICATED = 2, EXEMPT_ALLOWED = 4, EXEMPT_LOCAL = 8 };

#define EXEMPT_PORTS_MAX 32

/* Whose mail a list spares. */
struct exempt {
	bool given; /* if not, the role's default holds */
	unsigned kinds; /* of enum exemption */
	struct networks networks;
	uint16_t ports[EXEMPT_PORTS_MAX];
	size_t port_count;
};

enum choice { CHOICE_UNSET, CHOICE_NO, CHOICE_YES };

/* Here and below, a string that is unset or empty is NULL. */
struct list_config {
	char name[LIST_NAME_MAX + 1];
	enum action action;
	unsigned roles;
	char *message; /* printable ASCII, short enough for any MTA */
	/* For `update`, as the flags of `load`. */
	char *source, *format, *column, *encoding, *sheet;
	struct words where; /* each is COLUMN=VALUE[,VALUE...] */
	bool force, all_rows, allow_wide, patterns, subdomains;
	enum choice text;
	double shrink_limit, growth_limit; /* 0 if unset */

	bool shadow, verify;
	bool by_name, reverse_name;
	struct postfix_lookup postfix; /* its delimiters are NULL for those of [milter], and may be the word `none` */
	char *after;
	struct exempt exempt;
	struct words scopes; /* the setting `for`, as scope_parse() spells them, in order */
	bool sets_action, sets_check; /* whether its section has those keys */
	char *remembered; /* the settings that outlast its section, as lines of KEY=VALUE */
};

#define ZONE_LISTS_MAX 64

struct zone_config {
	char name[DOMAIN_MAX + 1]; /* as domain_fold() spells it, like the name servers */
	struct words lists, name_servers;
	uint64_t ttl;
};

/* A trigger remembers no more events than this. */
#define TRIGGER_EVENTS_MAX 1000000

/* So many within that time. */
struct frequency {
	uint64_t count, period;
	char text[64];
};

struct trigger_config {
	char name[LIST_NAME_MAX + 1];
	char on[LIST_NAME_MAX + 1]; /* the list whose verdicts it counts; empty for `sent` */
	enum role key;
	struct frequency count, limit;
	char *add;
	uint64_t expires;
	char *origin; /* FILE:LINE */
};

struct config {
	char *path; /* NULL for the built-in defaults */

	struct endpoint listen;
	unsigned socket_mode;
	char *socket_group;
	struct networks trusted_networks;
	char *recipient_delimiter;
	char all_delimiters[32]; /* those and the plus sign, which starts the tag of any sender */
	bool exempt_authenticated;
	struct words exempt_recipients; /* as entry_parse() spells them */
	bool accept_on_error;
	bool shadow;
	struct words protect; /* likewise */
	char *user;
	char *alias_files;
	struct aliases aliases; /* what config_read() has found in them */

	char *control_socket;
	struct endpoint socketmap, metrics, policy, http;

	uint64_t max_listings, max_patterns, max_changes;

	uint64_t audit_keep, audit_max_size;

	char *fleet_url, *fleet_password_file, *fleet_name;

	struct endpoint dns_listen;
	struct networks dns_clients;
	struct zone_config *zones;
	size_t zone_count;
	struct buf resolvers; /* as c-ares takes them: IP:PORT or [IP]:PORT, with commas between and a NUL after */

	/* Complete with names and defaults; `keep` is the audit families' time to live. */
	struct family_options families[FAMILIES];
	uint64_t feed_cache_bytes;
	uint32_t feed_block_size;

	struct list_config *lists; /* by name */
	size_t list_count;
	struct trigger_config *triggers;
	size_t trigger_count;

	atomic_uint holders;
};

/* The option if it is not NULL, else the environment's choice, else the default. The path is NULL if there is none. */
const char *config_choose_path(const char *option);
const char *config_choose_dir(const char *option);

/* Reads the file F, and then the .conf files of the folder F.d. A NULL path gives the defaults. An error starts with
 * FILE:LINE. */
int config_read(const char *path, struct config **config_r, struct error *err);
/* The same for text in memory, which `path` names. */
int config_parse(const char *path, struct slice text, struct config **config_r, struct error *err);
struct config *config_hold(struct config *config);
void config_release(struct config **config);

/* The list's section, or NULL. */
const struct list_config *config_find_list(const struct config *config, const char *name);
/* The section or, for a list that has none, the defaults. The strings are the configuration's. */
struct list_config config_list(const struct config *config, const char *name);

/* NULL if there is none of that name. */
const struct trigger_config *config_find_trigger(const struct config *config, const char *name);
/* Whether a trigger counts that list's verdicts, or for an empty name what is sent. */
bool config_counts(const struct config *config, const char *list);
/* Whether the name, as domain_fold() spells it, is a `protect` domain or lies under one. */
bool config_protects(const struct config *config, struct slice name);

/* The nearest zone that holds the name, which is in lower case; or NULL. */
const struct zone_config *config_find_zone(const struct config *config, struct slice name);
/* Whether any zone names the list. */
bool config_serves_list(const struct config *config, const char *name);
int zone_name_parse(struct slice text, char name_r[DOMAIN_MAX + 1], struct error *err);

/* Gives a list that has no section the settings in its `remembered`. On failure too, the second must free them. */
int list_config_recall(struct list_config *list, struct error *err);
void list_config_forget(struct list_config *list);

int config_control_path(const struct config *config, const char *dir, char path_r[PATH_MAX], struct error *err);
bool networks_contain(const struct networks *networks, struct slice client);
/* The characters that start a recipient's tag. */
static inline const char *config_delimiters(const struct config *config)
{
	return config->recipient_delimiter ? config->recipient_delimiter : "";
}

bool list_is_local_or_allow(struct slice list);
/* Whether it is one of those or `local-clients`, which need no making. */
bool list_is_built_in(struct slice list);
/* Fails with EINVAL unless a list of that name can have that action and check. */
int list_config_check(const struct list_config *list, struct error *err);

/* Fails, saying what a name may be, unless it is a list's. */
int list_name_check(struct slice name, struct error *err);
