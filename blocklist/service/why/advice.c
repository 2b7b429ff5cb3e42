#include "blocklist/service/why/advice.h"

#include "base/text.h"
#include "base/words.h"

/* It repeats --dir and --config, so that it acts on the lists that were asked about. `list` may be NULL. */
static struct slice spell_command(const struct request *request, struct arena *arena, const char *verb,
				  const char *list, struct slice scope, struct slice argument)
{
	static const char *const inherited[] = { "dir", "config" };
	AUTO(buf_free) struct buf line = { 0 };

	buf_append_string(&line, "bloomgate ");
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		if (!request_string(request, inherited[i]))
			continue;
		buf_printf(&line, "--%s ", inherited[i]);
		text_shell_word(&line, request_text(request, inherited[i]));
		buf_append_char(&line, ' ');
	}
	buf_printf(&line, "%s %s%s", verb, list ? list : "", list ? " " : "");
	if (scope.len) {
		buf_append_string(&line, "--for ");
		text_shell_word(&line, scope);
		buf_append_char(&line, ' ');
	}
	buf_append_string(&line, argument.data[0] == '-' ? "-- " : "");
	text_shell_word(&line, argument);
	arena->failed |= line.failed;
	return arena_text(arena, buf_slice(&line));
}

static void advise(const struct request *request, struct explanation *explanation, struct advice advice,
		   const char *aim)
{
	AUTO(buf_free) struct buf purpose = { 0 };
	struct arena *arena = &explanation->arena;

	if (aim)
		buf_printf(&purpose, "undo the %s in %s", aim, advice.list->settings.name);
	else
		buf_printf(&purpose, "let only %.*s pass the list %s", SLICE_ARGS(advice.entry),
			   advice.list->settings.name);
	arena->failed |= purpose.failed;
	advice.entry = arena_text(arena, advice.entry);
	advice.command =
		spell_command(request, arena, advice.verb, advice.list->settings.name, advice.scope, advice.entry);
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

static void advise_on_listings(const struct request *request, struct explanation *explanation)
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

/* Whether a list that is paused, in shadow mode or asked only by name has it. */
static bool would_stop(const struct explanation *explanation)
{
	for (const struct list_report *report = explanation->lists; report; report = report->next)
		if ((report->shadow || report->list->settings.by_name) && report->finding.state == KEY_LISTED &&
		    !list_allows(report->list))
			return true;
	return false;
}

/* For a record, only its own recipient is changed, if the list allows that. */
static void advise_on_remedy(const struct request *request, struct explanation *explanation)
{
	const struct audit_record *record = explanation->record;
	const struct verdict *verdict = record ? &explanation->record_now : &explanation->deciding.verdict;
	bool stopped = verdict->action % ACTION_ALLOW != ACTION_ACCEPT;
	enum role role = stopped ? verdict->role : record ? ROLE_ENVELOPE : explanation->deciding.role;
	struct remedy_advice *advice = &explanation->remedy;
	struct entry scope, entry;
	struct error ignored;

	if (role_is(role, TRAIT_RECIPIENT | TRAIT_ACCOUNT) || explanation->kind == QUERY_NAME ||
	    (!record && explanation->kind != QUERY_CLIENT &&
	     (entry_parse(explanation->value, &entry) || !(entry.kind & (ENTRY_ADDRESS | ENTRY_DOMAIN_KINDS)))))
		return;
	advice->request = stopped || explanation->list_differs || would_stop(explanation) ? "let-through" : "block";
	advice->query = record ? arena_text(&explanation->arena, slice_of(reference_format(record->id).text))
			       : explanation->value;
	if ((!stopped || verdict->scope.len || explanation->confined ||
	     !list_is_mandatory(verdict->list, request->view->config)) &&
	    scope_parse(record ? record->mail.recipient : request_text(request, "for"), &scope, &ignored) == 0)
		advice->scope = arena_text(&explanation->arena, caller_covers(&request->caller, entry_slice(&scope))
									? entry_slice(&scope)
									: request->caller.scope);
	advice->command =
		spell_command(request, &explanation->arena, advice->request, NULL, advice->scope, advice->query);
}

/* The form of a queue ID tells whose it is. Sendmail's ends in a process id, and Exim's has hyphens. */
static void advise_on_release(struct explanation *explanation, struct slice queue_id)
{
	bool is_sendmail = queue_id.len >= 14 && !has_char(queue_id, 'z') && is_number(slice_skip(queue_id, 8));
	AUTO(buf_free) struct buf line = { 0 };

	buf_append_string(&line, has_char(queue_id, '-') ? "exim -Mt "
				 : is_sendmail           ? "sendmail -qQ -Q -qI"
							 : "postsuper -H ");
	text_shell_word(&line, queue_id);
	explanation->arena.failed |= line.failed;
	explanation->release = arena_text(&explanation->arena, buf_slice(&line));
}

void advice_add(const struct request *request, struct explanation *explanation)
{
	const struct audit_record *record = explanation->record;

	if (!explanation->whereabouts)
		advise_on_remedy(request, explanation);
	if (explanation->confined)
		return;
	advise_on_listings(request, explanation);
	if (record && record->action == ACTION_QUARANTINE && !record->shadow && record->mail.queue_id.len)
		advise_on_release(explanation, record->mail.queue_id);
}
