#include "base/units.h"
#include "blocklist/state/changes/update_failure.h"
#include "tools/cli/doctor/doctor.h"

#define STALE_AFTER (7 * DAY)
#define LEAST_FREE_SPACE (64 * MIB)

static void check_list(struct doctor *doctor, const struct view *view, const struct list *list)
{
	const char *name = list->settings.name;
	uint64_t now = env_now(view->env), loaded_at = list->note.current.loaded_at;
	uint64_t age = now > loaded_at ? now - loaded_at : 0;
	AUTO(buf_free) struct buf failure = { 0 };
	struct error ignored;

	if (list->bulk && bulk_failure(list->bulk))
		doctor_report(doctor, HEALTH_PROBLEM, "%s: %s; load the list again, or drop it", name,
			      bulk_failure(list->bulk)->text);
	else if (list->settings.source && update_failure_read(view->store, name, &failure, &ignored) > 0)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "the last update of %s failed: %.1500s; when that is mended, run: bloomgate update %s",
			      name, buf_string(&failure), name);
	else if (list->settings.source && !list->bulk)
		doctor_report(doctor, HEALTH_PROBLEM, "%s has a source, but was never loaded; run: bloomgate update %s",
			      name, name);
	else if (list->settings.source && age > STALE_AFTER)
		doctor_report(doctor, HEALTH_WARNING,
			      "%s has not changed for %s; run `bloomgate update %s` to see whether its source works, "
			      "and check that bloomgate-update.timer is active",
			      name, format_duration(age).text, name);
	else if (list->bulk)
		doctor_report(doctor, HEALTH_OK, "%s was loaded %s ago", name,
			      format_duration(age / SECOND * SECOND).text);
}

static void check_repairs(struct doctor *doctor, const struct view *view)
{
	struct bulk_family *feeds = NULL;
	struct error ignored;
	size_t count = 0;

	store_list_bulk(view->store, &feeds, &count, &ignored);
	for (size_t i = 0; i < count; i++)
		if (feeds[i].lost_keys)
			doctor_report(doctor, HEALTH_PROBLEM,
				      "the feed of %s lost %s entries to damage; load it again with `bloomgate load %s "
				      "FILE`, "
				      "or with `bloomgate update %s`",
				      feeds[i].name, format_count(feeds[i].lost_keys).text, feeds[i].name,
				      feeds[i].name);
	bulk_families_free(&feeds, count);
}

static bool acts_at_the_end(const struct list *list)
{
	enum action action = list->settings.action;

	if (action == ACTION_ALLOW || list->settings.by_name)
		return false;
	return list->settings.roles & ROLE_HEADERS ||
	       (action != ACTION_REJECT && action != ACTION_TEMPFAIL && action != ACTION_LOG);
}

static void check_proxy_filter(struct doctor *doctor, const struct view *view)
{
	doctor->topic = "postfix";
	for (size_t i = 0; doctor->has_proxy_filter && i < view->list_count; i++)
		if (view->lists[i].settings.roles & ROLE_FROM && !list_allows(&view->lists[i]) &&
		    !acts_at_the_end(&view->lists[i]))
			doctor_report(doctor, HEALTH_WARNING,
				      "with smtpd_proxy_filter, the milter sees no From header, so the list %s stops "
				      "only envelope senders; use content_filter instead",
				      view->lists[i].settings.name);
		else if (acts_at_the_end(&view->lists[i]))
			doctor_report(
				doctor, HEALTH_PROBLEM,
				"with smtpd_proxy_filter, the milter sees no headers and no end of a message, which "
				"the list %s needs; use content_filter instead, or let that list reject by the "
				"envelope",
				view->lists[i].settings.name);
}

static void check_disk(struct doctor *doctor, const struct view *view)
{
	uint64_t space, largest = 0;
	struct error err;

	doctor->topic = "disk";
	for (size_t i = 0; i < view->list_count; i++) {
		struct run_stats stats = { 0 };

		if (view->lists[i].bulk)
			bulk_get_stats(view->lists[i].bulk, &stats);
		largest = stats.disk_bytes > largest ? stats.disk_bytes : largest;
	}
	if (env_free_space(view->env, doctor->cli->admin.dir, &space, &err) < 0)
		doctor_report(doctor, HEALTH_PROBLEM, "%s; check the file system", err.text);
	else if (space < LEAST_FREE_SPACE + largest + largest / 3)
		doctor_report(doctor, space < LEAST_FREE_SPACE ? HEALTH_PROBLEM : HEALTH_WARNING,
			      "only %s is free, too little for %s; free some space, or lower [audit] max-size",
			      format_size(space).text,
			      space < LEAST_FREE_SPACE ? "listings and the audit trail"
						       : "loading the largest list again");
	else
		doctor_report(doctor, HEALTH_OK, "%s is free", format_size(space).text);
}

void doctor_check_lists(struct doctor *doctor)
{
	struct error err;
	const struct view *view = admin_view(&doctor->cli->admin, &err);

	doctor->topic = "lists";
	if (!view) {
		doctor_report(doctor, HEALTH_PROBLEM, "%s%s", err.text,
			      strstr(err.text, "; ")
				      ? ""
				      : "; run `bloomgate store verify`, and for damage `bloomgate store repair`");
		return;
	}

	bool filled = false;

	for (size_t i = 0; i < view->list_count; i++) {
		check_list(doctor, view, &view->lists[i]);
		filled |= list_kinds(&view->lists[i]) != 0;
	}
	if (!filled)
		doctor_report(
			doctor, HEALTH_WARNING,
			"no list holds anything, so all mail passes; run `bloomgate load LIST FILE`, or to follow "
			"some public lists, copy /usr/share/doc/bloomgate/examples/starter.conf into "
			"/etc/bloomgate/bloomgate.conf.d and run: bloomgate update");
	check_repairs(doctor, view);
	check_proxy_filter(doctor, view);
	doctor_check_postfix_lists(doctor, view);
	doctor_check_senders(doctor, view);
	doctor_check_triggers(doctor, view);
	if (store_exists(view->store))
		check_disk(doctor, view);
}
