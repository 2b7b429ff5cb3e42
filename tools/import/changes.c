#include "tools/import/changes.h"

#include "base/text.h"
#include "base/words.h"

static bool defers_while_down(const struct smtpd_service *service)
{
	struct slice action = service_setting(service, "smtpd_policy_service_default_action"),
		     verb = take_word(&action);

	return slice_is_word(verb, "defer") || (verb.len == 3 && verb.data[0] == '4' && slice_trim(action).len);
}

/* A site may let mail pass while its other policy servers are down, but a table that failed deferred the mail. */
static bool needs_default_action(const struct site *site)
{
	bool defers = defers_while_down(&site->plain);

	for (size_t i = 0; i < site->service_count; i++)
		defers &= defers_while_down(&site->services[i]);
	return !defers;
}

static bool mentions(const struct use *use, const char *text)
{
	return memmem(use->at.text.data, use->at.text.len, text, strlen(text));
}

/* A policy server that is as it should be keeps any options that it was given. */
static void append_use(const struct plan *plan, const struct use *use, struct buf *out)
{
	const char *space = use->at.in_master ? "" : " ";
	bool needs_action = needs_default_action(&plan->site);
	struct endpoint_text socket;

	service_spell_socket(&plan->site.plain, &plan->policy, &socket);
	if (!use->table) {
		buf_append_slice(out, use->original);
	} else if (slice_equal(use->asked, slice_of(use->table->list.name)) && mentions(use, socket.text) &&
		   (!needs_action || mentions(use, "default_action"))) {
		buf_append_slice(out, use->at.text);
	} else {
		buf_printf(out, "check_policy_service%c{%s%s,%spolicy_context=list:%s", use->at.in_master ? ',' : ' ',
			   space, socket.text, space, use->table->list.name);
		if (needs_action)
			buf_printf(out, ",%sdefault_action=DEFER", space);
		buf_printf(out, "%s}", space);
	}
}

/* Appends a setting's value, with each use in it as it is to be. */
static void append_value(const struct plan *plan, struct slice value, struct buf *out)
{
	for (size_t at = 0; at < value.len;) {
		const struct use *use = plan->uses;

		while (use && use->at.text.data != value.data + at)
			use = use->next;
		if (use)
			append_use(plan, use, out);
		else
			buf_append_char(out, value.data[at]);
		at += use ? use->at.text.len : 1;
	}
}

/* The service's whole command line, for a value with white space, which `postconf -P` refuses. */
static void append_service_command(const struct plan *plan, const struct smtpd_service *service, struct buf *out)
{
	AUTO(buf_free) struct buf value = { 0 };
	char name[256];

	buf_printf(out, "%s/command =", service->name);
	for (struct slice rest = service->command, word; postconf_next_part(&rest, " \t", &word);) {
		slice_copy(slice_trim(before_first(slice_skip(word, word.data[0] == '{'), '=')), name, sizeof(name));
		struct slice typed = slice_of(json_get_string(service->overrides, name));

		buf_clear(&value);
		append_value(plan, typed, &value);
		out->failed |= value.failed;
		if (slice_equal(typed, buf_slice(&value)))
			buf_printf(out, " %.*s", SLICE_ARGS(word));
		else
			buf_printf(out, " {%s=%s}", name, buf_string(&value));
	}
}

void changes_append_program(const struct plan *plan, bool names_site, const char *program, struct buf *out)
{
	buf_printf(out, "%s %s", program, names_site ? "-c " : "");
	if (!names_site)
		return;
	text_shell_word(out, slice_of(plan->site.dir));
	buf_append_char(out, ' ');
}

static int add_change(const struct plan *plan, bool names_site, const struct restriction *at, json_t *changes)
{
	AUTO(buf_free) struct buf value = { 0 }, assignment = { 0 }, command = { 0 };

	append_value(plan, at->value, &value);
	if (!value.failed && slice_equal(buf_slice(&value), at->value))
		return 0;

	bool is_whole = at->in_master && has_char(buf_slice(&value), ' ');

	if (is_whole)
		append_service_command(plan, at->service, &assignment);
	else if (at->in_master)
		buf_printf(&assignment, "%s/%s=%s", at->service->name, at->setting, buf_string(&value));
	else
		buf_printf(&assignment, "%s = %s", at->setting, buf_string(&value));
	changes_append_program(plan, names_site, "postconf", &command);
	buf_append_string(&command, is_whole ? "-F " : at->in_master ? "-P " : "-e ");
	text_shell_word(&command, buf_slice(&assignment));
	if (value.failed || assignment.failed || command.failed)
		return -1;
	return json_array_append_new(changes, json_pack("{s:s, s:o, s:s*, s:o}", "setting", at->setting, "value",
							json_text(buf_slice(&value)), "service",
							at->in_master ? at->service->name : NULL, "command",
							json_text(buf_slice(&command))));
}

json_t *changes_of_plan(const struct plan *plan, bool names_site)
{
	AUTO(json_decrefp) json_t *changes = json_array();

	for (const struct use *use = plan->uses; use; use = use->next) {
		const struct use *first = plan->uses;

		while (first->at.value.data != use->at.value.data)
			first = first->next;
		if (first == use && add_change(plan, names_site, &use->at, changes) < 0)
			return NULL;
	}
	return json_incref(changes);
}
