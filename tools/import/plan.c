/* Every text table of the six checks moves, whatever stands around it, since Postfix itself keeps the order. */
#include "tools/import/plan.h"

#include <unistd.h>

#include "base/env.h"
#include "base/words.h"
#include "tools/import/sections.h"

#define USUAL_POLICY "inet:127.0.0.1:8897"
#define INDEXED_TYPES "hash btree lmdb cdb dbm sdbm"

static const struct check {
	const char *name;
	enum role role;
	bool reverse_name;
} checks[] = {
	{ "check_client_access", ROLE_CLIENT },       { "check_reverse_client_hostname_access", ROLE_CLIENT, true },
	{ "check_helo_access", ROLE_HELO },           { "check_sender_access", ROLE_ENVELOPE },
	{ "check_recipient_access", ROLE_RECIPIENT }, { "check_sasl_access", ROLE_LOGIN },
};

/* NULL for an empty text. */
static char *keep(struct plan *plan, struct slice text)
{
	return text.len ? arena_copy(&plan->arena, text.data, text.len) : NULL;
}

static char *keep_and_free(struct plan *plan, struct buf *text)
{
	char *kept = keep(plan, buf_slice(text));

	plan->arena.failed |= text->failed;
	buf_free(text);
	return kept;
}

/* On Debian it may name a file, such as /etc/mailname. */
static char *read_myorigin(struct plan *plan)
{
	const struct smtpd_service *plain = &plan->site.plain;
	struct slice origin =
		service_setting(plain, service_says_yes(plain, "append_at_myorigin") ? "myorigin" : "myhostname");
	AUTO(buf_free) struct buf content = { 0 };
	struct error ignored;

	if (origin.len && origin.data[0] == '/') {
		env_read_file(env_system(), origin.data, &content, &ignored);
		origin = take_word(&(struct slice){ content.data, content.len });
	}
	return keep(plan, origin.len ? origin : service_setting(plain, "myhostname"));
}

/* The names among them. What a table or a file adds is not known. */
static char *read_mydestination(struct plan *plan)
{
	struct buf names = { 0 };

	for (struct slice rest = service_setting(&plan->site.plain, "mydestination"), word;
	     postconf_next_word(&rest, &word);)
		if (!has_char(word, ':') && !ascii_is_among(word.data[0], "/!#;"))
			buf_printf(&names, "%s%.*s", names.len ? " " : "", SLICE_ARGS(word));
	return keep_and_free(plan, &names);
}

static void read_lookup(struct plan *plan, const struct smtpd_service *service, struct list_config *list)
{
	struct slice delimiters = service_setting(service, "recipient_delimiter");
	struct slice null_key = service_setting(service, "smtpd_null_access_lookup_key");
	bool has_keys = strcmp(list->format, "hash") == 0;

	list->subdomains =
		!has_keys || role_is(list->roles, TRAIT_ACCOUNT) ||
		postconf_has_word(service_setting(service, "parent_domain_matches_subdomains"), "smtpd_access_maps");
	if (!service_says_yes(&plan->site.plain, "smtputf8_enable"))
		list->encoding = keep(plan, slice_of("ISO-8859-1"));
	if (!role_is(list->roles, TRAIT_ADDRESS))
		return;
	list->postfix.myorigin = read_myorigin(plan);
	list->postfix.mydestination = read_mydestination(plan);
	if (has_keys)
		list->postfix.delimiters = keep(plan, delimiters.len ? delimiters : slice_of("none"));
	if (service_says_yes(&plan->site.plain, "append_dot_mydomain"))
		list->postfix.mydomain = keep(plan, service_setting(&plan->site.plain, "mydomain"));
	if (role_is(list->roles, TRAIT_SENDER) && !slice_is_word(null_key, "<>"))
		list->postfix.null_key = keep(plan, null_key);
}

/* Fills in how a list would read and ask the table, which is expanded. Returns NULL, or why none can. */
static const char *describe(struct plan *plan, struct slice table, struct use *use)
{
	const struct check *check = checks;

	while (check < checks + COUNT_OF(checks) && !slice_is_word(use->check, check->name))
		check++;
	take_prefix(&table, "proxy:");
	struct slice type = before_first(table, ':'), path = slice_skip(table, smaller(type.len + 1, table.len));
	bool has_keys = is_one_of(type, INDEXED_TYPES " texthash");

	if (!use->check.len)
		return "no check stands before it, so what it is asked depends on how it is reached";
	if (check == checks + COUNT_OF(checks))
		return "a policy server is not told what that check looks up";
	if ((!has_keys && !is_one_of(type, "pcre regexp cidr")) || !slice_starts_with(path, slice_of("/")))
		return "it is not a text file with a full path";
	use->wanted = (struct list_config){ .roles = check->role,
					    .reverse_name = check->reverse_name,
					    .source = keep(plan, path),
					    .format = keep(plan, has_keys ? slice_of("hash") : type) };
	use->indexed = is_one_of(type, INDEXED_TYPES) ? keep(plan, table) : NULL;
	if (plan->arena.failed)
		return "memory has run out";
	read_lookup(plan, use->at.service, &use->wanted);
	return use->at.doubt;
}

static struct slice name_of(const struct use *use, bool as_it_is)
{
	return as_it_is ? use->asked : slice_of(use->table ? use->table->list.name : "");
}

static char *place_of(struct plan *plan, const struct use *use, bool as_it_is)
{
	struct buf place = { 0 };
	unsigned count = 1;

	for (const struct use *earlier = plan->uses; earlier; earlier = earlier->next)
		count += earlier->at.value.data == use->at.value.data && earlier->at.text.data < use->at.text.data &&
			 slice_equal(name_of(earlier, as_it_is), name_of(use, as_it_is));
	buf_printf(&place, "%s%s%s:%u", use->at.in_master ? use->at.service->name : "", use->at.in_master ? "/" : "",
		   use->at.setting, count);
	return keep_and_free(plan, &place);
}

/* Gives a replaced table the text that it had. False if no import has written this policy server. */
static bool recall(struct plan *plan, struct use *use)
{
	struct slice place = slice_of(place_of(plan, use, true)), rest, word;
	struct buf spelt = { 0 };
	struct mark mark;

	if (!sections_find_mark(plan->sections, use->asked, place, &mark))
		return false;
	use->check = mark.check;
	use->original = mark.original;
	for (rest = mark.original; postconf_next_word(&rest, &word);)
		use->map = word;
	/* It has been copied from another place, whose list may imply another check. */
	if (!slice_equal(mark.place, place)) {
		buf_printf(&spelt, "%.*s%c%.*s", SLICE_ARGS(mark.check), use->at.in_master ? ',' : ' ',
			   SLICE_ARGS(use->map));
		use->original = slice_of(keep_and_free(plan, &spelt));
	}
	return true;
}

static const struct list_config *find_section(const struct plan *plan, struct slice list)
{
	char name[LIST_NAME_MAX + 1];

	return slice_copy(list, name, sizeof(name)) ? config_find_list(plan->config, name) : NULL;
}

/* postconf calls a $name unused once its table has been replaced, so people delete it. The section still has the path.
 */
static void spell_out_if_lost(struct plan *plan, struct use *use, struct buf *table)
{
	const struct list_config *section = find_section(plan, use->asked);
	const char *path = strstr(buf_string(table), ":/");
	struct buf spelt = { 0 };

	if ((path && access(path + 1, F_OK) == 0) || !section || !section->format ||
	    !slice_starts_with(slice_of(section->source), slice_of("/")))
		return;
	buf_clear(table);
	buf_append_slice(table, strcmp(section->format, "hash") == 0
					? service_setting(&plan->site.plain, "default_database_type")
					: slice_of(section->format));
	buf_printf(table, ":%s", section->source);
	buf_printf(&spelt, "%.*s%s", (int)(use->original.len - use->map.len), use->original.data, buf_string(table));
	use->original = slice_of(keep_and_free(plan, &spelt));
	use->map = slice_of(keep(plan, buf_slice(table)));
}

static int note_use(void *context, const struct restriction *restriction, struct error *err)
{
	struct plan *plan = context;
	struct use use = { *restriction, .check = restriction->name, restriction->text, restriction->typed_argument };
	AUTO(buf_free) struct buf recalled = { 0 };
	struct policy_use policy;
	struct use *same = plan->uses;

	if (restriction_is_policy(restriction, &policy)) {
		use.asked = arena_text(&plan->arena, policy.list);
		if (restriction->doubt || !recall(plan, &use))
			return 0;
		if (!has_char(use.map, '$'))
			buf_append_slice(&recalled, use.map);
		else if (postconf_expand(plan->site.dir, restriction->service->overrides, false, use.map, &recalled,
					 err) < 0)
			return -1;
		else
			spell_out_if_lost(plan, &use, &recalled);
	}
	use.reason = describe(plan, use.asked.len ? buf_slice(&recalled) : restriction->argument, &use);
	while (same && same->at.text.data != use.at.text.data)
		same = same->next;
	if (!same)
		ARENA_APPEND(&plan->arena, plan->uses, use);
	else if (!same->reason)
		same->reason = use.reason || sections_agree(&same->wanted, &use.wanted)
				       ? use.reason
				       : "services of master.cf or several checks share this text, and ask the table "
					 "in different ways";
	return buf_check(&recalled, err) < 0 ? -1 : arena_check(&plan->arena, err);
}

static bool is_planned(const struct plan *plan, const char *name)
{
	const struct access_table *table = plan->tables;

	while (table && strcmp(table->list.name, name) != 0)
		table = table->next;
	return table;
}

/* That of an earlier import if its section fits, else the file's name; and with it the check, or a number. */
static void choose_name(const struct plan *plan, struct list_config *list)
{
	const struct config *config = plan->config;
	char stem[LIST_NAME_MAX - 12], name[LIST_NAME_MAX + 16];
	struct mark mark;

	for (const struct list_config *old = config->lists; old < config->lists + config->list_count; old++) {
		if (old->by_name && sections_agree(old, list) && !is_planned(plan, old->name) &&
		    sections_find_mark(plan->sections, slice_of(old->name), slice_of(""), &mark)) {
			memcpy(list->name, old->name, sizeof(list->name));
			return;
		}
	}
	snprintf(stem, sizeof(stem), "postfix-%s", strrchr(list->source, '/') + 1);
	for (char *c = stem; *c; c++)
		*c = (char)(ascii_is_letter(*c) || ascii_is_digit(*c) || ascii_is_among(*c, "._") ? ascii_lower(*c)
												  : '-');
	snprintf(name, sizeof(name), "%s", stem);
	for (unsigned number = 1; is_planned(plan, name) || config_find_list(config, name); number++) {
		if (number == 1)
			snprintf(name, sizeof(name), "%s-%s", stem,
				 list->reverse_name ? "reverse" : role_type(list->roles)->map);
		else
			snprintf(name, sizeof(name), "%s-%u", stem, number);
	}
	slice_copy(slice_of(name), list->name, sizeof(list->name));
}

static struct access_table *find_table(const struct plan *plan, const struct use *use)
{
	struct access_table *table = plan->tables;

	while (table && !(sections_agree(&table->list, &use->wanted) &&
			  (!use->asked.len || slice_equal(use->asked, slice_of(table->list.name)))))
		table = table->next;
	return table;
}

static int add_table(struct plan *plan, const struct use *use, struct error *err)
{
	struct access_table table = { use->wanted, use->indexed };

	slice_copy(use->asked, table.list.name, sizeof(table.list.name));
	if (!use->asked.len || is_planned(plan, table.list.name))
		choose_name(plan, &table.list);

	const struct list_config *section = config_find_list(plan->config, table.list.name);

	table.is_adopted = section && !slice_equal(slice_of(section->source), slice_of(table.list.source));
	if (!table.is_adopted && survey_table(&table.list, plan->site.plain.settings, &table.survey, err) < 0) {
		survey_free(&table.survey);
		error_prefix(err, "%.*s in %s", SLICE_ARGS(use->map), use->at.setting);
		error_suffix(err, "a list is loaded from a table's text, so nothing was changed");
		return -1;
	}
	ARENA_APPEND(&plan->arena, plan->tables, table);
	return arena_check(&plan->arena, err);
}

static int give_table(struct plan *plan, struct use *use, struct error *err)
{
	struct access_table *table = find_table(plan, use);

	if (!table && add_table(plan, use, err) < 0)
		return -1;
	for (struct access_table *last = table ? NULL : plan->tables; last; last = last->next)
		table = last;
	if (table && table->survey.obstacle.len)
		use->reason = buf_string(&table->survey.obstacle);
	else
		use->table = table;
	return 0;
}

int plan_make(struct plan *plan, const char *dir, struct error *err)
{
	const struct site *site = &plan->site;

	plan->policy = plan->config->policy;
	if (plan->policy.kind == ENDPOINT_OFF && endpoint_parse(USUAL_POLICY, &plan->policy, err) < 0)
		return -1;
	if (site_read(dir, &plan->site, err) < 0)
		return error_hint(err, "check that Postfix is installed, and name its folder with --postfix");
	if (restrictions_each(site, &site->plain, note_use, plan, err) < 0)
		return -1;
	for (const struct smtpd_service *service = site->services; service < site->services + site->service_count;
	     service++)
		if (json_object_size(service->overrides) && restrictions_each(site, service, note_use, plan, err) < 0)
			return -1;
	/* Those that have been replaced go first, so that they keep their names. */
	for (int replaced = 1; replaced >= 0 && !plan->reverts; replaced--)
		for (struct use *use = plan->uses; use; use = use->next)
			if (!use->reason && (use->asked.len > 0) == replaced && give_table(plan, use, err) < 0)
				return -1;
	for (struct use *use = plan->uses; use; use = use->next)
		use->place = place_of(plan, use, false);
	return arena_check(&plan->arena, err);
}

void plan_free(struct plan *plan)
{
	for (struct access_table *table = plan->tables; table; table = table->next)
		survey_free(&table->survey);
	site_free(&plan->site);
	arena_free(&plan->arena);
}
