/* Explains an address or a reference, and advises on how to undo the verdict. */
#include "blocklist/service/why/why.h"

#include "base/text.h"
#include "blocklist/service/queries/check.h"
#include "blocklist/service/why/explain.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/hosts.h"

/* The command repeats --dir and --config, so that it acts on the lists that were asked about. */
static void advise(const struct request *request, struct explanation *explanation, struct advice advice,
		   const char *aim)
{
	static const char *const inherited[] = { "dir", "config" };
	AUTO(buf_free) struct buf line = { 0 }, purpose = { 0 };
	struct arena *arena = &explanation->arena;

	buf_append_string(&line, "bloomgate ");
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		if (!request_string(request, inherited[i]))
			continue;
		buf_printf(&line, "--%s ", inherited[i]);
		text_shell_word(&line, request_text(request, inherited[i]));
		buf_append_char(&line, ' ');
	}
	buf_printf(&line, "%s %s ", advice.verb, advice.list->settings.name);
	if (advice.scope.len) {
		buf_append_string(&line, "--for ");
		text_shell_word(&line, advice.scope);
		buf_append_char(&line, ' ');
	}
	buf_append_string(&line, advice.entry.data[0] == '-' ? "-- " : "");
	text_shell_word(&line, advice.entry);
	if (aim)
		buf_printf(&purpose, "undo the %s in %s", aim, advice.list->settings.name);
	else
		buf_printf(&purpose, "let only %.*s pass the list %s", SLICE_ARGS(advice.entry),
			   advice.list->settings.name);
	arena->failed |= line.failed || purpose.failed;
	advice.entry = arena_text(arena, advice.entry);
	advice.command = arena_text(arena, buf_slice(&line));
	advice.purpose = arena_text(arena, buf_slice(&purpose));
	ARENA_APPEND(arena, explanation->advice, advice);
}

/* `forget` undoes an `add`. A `remove` would also hide the entry from every later feed. */
static void advise_on_listed(const struct request *request, struct explanation *explanation,
			     const struct list_report *report)
{
	const struct finding *found = &report->finding;
	struct advice advice = { .scope = found->by_hand ? found->listed_for : slice_of(""), .list = report->list };
	struct entry own;

	if (!entry_parse_for(explanation->value, role_type(report->list->settings.roles)->kinds, &own) &&
	    !slice_equal(entry_slice(&own), found->entry) && !list_allows(report->list)) {
		advice.verb = "except";
		advice.entry = entry_slice(&own);
		advise(request, explanation, advice, NULL);
	}
	advice.verb = found->by_hand ? "forget" : "remove";
	advice.entry = found->entry;
	advise(request, explanation, advice, "listing");
}

static void advise_on_passing(const struct request *request, struct explanation *explanation,
			      const struct list_report *report)
{
	for (const struct past_listing *past = report->history; past; past = past->next) {
		const struct advice advice = {
			.entry = past->listing.entry, past->listing.scope, .verb = "forget", report->list
		};
		bool removed = past->listing.verb == LISTING_REMOVE;

		if (past->standing == STANDING_IN_FORCE && (removed || is_same_listing(past, report->origin.listing)))
			advise(request, explanation, advice, removed ? "delisting" : "exception");
	}
}

static void add_advice(const struct request *request, struct explanation *explanation)
{
	const struct list_report *deciding = NULL;

	for (const struct list_report *report = explanation->lists; report; report = report->next) {
		if (report->error.len || report->finding.state != KEY_LISTED)
			advise_on_passing(request, explanation, report);
		else if (report->list == explanation->deciding.verdict.list)
			deciding = report;
		else
			advise_on_listed(request, explanation, report);
	}
	if (deciding)
		advise_on_listed(request, explanation, deciding);
}

static int find_whereabouts(const struct view *view, struct audit_id id, struct explanation *explanation,
			    struct error *err)
{
	struct whereabouts away = { id, id.host != audit_host(view->store),
				    id.time + view->config->audit_keep < env_now(view->env) };
	AUTO(buf_free) struct buf host = { 0 };
	int known = away.elsewhere ? host_name_of(view->store, id.host, &host, err) : 0;

	away.host = arena_text(&explanation->arena, known > 0 ? buf_slice(&host) : slice_of(""));
	explanation->whereabouts = arena_copy(&explanation->arena, &away, sizeof(away));
	return known < 0 ? -1 : 0;
}

/* The whole line of a bounce, a header or a log may be pasted. */
static bool find_reference(struct slice text, struct audit_id *id_r)
{
	struct slice word;
	bool announced = false;

	if (reference_parse(slice_trim(text), id_r))
		return true;
	while (slice_next_word(&text, " \t\r\n()=;", &word)) {
		if (announced && reference_parse(word, id_r))
			return true;
		announced = slice_is_word(word, "ref");
	}
	return false;
}

static int explain_text(const struct request *request, struct slice text, struct explanation *explanation,
			struct error *err)
{
	struct question question;
	struct network address;

	if (question_of(request, &question, err) < 0)
		return -1;
	if (!request_number(request, "as") && !network_parse(slice_trim(text), &address))
		question.role = roles_with(TRAIT_IP);
	if (explanation->confined && !role_is(question.role, TRAIT_SENDER))
		return error_code(err, EPERM, "this token can ask only about senders, and not about an IP address");
	return explain_value(request->view, &request->caller, &question, text, explanation, err);
}

static int explain_reference(const struct request *request, struct audit_id id, struct explanation *explanation,
			     struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct audit_record record;
	int found = audit_find(request->view->store, id, &bytes, &record, err);

	if (found < 0)
		return -1;
	/* One that is another's must look the same as one that never was. */
	if (found ? !audit_record_is_for(&record, request->caller.scope) : request->caller.scope.len > 0)
		return error_code(err, ENOENT, "no mail to %.*s has that reference", SLICE_ARGS(request->caller.scope));
	return found ? explain_record(request->view, &request->caller, &record, explanation, err)
		     : find_whereabouts(request->view, id, explanation, err);
}

int why_explain(const struct request *request, struct explanation *explanation_r, struct error *err)
{
	struct slice text = request_text(request, "query");
	struct audit_id id;

	*explanation_r = (struct explanation){ .confined = request->caller.scope.len > 0 };
	if (!text.len && !(request->caller.rights & RIGHT_OWNER))
		return error_code(err, EINVAL, "'query' is needed");
	if ((find_reference(text, &id) ? explain_reference(request, id, explanation_r, err)
				       : explain_text(request, text, explanation_r, err)) < 0)
		return -1;
	if (!explanation_r->confined)
		add_advice(request, explanation_r);
	if (arena_check(&explanation_r->arena, err) < 0)
		return -1;
	return explanation_r->record || explanation_r->lists || explanation_r->sent || explanation_r->received;
}

static int run_why(struct request *request, struct error *err)
{
	AUTO(explanation_free) struct explanation explanation = { 0 };
	int found = why_explain(request, &explanation, err);

	return found < 0 || request_answer(request, explanation_json(&explanation), err) < 0 ? -1 : found;
}

const struct request_type why_request = {
	"why",
	RIGHT_READ,
	COST_SCAN,
	RESULT_OBJECT,
	PARAMETERS({ "query", .required = true }, { "as", TYPE_ROLE }, { "for", TYPE_PARTY },
		   { "dir", .needs = RIGHT_OWNER }, { "config", .needs = RIGHT_OWNER }),
	run_why,
};
