#include "blocklist/config/config.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "base/words.h"
#include "blocklist/config/pending.h"

#define DEFAULT_DIR "/var/lib/bloomgate"

static const char *option_or_variable(const char *option, const char *variable)
{
	const char *value = getenv(variable);

	return option ? option : value && *value ? value : NULL;
}

const char *config_choose_path(const char *option)
{
	const char *path = option_or_variable(option, "BLOOMGATE_CONFIG");

	/* A file that cannot be reached is not a missing one: reading it will say why. */
	if (!path &&
	    (access(CONFIG_DEFAULT_PATH, F_OK) == 0 || errno != ENOENT || access(CONFIG_DEFAULT_PATH ".d", F_OK) == 0))
		return CONFIG_DEFAULT_PATH;
	return path;
}

const char *config_choose_dir(const char *option)
{
	const char *dir = option_or_variable(option, "BLOOMGATE_DIR");

	return dir ? dir : DEFAULT_DIR;
}

int list_name_check(struct slice name, struct error *err)
{
	bool sound = name.len && name.len <= LIST_NAME_MAX;

	for (size_t i = 0; sound && i < name.len; i++) {
		char c = name.data[i];

		sound = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (i && (c == '.' || c == '_' || c == '-'));
	}
	if (sound)
		return 0;
	name.len = name.len < 80 ? name.len : 80;
	return error_set(err,
			 "'%.*s' cannot name a list; use up to %d of a-z 0-9 . _ -, starting with a letter or digit",
			 SLICE_ARGS(name), LIST_NAME_MAX);
}

static int blame(const struct pending_section *written, size_t place, struct error *err)
{
	return error_wrap(err, "%s:%u: %s", written->values[place].path, written->values[place].line,
			  config_sections[written->id].settings[place].key);
}

/* Fills the section's struct from what was written, which may be NULL, and from the defaults. */
static int apply(enum section_id id, struct pending_section *written, const char *const *initial, void *target,
		 struct error *err)
{
	for (size_t i = 0; i < config_sections[id].count; i++) {
		const struct setting *setting = &config_sections[id].settings[i];
		bool given = written && written->values[i].line;
		const char *text = setting->initial || !initial ? setting->initial : initial[i];

		if (given)
			text = buf_string(&written->values[i].text);
		if (text && setting->type->parse(text, (char *)target + setting->offset, err) < 0)
			return given ? blame(written, i, err) : -1;
	}
	return 0;
}

static void release_fields(enum section_id id, void *target)
{
	for (size_t i = 0; i < config_sections[id].count; i++) {
		const struct setting *setting = &config_sections[id].settings[i];

		if (setting->type->release)
			setting->type->release((char *)target + setting->offset);
	}
}

static bool always_allows(const char *name)
{
	return strcmp(name, "allow") == 0;
}

bool list_is_local_or_allow(struct slice list)
{
	return slice_equal(list, slice_of("local")) || slice_equal(list, slice_of("allow"));
}

bool list_is_built_in(struct slice list)
{
	return list_is_local_or_allow(list) || slice_equal(list, slice_of("local-clients"));
}

/* The sender that people see, block and allow is the From address. */
static unsigned usual_roles(const char *name)
{
	if (list_is_local_or_allow(slice_of(name)))
		return ROLE_ENVELOPE | ROLE_FROM;
	return list_is_built_in(slice_of(name)) ? ROLE_CLIENT : ROLE_ENVELOPE;
}

int list_config_check(const struct list_config *list, struct error *err)
{
	if (always_allows(list->name) && list->action != ACTION_ALLOW)
		return error_code(err, EINVAL,
				  "the list named allow always allows; give a list that does otherwise another name");
	if (list->action == ACTION_ALLOW && (list->roles & ~roles_with(TRAIT_CAN_ALLOW)))
		return error_code(err, EINVAL,
				  "list %s allows, which only the envelope sender, From and the client can; set check "
				  "= envelope from",
				  list->name);
	return 0;
}

static int note_remembered(struct pending_section *written, struct list_config *list, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < config_sections[SECTION_LIST].count; i++)
		if (config_sections[SECTION_LIST].settings[i].remembered && written->values[i].text.len)
			buf_printf(&text, "%s=%s\n", config_sections[SECTION_LIST].settings[i].key,
				   buf_string(&written->values[i].text));
	return buf_check(&text, err) < 0 ? -1 : value_text.parse(buf_string(&text), &list->remembered, err);
}

int list_config_recall(struct list_config *list, struct error *err)
{
	const struct section *section = &config_sections[SECTION_LIST];
	AUTO(buf_free) struct buf text = { 0 };

	for (const struct setting *setting = section->settings; setting < section->settings + section->count;
	     setting++) {
		for (struct slice rest = slice_of(list->remembered), line;
		     setting->remembered && take_line(&rest, &line);) {
			if (!take_prefix(&line, setting->key) || !take_prefix(&line, "="))
				continue;
			buf_clear(&text);
			buf_append_slice(&text, line);
			if (buf_check(&text, err) < 0 ||
			    setting->type->parse(buf_string(&text), (char *)list + setting->offset, err) < 0)
				return error_wrap(err, "the `%s` of list %s", setting->key, list->name);
			break;
		}
	}
	return 0;
}

void list_config_forget(struct list_config *list)
{
	release_fields(SECTION_LIST, list);
}

static int apply_list(struct pending_section *written, struct list_config *list, struct error *err)
{
	slice_copy(slice_of(written->name), list->name, sizeof(list->name));
	if (apply(SECTION_LIST, written, NULL, list, err) < 0 || note_remembered(written, list, err) < 0)
		return -1;
	list->sets_action = written->values[LIST_ACTION].line;
	list->sets_check = written->values[LIST_CHECK].line;
	if (!list->sets_check)
		list->roles = usual_roles(list->name);
	if (always_allows(list->name) && !list->sets_action)
		list->action = ACTION_ALLOW;
	if (list_config_check(list, err) < 0)
		return blame(written, list->action == ACTION_ALLOW ? LIST_CHECK : LIST_ACTION, err);
	return 0;
}

static int check_order(const struct config *config, const struct pending_config *pending, struct error *err)
{
	for (const struct list_config *list = config->lists; list < config->lists + config->list_count; list++) {
		const char *after = list->after;

		for (size_t steps = 0; after && steps <= config->list_count; steps++) {
			if (strcmp(after, list->name) != 0) {
				after = config_list(config, after).after;
				continue;
			}
			error_fill(err, 0, "this makes a loop, in which the list %s comes after itself", list->name);
			return blame(pending_find(pending, SECTION_LIST, list->name), LIST_AFTER, err);
		}
	}
	return 0;
}

static int compare_lists(const void *a, const void *b)
{
	return strcmp(((const struct list_config *)a)->name, ((const struct list_config *)b)->name);
}

static int apply_lists(struct config *config, const struct pending_config *pending, struct error *err)
{
	config->lists = calloc(pending->count + 1, sizeof(*config->lists));
	if (!config->lists)
		return error_no_memory(err);
	for (size_t i = 0; i < pending->count; i++)
		if (pending->sections[i].id == SECTION_LIST &&
		    apply_list(&pending->sections[i], &config->lists[config->list_count++], err) < 0)
			return -1;
	qsort(config->lists, config->list_count, sizeof(*config->lists), compare_lists);
	return check_order(config, pending, err);
}

static int apply_zones(struct config *config, const struct pending_config *pending, struct error *err)
{
	if (!(config->zones = calloc(pending->count + 1, sizeof(*config->zones))))
		return error_no_memory(err);
	for (size_t i = 0; i < pending->count; i++) {
		struct pending_section *written = &pending->sections[i];
		struct zone_config *zone = &config->zones[config->zone_count];

		if (written->id != SECTION_ZONE)
			continue;
		config->zone_count++;
		slice_copy(slice_of(written->name), zone->name, sizeof(zone->name));
		if (apply(SECTION_ZONE, written, NULL, zone, err) < 0)
			return -1;
		if (!zone->lists.count)
			return error_set(err, "%s:%u: the zone %s serves no list; add list = NAME", written->path,
					 written->line, zone->name);
		for (size_t j = 0; j < zone->name_servers.count; j++) {
			if (config_find_zone(&(struct config){ .zones = zone, .zone_count = 1 },
					     slice_of(zone->name_servers.items[j]))) {
				error_fill(err, 0, "the zone has no address for a host within it; name one outside it");
				return blame(written, ZONE_NAME_SERVERS, err);
			}
		}
	}
	return 0;
}

static int apply_trigger(struct pending_section *written, struct trigger_config *trigger, struct error *err)
{
	const struct section *section = &config_sections[SECTION_TRIGGER];
	char origin[PATH_MAX + 16];

	snprintf(origin, sizeof(origin), "%s:%u", written->path, written->line);
	slice_copy(slice_of(written->name), trigger->name, sizeof(trigger->name));
	for (size_t i = 0; i < section->count; i++)
		if (!*section->settings[i].initial && !written->values[i].text.len)
			return error_set(err,
					 "%s: the trigger %s has no `%s`; it needs on, key, count, add and expires",
					 origin, trigger->name, section->settings[i].key);
	if (apply(SECTION_TRIGGER, written, NULL, trigger, err) < 0 ||
	    value_text.parse(origin, &trigger->origin, err) < 0)
		return -1;
	if (*trigger->on || trigger->key == ROLE_LOGIN)
		return 0;
	error_fill(err, 0, "the trigger %s counts what accounts have sent; set key = login", trigger->name);
	return blame(written, TRIGGER_KEY, err);
}

static int apply_triggers(struct config *config, const struct pending_config *pending, struct error *err)
{
	if (!(config->triggers = calloc(pending->count + 1, sizeof(*config->triggers))))
		return error_no_memory(err);
	for (size_t i = 0; i < pending->count; i++)
		if (pending->sections[i].id == SECTION_TRIGGER &&
		    apply_trigger(&pending->sections[i], &config->triggers[config->trigger_count++], err) < 0)
			return -1;
	return 0;
}

static int apply_family(const struct config *config, const struct pending_config *pending,
			const struct family_defaults *defaults, struct family_options *options, struct error *err)
{
	struct pending_section *written = pending_find(pending, SECTION_FAMILY, defaults->name);

	for (size_t i = 0; written && i < FAMILY_SETTINGS; i++) {
		if (!written->values[i].line || defaults->initial[i])
			continue;
		if (i == FAMILY_TTL)
			error_fill(err, 0,
				   "it would lose the %s without a word; to let a listing lapse, use add --expires",
				   defaults == &config_families[FAMILY_FLEET] ? "changes not yet sent"
									      : defaults->name);
		else
			error_fill(err, 0, "feeds are written whole, so only block-size and cache can be set");
		return blame(written, i, err);
	}
	options->name = defaults->name;
	if (apply(SECTION_FAMILY, written, defaults->initial, options, err) < 0)
		return -1;
	if (written && options->time_to_live > config->audit_keep) {
		error_fill(err, 0, "it is longer than keep under [audit]; raise that instead");
		return blame(written, FAMILY_TTL, err);
	}
	if (defaults->initial[FAMILY_TTL] && !options->time_to_live)
		options->time_to_live = config->audit_keep;
	return 0;
}

static int apply_pending(struct config *config, const struct pending_config *pending, struct error *err)
{
	struct family_options feeds = { 0 };

	for (enum section_id id = 0; id < SECTIONS; id++)
		if (!config_sections[id].named && apply(id, pending_find(pending, id, ""), NULL, config, err) < 0)
			return -1;
	for (size_t i = 0; i <= FAMILIES; i++)
		if (apply_family(config, pending, &config_families[i], i < FAMILIES ? &config->families[i] : &feeds,
				 err) < 0)
			return -1;
	config->families[FAMILY_AUDIT_ADDRESS].filter_prefix = AUDIT_ADDRESS_PREFIX;
	config->families[FAMILY_LISTINGS].low_filter_rate = true;
	snprintf(config->all_delimiters, sizeof(config->all_delimiters), "+%s", config_delimiters(config));
	config->feed_block_size = feeds.block_size;
	config->feed_cache_bytes = feeds.cache_bytes;
	if (apply_zones(config, pending, err) < 0 || apply_triggers(config, pending, err) < 0)
		return -1;
	return apply_lists(config, pending, err);
}

static int create(const char *path, const struct pending_config *pending, struct config **config_r, struct error *err)
{
	struct config *config = calloc(1, sizeof(*config));

	if (!config)
		return error_no_memory(err);
	atomic_init(&config->holders, 1);
	config->path = path ? strdup(path) : NULL;

	int result = path && !config->path ? error_no_memory(err) : apply_pending(config, pending, err);

	if (result < 0)
		config_release(&config);
	*config_r = config;
	return result;
}

int config_parse(const char *path, struct slice text, struct config **config_r, struct error *err)
{
	AUTO(pending_free) struct pending_config pending = { 0 };

	*config_r = NULL;
	return pending_parse(&pending, path, text, err) < 0 ? -1 : create(path, &pending, config_r, err);
}

static int read_aliases(struct config *config, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	char path[PATH_MAX];

	for (struct slice rest = slice_of(config->alias_files), word; slice_next_word(&rest, WORD_SEPARATORS, &word);) {
		/* As main.cf names them. */
		if (has_char(word, ':') && is_one_of(before_first(word, ':'), "hash texthash btree lmdb cdb"))
			word = slice_skip(word, before_first(word, ':').len + 1);
		buf_clear(&text);
		if (path_format(path, err, "%.*s", SLICE_ARGS(word)) < 0 ||
		    env_read_file(env_system(), path, &text, err) < 0)
			return -1;
		if (is_one_of(after_last(word, '.'), "db lmdb cdb") ||
		    slice_starts_with(buf_slice(&text), slice_of("\xff\xfe")))
			return error_set(err, "%s is not UTF-8 text; name the file that postmap reads", path);
		if (aliases_add(&config->aliases, path, buf_slice(&text), err) < 0)
			return -1;
	}
	return 0;
}

int config_read(const char *path, struct config **config_r, struct error *err)
{
	AUTO(pending_free) struct pending_config pending = { 0 };

	if ((path && pending_read(&pending, path, err) < 0) || create(path, &pending, config_r, err) < 0)
		return -1;
	if (read_aliases(*config_r, err) == 0)
		return 0;
	config_release(config_r);
	return blame(pending_find(&pending, SECTION_MILTER, ""), MILTER_ALIASES, err);
}

struct config *config_hold(struct config *config)
{
	atomic_fetch_add(&config->holders, 1);
	return config;
}

void config_release(struct config **config)
{
	struct config *held = *config;

	*config = NULL;
	if (!held || atomic_fetch_sub(&held->holders, 1) > 1)
		return;
	for (enum section_id id = 0; id < SECTIONS; id++)
		if (!config_sections[id].named)
			release_fields(id, held);
	for (size_t i = 0; i < held->list_count; i++) {
		release_fields(SECTION_LIST, &held->lists[i]);
		free(held->lists[i].remembered);
	}
	for (size_t i = 0; i < held->zone_count; i++)
		release_fields(SECTION_ZONE, &held->zones[i]);
	for (size_t i = 0; i < held->trigger_count; i++) {
		release_fields(SECTION_TRIGGER, &held->triggers[i]);
		free(held->triggers[i].origin);
	}
	free(held->triggers);
	free(held->zones);
	aliases_free(&held->aliases);
	free(held->lists);
	free(held->path);
	free(held);
}

static int compare_name(const void *name, const void *list)
{
	return strcmp(name, ((const struct list_config *)list)->name);
}

const struct list_config *config_find_list(const struct config *config, const char *name)
{
	return bsearch(name, config->lists, config->list_count, sizeof(*config->lists), compare_name);
}

struct list_config config_list(const struct config *config, const char *name)
{
	const struct list_config *section = config_find_list(config, name);
	struct list_config list = { .action = always_allows(name) ? ACTION_ALLOW : ACTION_REJECT,
				    .roles = usual_roles(name),
				    .verify = true,
				    .subdomains = true,
				    .shrink_limit = 0.5 };

	slice_copy(slice_of(name), list.name, sizeof(list.name));
	return section ? *section : list;
}

int config_control_path(const struct config *config, const char *dir, char path_r[PATH_MAX], struct error *err)
{
	if (config->control_socket)
		return path_format(path_r, err, "%s", config->control_socket);
	return path_format(path_r, err, "%s/control.sock", dir);
}
