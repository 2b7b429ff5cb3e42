#include "tools/import/plan.h"

#include <stdlib.h>

static const struct stage {
	const char *setting, *implied_check;
} stages[] = {
	{ "smtpd_client_restrictions", "check_client_access" },
	{ "smtpd_helo_restrictions", "check_helo_access" },
	{ "smtpd_sender_restrictions", "check_sender_access" },
	{ "smtpd_recipient_restrictions", "check_recipient_access" },
	{ "smtpd_relay_restrictions", "check_recipient_access" },
	{ "smtpd_data_restrictions" },
	{ "smtpd_end_of_data_restrictions" },
};

static int read_list(struct plan *plan, struct slice setting, const char *implied_check, struct error *err)
{
	struct restrictions *list = &plan->lists[plan->list_count++];

	list->implied_check = implied_check;
	slice_copy(setting, list->setting, sizeof(list->setting));
	return restrictions_parse(list, plan->site.dir, json_get_text(plan->site.typed, list->setting), err);
}

int plan_read(const char *dir, struct plan *plan, struct error *err)
{
	if (site_read(dir, &plan->site, err) < 0)
		return -1;
	struct slice classes = site_setting(&plan->site, "smtpd_restriction_classes"), name;

	/* A name and its separator take at least two bytes. */
	if (!(plan->lists = calloc(COUNT_OF(stages) + classes.len / 2 + 1, sizeof(*plan->lists))))
		return error_no_memory(err);
	for (size_t i = 0; i < COUNT_OF(stages); i++)
		if (read_list(plan, slice_of(stages[i].setting), stages[i].implied_check, err) < 0)
			return -1;
	while (postconf_next_word(&classes, &name))
		if (read_list(plan, name, NULL, err) < 0)
			return -1;
	if (site_says_yes(&plan->site, "smtpd_relay_before_recipient_restrictions")) {
		struct restrictions relay = plan->lists[PLAN_STAGES - 1];

		plan->lists[PLAN_STAGES - 1] = plan->lists[PLAN_STAGES - 2];
		plan->lists[PLAN_STAGES - 2] = relay;
	}
	return 0;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->list_count; i++)
		restrictions_free(&plan->lists[i]);
	free(plan->lists);
	site_free(&plan->site);
	*plan = (struct plan){ 0 };
}

bool plan_follows(const struct restrictions *list, const struct restriction *restriction, const char *name)
{
	for (const struct restriction *earlier = list->items; earlier < restriction; earlier++)
		if (restriction_is(earlier, name))
			return true;
	return false;
}

bool plan_port_uses(const struct plan *plan, const struct restrictions *list, unsigned port)
{
	for (size_t i = 0; i < plan->site.service_count; i++)
		if (plan->site.services[i].port == port && service_uses(&plan->site.services[i], list))
			return true;
	return false;
}

bool plan_moves_any(const struct plan *plan)
{
	for (const struct restrictions *list = plan->lists; list < plan->lists + PLAN_STAGES; list++)
		for (size_t i = 0; i < list->count; i++)
			if (restriction_moves(&list->items[i]))
				return true;
	return false;
}

/* A table that is out of main.cf already needs no command, unless it has to go back. */
static bool must_change(const struct restrictions *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (restriction_moves(&list->items[i]) != list->items[i].was_removed)
			return true;
	return false;
}

static int put_change(json_t *changes, const char *setting, struct buf *value)
{
	int result = value->failed ? -1 : json_object_set_new(changes, setting, json_text(buf_slice(value)));

	buf_free(value);
	return result;
}

static int change_list(json_t *changes, const struct restrictions *list)
{
	struct buf value = { 0 };

	for (size_t i = 0; i < list->count; i++)
		if (!restriction_moves(&list->items[i]))
			buf_printf(&value, "%s%s", value.len ? ", " : "", list->items[i].typed);
	return put_change(changes, list->setting, &value);
}

/* It goes first, since the tables came before every milter. */
static int add_milter(json_t *changes, const struct plan *plan)
{
	struct slice others = json_get_text(plan->site.typed, "smtpd_milters");
	struct endpoint_text milter;
	struct buf value = { 0 };

	site_spell_milter(&plan->site, &plan->listen, &milter);
	buf_printf(&value, "%s%s%.*s", milter.text, others.len ? ", " : "", SLICE_ARGS(others));
	return put_change(changes, "smtpd_milters", &value);
}

json_t *plan_changes(const struct plan *plan)
{
	AUTO(json_decrefp) json_t *changes = json_object();
	bool any = false;

	if (plan_moves_any(plan) && !site_names_milter(&plan->site, plan->site.settings, &plan->listen) &&
	    add_milter(changes, plan) < 0)
		return NULL;
	for (size_t i = 0; i < plan->list_count; i++)
		any |= must_change(&plan->lists[i]);
	/* A list that refers to another is spelt out, so that it does not change along with that one. */
	for (const struct restrictions *list = plan->lists; list < plan->lists + plan->list_count; list++)
		if ((must_change(list) || (any && list->names_a_list)) && change_list(changes, list) < 0)
			return NULL;
	return json_incref(changes);
}
