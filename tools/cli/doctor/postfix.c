#include "base/words.h"
#include "tools/cli/doctor/doctor.h"
#include "tools/import/restrictions.h"

#define LIST_SEPARATORS " \t\n,{}"

struct postfix {
	struct doctor *doctor;
	const struct config *config;
	struct site site;
	json_t *reported; /* its keys are the findings that are made only once */
	bool asks_plain_policy; /* the service in hand does, at RCPT TO */
};

static bool is_first(struct postfix *postfix, const char *finding)
{
	return !json_object_get(postfix->reported, finding) &&
	       json_object_set_new_nocheck(postfix->reported, finding, json_true()) == 0;
}

static struct slice name_of(const struct smtpd_service *service)
{
	return slice_make(service->name, strlen(service->name) - after_last(slice_of(service->name), '/').len - 1);
}

/* Whether the word leads to our socket as Postfix would resolve it: from its queue directory, or in its chroot there.
 */
static bool leads_to(const struct smtpd_service *service, struct slice word, const struct endpoint *ours,
		     struct endpoint *found_r)
{
	struct slice path = word;
	struct error ignored;
	char text[PATH_MAX];

	slice_copy(word, text, sizeof(text));
	if (take_prefix(&path, "unix:") && path.len && (service->chrooted || path.data[0] != '/'))
		snprintf(text, sizeof(text), "unix:%.*s%s%.*s", SLICE_ARGS(service_setting(service, "queue_directory")),
			 path.data[0] == '/' ? "" : "/", SLICE_ARGS(path));
	return ours->kind != ENDPOINT_OFF && endpoint_parse(text, found_r, &ignored) == 0 &&
	       doctor_same_socket(found_r, ours);
}

static void check_reach_once(struct postfix *postfix, const struct smtpd_service *service, const char *what,
			     const struct endpoint *named)
{
	if (is_first(postfix, what))
		doctor_check_reach(postfix->doctor, what, named, json_get_string(service->settings, "mail_owner"));
}

/* A class may be reached from any list. */
static bool is_asked_at_rcpt(const struct restriction *restriction)
{
	struct slice root = slice_of(restriction->root);

	return !root.len || is_one_of(root, "smtpd_relay_restrictions smtpd_recipient_restrictions") ||
	       (service_says_yes(restriction->service, "smtpd_delay_reject") &&
		is_one_of(root, "smtpd_client_restrictions smtpd_helo_restrictions smtpd_sender_restrictions"));
}

static int examine_policy(void *context, const struct restriction *restriction, struct error *err)
{
	struct postfix *postfix = context;
	struct policy_use use;
	struct endpoint named;

	if (!restriction_is_policy(restriction, &use))
		return 0;
	if (!leads_to(restriction->service, use.socket, &postfix->config->policy, &named)) {
		if (use.list.len && is_first(postfix, "elsewhere"))
			doctor_report(postfix->doctor, HEALTH_WARNING,
				      "%s asks for the list %.*s at %.*s, which is not this daemon's [control] policy; "
				      "unless another host answers there, make the two agree",
				      restriction->setting, SLICE_ARGS(use.list), SLICE_ARGS(use.socket));
		return 0;
	}
	check_reach_once(postfix, restriction->service, "the policy server", &named);
	if (use.list.len && json_object_setn_new_nocheck(postfix->doctor->postfix.asked, use.list.data, use.list.len,
							 json_text(slice_of(restriction->setting))) < 0)
		return error_no_memory(err);
	postfix->asks_plain_policy |= !use.list.len && is_asked_at_rcpt(restriction);
	if (!use.list.len && !is_asked_at_rcpt(restriction) && is_first(postfix, restriction->root))
		doctor_report(postfix->doctor, HEALTH_PROBLEM,
			      "the policy server in %s is not asked at RCPT TO%s, so it lets all mail pass; move it to "
			      "smtpd_recipient_restrictions",
			      restriction->root,
			      service_says_yes(restriction->service, "smtpd_delay_reject")
				      ? ""
				      : " with smtpd_delay_reject = no");
	return 0;
}

/* `options` is what follows our socket between its braces. */
static void check_default_action(struct postfix *postfix, const struct smtpd_service *service, struct slice options)
{
	struct slice action = service_setting(service, "milter_default_action"), word;
	const char *where = json_object_get(service->overrides, "milter_default_action") ? "master.cf" : "main.cf";

	while (slice_next_word(&options, LIST_SEPARATORS "=", &word))
		if (slice_is_word(word, "default_action") && slice_next_word(&options, LIST_SEPARATORS "=", &action))
			where = "the milter's own default_action";
	if (is_one_of(action, "accept reject") && is_first(postfix, "default action"))
		doctor_report(postfix->doctor, HEALTH_WARNING,
			      "milter_default_action is %.*s (by %s), so while the milter is down, mail is %s; set it "
			      "to tempfail",
			      SLICE_ARGS(action), where,
			      slice_is_word(action, "accept") ? "let in unchecked" : "refused for good");
}

/* Another port may well be meant to go unchecked, as the one behind a content filter is. */
static enum health health_of_bypass(const struct smtpd_service *service)
{
	return is_one_of(after_last(name_of(service), ':'), "smtp smtpd 25") ? HEALTH_PROBLEM : HEALTH_WARNING;
}

static void check_use(struct postfix *postfix, const struct smtpd_service *service)
{
	struct slice macros = service_setting(service, "milter_mail_macros");

	postfix->doctor->has_proxy_filter |= service_setting(service, "smtpd_proxy_filter").len > 0;
	if (postconf_has_word(service_setting(service, "receive_override_options"), "no_milters"))
		doctor_report(postfix->doctor, health_of_bypass(service),
			      "mail to the service %.*s goes unchecked, since its receive_override_options has "
			      "no_milters; take that out, unless the mail has been checked before",
			      SLICE_ARGS(name_of(service)));
	if (!postconf_has_word(macros, "{auth_authen}") && !postconf_has_word(macros, "auth_authen") &&
	    is_first(postfix, "macros"))
		doctor_report(
			postfix->doctor, HEALTH_WARNING,
			"milter_mail_macros lacks {auth_authen}, so the milter may take clients that have logged in "
			"for strangers; add {auth_authen} to it in %s",
			json_object_get(service->overrides, "milter_mail_macros") ? "master.cf" : "main.cf");
}

/* False if the service does not run our milter. */
static bool examine_milters(struct postfix *postfix, const struct smtpd_service *service)
{
	struct endpoint named;

	for (struct slice rest = service_setting(service, "smtpd_milters"), item, word;
	     postconf_next_word(&rest, &item);) {
		if (!slice_next_word(&item, LIST_SEPARATORS, &word) ||
		    !leads_to(service, word, &postfix->config->listen, &named))
			continue;
		check_reach_once(postfix, service, "the milter", &named);
		check_default_action(postfix, service, item);
		check_use(postfix, service);
		postfix->doctor->postfix.has_later_milter |= postconf_next_word(&rest, &item);
		return true;
	}
	return false;
}

static void report_missing(struct postfix *postfix, const struct smtpd_service *service)
{
	struct slice others = service_setting(service, "smtpd_milters");
	struct endpoint_text milter;

	if (json_object_get(service->overrides, "smtpd_milters"))
		doctor_report(
			postfix->doctor, health_of_bypass(service),
			"mail to the service %.*s goes unchecked, since master.cf gives it -o smtpd_milters=%.*s; "
			"add the milter there or take the option out, unless the mail has been checked before",
			SLICE_ARGS(name_of(service)), SLICE_ARGS(others));
	else if (!is_first(postfix, "missing"))
		return;
	else if (!service_spell_socket(service, &postfix->config->listen, &milter))
		doctor_report(postfix->doctor, HEALTH_PROBLEM,
			      "smtpd is chrooted in %.*s and cannot see %s; set [milter] listen to an inet socket, "
			      "or to a path under that folder",
			      SLICE_ARGS(service_setting(service, "queue_directory")), postfix->config->listen.name);
	else
		doctor_report(
			postfix->doctor, HEALTH_PROBLEM,
			"smtpd_milters does not lead to the milter; run: postconf -e 'smtpd_milters = %.*s%s%s' && "
			"postfix reload",
			SLICE_ARGS(others), others.len ? ", " : "", milter.text);
}

/* Returns 1 if the service shows its mail to the milter or the plain policy server, 0 if not, -1 on error. */
static int examine(struct postfix *postfix, const struct smtpd_service *service, struct error *err)
{
	postfix->asks_plain_policy = false;
	if (restrictions_each(&postfix->site, service, examine_policy, postfix, err) < 0)
		return -1;
	return examine_milters(postfix, service) || postfix->asks_plain_policy;
}

static int examine_all(struct postfix *postfix, struct error *err)
{
	const struct site *site = &postfix->site;
	const struct smtpd_service *services = site->service_count ? site->services : &site->plain;
	struct postfix_facts *facts = &postfix->doctor->postfix;
	AUTO(buf_free) struct buf served = { 0 };

	if (!(facts->asked = json_object()))
		return error_no_memory(err);
	for (size_t i = 0; i < larger(site->service_count, 1); i++) {
		int result = examine(postfix, &services[i], err);

		if (result < 0)
			return -1;
		buf_append_char(&served, (char)result);
	}
	/* A site that has only replaced its tables needs no milter. */
	facts->only_by_name = json_object_size(facts->asked) && !has_char(buf_slice(&served), 1);
	for (size_t i = 0; i < served.len && !facts->only_by_name; i++)
		if (!served.data[i])
			report_missing(postfix, &services[i]);
	return buf_check(&served, err);
}

bool doctor_check_postfix(struct doctor *doctor, const char *config_dir)
{
	struct postfix postfix = { doctor, doctor->cli->admin.config, .reported = json_object() };
	struct error err;
	bool read = site_read(config_dir, &postfix.site, &err) == 0, present = read || config_dir || err.code != ENOENT;

	doctor->topic = "postfix";
	if (present && (!read || examine_all(&postfix, &err) < 0))
		doctor_report(
			doctor, HEALTH_PROBLEM,
			"postconf could not read Postfix's settings; run `postfix check`, or name them with --postfix");
	site_free(&postfix.site);
	json_decref(postfix.reported);
	return present;
}
