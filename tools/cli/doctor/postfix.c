#include "base/words.h"
#include "tools/cli/doctor/doctor.h"
#include "tools/import/postconf.h"

#define LIST_SEPARATORS " \t\n,{}"

struct postfix {
	struct doctor *doctor;
	json_t *settings; /* main.cf's */
	json_t *overrides; /* master.cf's, by SERVICE/TYPE/NAME */
	struct buf services;
	bool reach_checked, main_reported, default_action_reported;
};

/* An smtpd of master.cf. */
struct smtpd_service {
	struct slice name, type;
	bool chrooted;
};

static bool find_override(const struct postfix *postfix, const struct smtpd_service *service, const char *name,
			  struct slice *value_r)
{
	char key[512];

	snprintf(key, sizeof(key), "%.*s/%.*s/%s", SLICE_ARGS(service->name), SLICE_ARGS(service->type), name);
	*value_r = json_get_text(postfix->overrides, key);
	return json_object_get(postfix->overrides, key) != NULL;
}

/* As it holds for that service. */
static struct slice setting(const struct postfix *postfix, const struct smtpd_service *service, const char *name)
{
	struct slice value;

	return find_override(postfix, service, name, &value) ? value : json_get_text(postfix->settings, name);
}

/*
 * Finds the item of a setting that leads to our socket, as Postfix would resolve it: from its queue directory, or in
 * its chroot there. Gives what follows the socket between its braces.
 */
static bool find_socket(const struct postfix *postfix, const struct smtpd_service *service, const char *name,
			const struct endpoint *ours, struct endpoint *found_r, struct slice *options_r)
{
	struct slice rest = setting(postfix, service, name), queue = setting(postfix, service, "queue_directory"), word;
	struct error ignored;

	while (ours->kind != ENDPOINT_OFF && postconf_next_word(&rest, options_r)) {
		if (!slice_next_word(options_r, LIST_SEPARATORS, &word))
			continue;

		struct slice path = word;
		char text[PATH_MAX];

		slice_copy(word, text, sizeof(text));
		if (take_prefix(&path, "unix:") && path.len && (service->chrooted || path.data[0] != '/'))
			snprintf(text, sizeof(text), "unix:%.*s%s%.*s", SLICE_ARGS(queue),
				 path.data[0] == '/' ? "" : "/", SLICE_ARGS(path));
		if (endpoint_parse(text, found_r, &ignored) == 0 && doctor_same_socket(found_r, ours))
			return true;
	}
	return false;
}

static bool asks_policy_server(const struct postfix *postfix, const struct smtpd_service *service,
			       struct endpoint *found_r)
{
	static const char *const lists[] = { "smtpd_client_restrictions", "smtpd_helo_restrictions",
					     "smtpd_sender_restrictions", "smtpd_relay_restrictions",
					     "smtpd_recipient_restrictions" };
	struct slice options;

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (find_socket(postfix, service, lists[i], &postfix->doctor->cli->admin.config->policy, found_r,
				&options))
			return true;
	return false;
}

static void check_reach_once(struct postfix *postfix, const struct smtpd_service *service, const struct endpoint *named)
{
	char owner[256];

	slice_copy(setting(postfix, service, "mail_owner"), owner, sizeof(owner));
	if (!postfix->reach_checked)
		doctor_check_reach(postfix->doctor, named, owner);
	postfix->reach_checked = true;
}

static void check_default_action(struct postfix *postfix, const struct smtpd_service *service, struct slice options)
{
	struct slice action = setting(postfix, service, "milter_default_action"), word;
	const char *where = find_override(postfix, service, "milter_default_action", &word) ? "master.cf" : "main.cf";

	while (slice_next_word(&options, LIST_SEPARATORS "=", &word))
		if (slice_is_word(word, "default_action") && slice_next_word(&options, LIST_SEPARATORS "=", &action))
			where = "the milter's own default_action";
	if (postfix->default_action_reported || !is_one_of(action, "accept reject"))
		return;
	postfix->default_action_reported = true;
	doctor_report(
		postfix->doctor, HEALTH_WARNING,
		"milter_default_action is %.*s (by %s), so while the milter is down, mail is %s; set it to tempfail",
		SLICE_ARGS(action), where, slice_is_word(action, "accept") ? "let in unchecked" : "refused for good");
}

/* Another port may well be meant to go unchecked, as the one behind a content filter is. */
static enum health health_of_bypass(const struct smtpd_service *service)
{
	return is_one_of(after_last(service->name, ':'), "smtp smtpd 25") ? HEALTH_PROBLEM : HEALTH_WARNING;
}

static void check_use(struct postfix *postfix, const struct smtpd_service *service, struct slice options)
{
	check_default_action(postfix, service, options);
	postfix->doctor->has_proxy_filter |= setting(postfix, service, "smtpd_proxy_filter").len > 0;
	if (postconf_has_word(setting(postfix, service, "receive_override_options"), "no_milters"))
		doctor_report(postfix->doctor, health_of_bypass(service),
			      "mail to the service %.*s goes unchecked, since its receive_override_options has "
			      "no_milters; take that out, unless the mail has been checked before",
			      SLICE_ARGS(service->name));
}

static void report_missing(struct postfix *postfix, const struct smtpd_service *service)
{
	struct slice queue = setting(postfix, service, "queue_directory"),
		     others = setting(postfix, service, "smtpd_milters");
	const struct endpoint *configured = &postfix->doctor->cli->admin.config->listen;
	struct slice path = slice_of(configured->name);
	struct endpoint listen = *configured;

	if (postfix->main_reported)
		return;
	postfix->main_reported = true;
	if (listen.kind == ENDPOINT_UNIX && slice_starts_with(path, queue) && path.data[queue.len] == '/') {
		slice_copy(slice_skip(path, queue.len + 1), listen.name, sizeof(listen.name));
	} else if (listen.kind == ENDPOINT_UNIX && service->chrooted) {
		doctor_report(postfix->doctor, HEALTH_PROBLEM,
			      "smtpd is chrooted in %.*s and cannot see %s; set [milter] listen to an inet socket, "
			      "or to a path under that folder",
			      SLICE_ARGS(queue), listen.name);
		return;
	}
	doctor_report(
		postfix->doctor, HEALTH_PROBLEM,
		"smtpd_milters does not lead to the milter; run: postconf -e 'smtpd_milters = %.*s%s%s' && postfix "
		"reload",
		SLICE_ARGS(others), others.len ? ", " : "", endpoint_for_postfix(&listen).text);
}

static void examine(struct postfix *postfix, const struct smtpd_service *service)
{
	struct endpoint named;
	struct slice text;

	if (find_socket(postfix, service, "smtpd_milters", &postfix->doctor->cli->admin.config->listen, &named,
			&text)) {
		check_reach_once(postfix, service, &named);
		check_use(postfix, service, text);
	} else if (asks_policy_server(postfix, service, &named)) {
		check_reach_once(postfix, service, &named);
	} else if (find_override(postfix, service, "smtpd_milters", &text)) {
		doctor_report(
			postfix->doctor, health_of_bypass(service),
			"mail to the service %.*s goes unchecked, since master.cf gives it -o smtpd_milters=%.*s; "
			"add the milter there or take the option out, unless the mail has been checked before",
			SLICE_ARGS(service->name), SLICE_ARGS(text));
	} else {
		report_missing(postfix, service);
	}
}

/* master.cf's columns are service, type, private, unprivileged, chroot, wakeup, limit and command. */
static void examine_all(struct postfix *postfix)
{
	struct slice services = buf_slice(&postfix->services), line, columns[8];
	bool any = false;

	while (take_line(&services, &line)) {
		size_t count = 0;

		while (count < COUNT_OF(columns) && slice_next_word(&line, " \t", &columns[count]))
			count++;
		if (count < COUNT_OF(columns) || !slice_is_word(columns[7], "smtpd"))
			continue;
		any = true;
		examine(postfix, &(struct smtpd_service){ columns[0], columns[1], slice_is_word(columns[4], "y") });
	}
	if (!any)
		examine(postfix, &(struct smtpd_service){ slice_of("smtp"), slice_of("inet") });
}

bool doctor_check_postfix(struct doctor *doctor, const char *config_dir)
{
	struct postfix postfix = { doctor };
	struct error err;
	bool read = postconf_read(config_dir, (const char *[]){ "-x", NULL }, &postfix.settings, &err) == 0 &&
		    postconf_read(config_dir, (const char *[]){ "-Px", NULL }, &postfix.overrides, &err) == 0 &&
		    postconf_run(config_dir, (const char *[]){ "-M", NULL }, &postfix.services, &err) == 0;
	bool present = read || config_dir || err.code != ENOENT;

	doctor->topic = "postfix";
	if (read)
		examine_all(&postfix);
	else if (present)
		doctor_report(
			doctor, HEALTH_PROBLEM,
			"postconf could not read Postfix's settings; run `postfix check`, or name them with --postfix");
	json_decref(postfix.settings);
	json_decref(postfix.overrides);
	buf_free(&postfix.services);
	return present;
}
