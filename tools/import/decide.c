/* plan_decide(): every table moves unless there is a reason against it. One that stays can be the reason for another.
 */
#include "tools/import/plan.h"

#include "base/words.h"

#define CLASS_DEPTH_MAX 8

static const struct check {
	const char *name;
	enum role role;
} checks[] = {
	{ "check_client_access", ROLE_CLIENT },
	{ "check_helo_access", ROLE_HELO },
	{ "check_sender_access", ROLE_ENVELOPE },
	{ "check_recipient_access", ROLE_RECIPIENT },
};

static const struct {
	const char *types, *format;
} formats[] = {
	{ "hash btree lmdb cdb dbm sdbm texthash", "hash" },
	{ "pcre", "pcre" },
	{ "regexp", "regexp" },
	{ "cidr", "cidr" },
};

/* Settings that change what a table does, and that a list cannot have differently for one service. */
static const char *const shared_settings[] = {
	"recipient_delimiter",          "parent_domain_matches_subdomains",
	"smtpd_null_access_lookup_key", "access_map_reject_code",
	"access_map_defer_code",        "smtpd_delay_reject",
};

/* Only the first reason is kept. */
#define STAY(table, ...) ((table)->reason.len ? (void)0 : buf_printf(&(table)->reason, __VA_ARGS__))

static const struct check *find_check(const struct restriction *table)
{
	for (size_t i = 0; i < COUNT_OF(checks); i++)
		if (restriction_is(table, checks[i].name))
			return &checks[i];
	return NULL;
}

/* A table of another check is read too, for what it can do: its keys are logins or fingerprints, or else hosts. */
static enum role role_of(const struct restriction *table)
{
	if (find_check(table))
		return find_check(table)->role;
	return restriction_is(table, "check_sasl_access") || restriction_is(table, "check_ccert_access") ? ROLE_LOGIN
													 : ROLE_CLIENT;
}

static int read_table(const struct site *site, struct restriction *table, struct error *err)
{
	struct slice name = slice_of(table->argument);

	take_prefix(&name, "proxy:");
	struct slice type = before_first(name, ':');
	const char *path = name.data + type.len + (type.len < name.len);

	table->table = (struct surveyed){
		.path = path,
		.role = role_of(table),
		.no_subdomains =
			!postconf_has_word(site_setting(site, "parent_domain_matches_subdomains"), "smtpd_access_maps"),
	};
	for (size_t i = 0; i < COUNT_OF(formats) && *path == '/'; i++)
		if (is_one_of(type, formats[i].types))
			table->table.format = formats[i].format;
	if (table->table.format)
		return survey_table(&table->table, &table->survey, err);
	STAY(table, "it is not a text file with a full path");
	if (slice_is_word(type, "static"))
		return survey_action(slice_trim(before_first(slice_of(path + (*path == '{')), '}')), &table->survey,
				     err);
	table->survey.powers = CAN_DO_ANYTHING;
	return 0;
}

static unsigned powers_of(const struct plan *plan, const struct restrictions *list, size_t place, int depth);

static unsigned powers_of_name(const struct plan *plan, struct slice name, int depth)
{
	unsigned powers = 0;

	for (const struct restrictions *class = plan->lists + PLAN_STAGES;
	     depth < CLASS_DEPTH_MAX && class < plan->lists + plan->list_count; class ++) {
		if (!slice_equal(name, slice_of(class->setting)))
			continue;
		for (size_t i = 0; i < class->count; i++)
			powers |= powers_of(plan, class, i, depth + 1);
		return powers;
	}
	if (is_one_of(before_first(name, '_'), "reject defer"))
		return CAN_STOP;
	if (is_one_of(before_first(name, '_'), "permit"))
		return CAN_PERMIT;
	return is_one_of(name, "sleep warn_if_reject") ? 0 : CAN_DO_ANYTHING;
}

static unsigned powers_of_table(const struct plan *plan, const struct survey *survey, int depth)
{
	unsigned powers = survey->powers;
	const char *action;
	json_t *unused;

	json_object_foreach(survey->restrictions, action, unused)
		for (struct slice rest = slice_of(action), word; postconf_next_word(&rest, &word);) {
			powers |= powers_of_name(plan, word, depth);
			if (restriction_takes_argument(word))
				postconf_next_word(&rest, &word);
		}
	return powers;
}

static bool only_warns(const struct restrictions *list, size_t place)
{
	return place && restriction_is(&list->items[place - 1], "warn_if_reject");
}

static unsigned powers_of(const struct plan *plan, const struct restrictions *list, size_t place, int depth)
{
	const struct restriction *restriction = &list->items[place];
	unsigned powers = restriction_is_table(restriction) ? powers_of_table(plan, &restriction->survey, depth)
							    : powers_of_name(plan, slice_of(restriction->name), depth);

	return only_warns(list, place) ? powers & ~(unsigned)CAN_STOP : powers;
}

static bool has_code_of_class(const struct site *site, const char *setting, const char *class)
{
	return slice_starts_with_word(site_setting(site, setting), class);
}

static void weigh_table(const struct plan *plan, const struct restrictions *list, struct restriction *table)
{
	const struct site *site = &plan->site;
	const struct check *check = find_check(table);
	size_t stage = (size_t)(list - plan->lists);

	if (stage >= PLAN_STAGES)
		STAY(table, "only the client, HELO, sender, relay and recipient restrictions are taken over");
	else if (!check)
		STAY(table, "a list cannot look up what %s does", table->name);
	else if (only_warns(list, (size_t)(table - list->items)))
		STAY(table, "it follows warn_if_reject");
	else if (table->survey.obstacle.len)
		STAY(table, "%s", buf_string(&table->survey.obstacle));
	else if (!site_says_yes(site, "smtpd_delay_reject") && (size_t)(check - checks) > stage)
		STAY(table, "with smtpd_delay_reject = no, Postfix comes to it before there is anything to look up");
	else if (check->role == ROLE_ENVELOPE && !json_says(site->settings, "smtpd_null_access_lookup_key", "<>"))
		STAY(table, "smtpd_null_access_lookup_key is not <>");
	else if (table->survey.has_reject && !has_code_of_class(site, "access_map_reject_code", "5"))
		STAY(table, "access_map_reject_code makes its REJECT a temporary failure");
	else if (table->survey.has_defer && !has_code_of_class(site, "access_map_defer_code", "4"))
		STAY(table, "access_map_defer_code makes its DEFER a refusal");
	else if (site->odd_network.len && plan_follows(list, table, "permit_mynetworks"))
		STAY(table,
		     "it follows permit_mynetworks, and a list cannot exempt `%.*s` of mynetworks, which is no network",
		     SLICE_ARGS(buf_slice(&site->odd_network)));
}

static void weigh_user(const struct plan *plan, const struct restrictions *list, struct restriction *table,
		       const struct smtpd_service *service)
{
	const struct site *site = &plan->site;

	if (!service_runs_milter(site, service, &plan->listen))
		STAY(table, "the service %s of master.cf uses it, and does not run this milter", service->name);
	if (json_get_text(service->settings, "smtpd_milter_maps").len)
		STAY(table, "the service %s uses it, and smtpd_milter_maps can switch this milter off", service->name);
	if (json_get_text(service->settings, "smtpd_proxy_filter").len)
		STAY(table, "the service %s uses it, and with smtpd_proxy_filter a milter does not see the whole mail",
		     service->name);
	if (service_differs(site, service, list->setting))
		STAY(table, "the service %s of master.cf overrides a part of %s", service->name, list->setting);
	if (service_differs(site, service, "mynetworks") && plan_follows(list, table, "permit_mynetworks"))
		STAY(table, "it follows permit_mynetworks, and the service %s has its own mynetworks", service->name);
	for (size_t i = 0; i < COUNT_OF(shared_settings); i++)
		if (service_differs(site, service, shared_settings[i]))
			STAY(table, "the service %s of master.cf uses it with its own %s", service->name,
			     shared_settings[i]);
}

static void weigh_service(const struct plan *plan, const struct restrictions *list, struct restriction *table,
			  const struct smtpd_service *service)
{
	const char *name;
	json_t *value;

	json_object_foreach(service->overrides, name, value)
		if (strstr(json_string_value(value), list->setting))
			STAY(table, "the service %s of master.cf refers to $%s in its own %s", service->name,
			     list->setting, name);
	if (service_uses(service, list))
		weigh_user(plan, list, table, service);
	else if (service_runs_milter(&plan->site, service, &plan->listen) &&
		 (!service->port || plan_port_uses(plan, list, service->port)))
		STAY(table, "the service %s of master.cf overrides %s, and has no port of its own to be exempted by",
		     service->name, list->setting);
}

/* The first restriction from that place on that stays and has one of those powers, or NULL. */
static const struct restriction *find_staying(const struct plan *plan, const struct restrictions *list, size_t from,
					      size_t to, unsigned powers)
{
	for (size_t i = from; i < to; i++) {
		const struct restriction *other = &list->items[i];
		bool is_exemption = restriction_is(other, "permit_mynetworks") ||
				    restriction_is(other, "permit_sasl_authenticated");

		if (!restriction_moves(other) && !is_exemption && (powers_of(plan, list, i, 0) & powers))
			return other;
	}
	return NULL;
}

static void weigh_order(const struct plan *plan, const struct restrictions *list, size_t place)
{
	struct restriction *table = &list->items[place];
	const struct restriction *other = find_staying(plan, list, 0, place, CAN_PERMIT);

	if (other)
		STAY(table, "it follows `%s`, which stays and can permit mail", other->typed);
	other = find_staying(plan, list, place + 1, list->count, CAN_STOP | CAN_DISCARD | CAN_ALTER);
	if (other && (table->survey.powers & CAN_PERMIT))
		STAY(table, "its OK lets mail skip `%s`, which stays", other->typed);
	/* Postfix does not show a milter the mail that it discards. */
	for (const struct restrictions *later = list; later < plan->lists + PLAN_STAGES; later++)
		if ((other = find_staying(plan, later, later == list ? place + 1 : 0, later->count, CAN_DISCARD)))
			STAY(table, "it comes before `%s`, which stays and can discard mail", other->typed);
}

/* Returns whether another table has to stay. */
static bool weigh_orders(const struct plan *plan)
{
	bool changed = false;

	for (const struct restrictions *list = plan->lists; list < plan->lists + PLAN_STAGES; list++)
		for (size_t i = 0; i < list->count; i++)
			if (restriction_moves(&list->items[i])) {
				weigh_order(plan, list, i);
				changed |= !restriction_moves(&list->items[i]);
			}
	return changed;
}

static bool is_taken(const struct plan *plan, const struct config *config, const char *name)
{
	for (const struct restrictions *list = plan->lists; list < plan->lists + PLAN_STAGES; list++)
		for (size_t i = 0; i < list->count; i++)
			if (strcmp(list->items[i].list, name) == 0)
				return true;
	return config_find_list(config, name);
}

/* Of two lists that act alike, the first by name answers. So the name starts with the place of its restrictions. */
static void choose_name(const struct plan *plan, const struct config *config, size_t stage, struct restriction *table)
{
	const char *role = table->table.role == ROLE_ENVELOPE ? "sender" : role_type(table->table.role)->name;
	char stem[LIST_NAME_MAX - 4], name[sizeof(stem) + 16];

	snprintf(stem, sizeof(stem), "postfix-%zu-%s-%s", stage + 1, role, strrchr(table->table.path, '/') + 1);
	for (char *c = stem; *c; c++)
		*c = (char)(ascii_is_letter(*c) || ascii_is_digit(*c) || ascii_is_among(*c, "._") ? ascii_lower(*c)
												  : '-');
	snprintf(name, sizeof(name), "%s", stem);
	for (unsigned number = 2; is_taken(plan, config, name); number++)
		snprintf(name, sizeof(name), "%s-%u", stem, number);
	slice_copy(slice_of(name), table->list, sizeof(table->list));
}

int plan_decide(struct plan *plan, const struct config *config, struct error *err)
{
	struct restrictions *end = plan->lists + plan->list_count;

	plan->listen = config->listen;
	for (struct restrictions *list = plan->lists; list < end; list++)
		for (struct restriction *table = list->items; table < list->items + list->count; table++) {
			if (!restriction_is_table(table))
				continue;
			if (read_table(&plan->site, table, err) < 0)
				return -1;
			weigh_table(plan, list, table);
			for (size_t i = 0; i < plan->site.service_count; i++)
				weigh_service(plan, list, table, &plan->site.services[i]);
		}
	while (weigh_orders(plan))
		continue;
	for (struct restrictions *list = plan->lists; list < end; list++)
		for (struct restriction *table = list->items; table < list->items + list->count; table++) {
			if (buf_check(&table->reason, err) < 0)
				return -1;
			if (restriction_moves(table) && !table->list[0])
				choose_name(plan, config, (size_t)(list - plan->lists), table);
		}
	return 0;
}
