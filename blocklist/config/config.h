/* The configuration. Immutable once read, and counted, so that readers can keep it through a reload. */
#pragma once

#include <sys/socket.h>

#include "blocklist/action.h"
#include "blocklist/address/entry.h"
#include "blocklist/config/endpoint.h"
#include "blocklist/families.h"
#include "blocklist/role.h"
#include "store/store.h"

#define LIST_NAME_MAX 40

struct words {
	char **items;
	size_t count;
};

struct network {
	uint8_t address[16]; /* IPv4 as ::ffff:a.b.c.d */
	uint8_t prefix;
};

/* Here and below, a string that is unset or empty is NULL. */
struct list_config {
	char name[LIST_NAME_MAX + 1];
	enum action action;
	unsigned roles;
	char *message; /* printable ASCII, short enough for any MTA */
	/* For `update`, as the flags of `load`. */
	char *source, *format, *column, *encoding, *sheet;
	struct words where; /* each is COLUMN=VALUE[,VALUE...] */
	bool force, allow_wide;
};

struct config {
	char *path; /* NULL for the built-in defaults */

	struct endpoint listen;
	unsigned socket_mode;
	char *socket_group;
	struct network *trusted_networks;
	size_t trusted_network_count;
	bool exempt_authenticated;
	struct words exempt_recipients; /* as entry_parse() spells them */
	bool accept_on_error;
	bool shadow;
	struct words protect; /* likewise */
	char *user;

	char *control_socket;
	struct endpoint socketmap, metrics, policy, http;

	uint64_t audit_keep, audit_max_size;

	char *fleet_url, *fleet_password_file, *fleet_name;

	/* Complete with names and defaults; `keep` is the audit families' time to live. */
	struct family_options families[FAMILIES];
	uint64_t feed_cache_bytes;
	uint32_t feed_block_size;

	struct list_config *lists; /* by name */
	size_t list_count;

	atomic_uint holders;
};

/* The option if it is not NULL, else the environment's choice, else the default. The path is NULL if there is none. */
const char *config_choose_path(const char *option);
const char *config_choose_dir(const char *option);

/* A NULL path gives the defaults. An error starts with FILE:LINE. */
int config_read(const char *path, struct config **config_r, struct error *err);
/* The same for text in memory, which `path` names. */
int config_parse(const char *path, struct slice text, struct config **config_r, struct error *err);
struct config *config_hold(struct config *config);
void config_release(struct config **config);

/* The list's section, or NULL. */
const struct list_config *config_find_list(const struct config *config, const char *name);
/* The section or, for a list that has none, the defaults. The strings are the configuration's. */
struct list_config config_list(const struct config *config, const char *name);

int config_control_path(const struct config *config, const char *dir, char path_r[PATH_MAX], struct error *err);
bool config_trusts(const struct config *config, const struct sockaddr *client);

/* Fails, saying what a name may be, unless it is a list's. */
int list_name_check(struct slice name, struct error *err);
