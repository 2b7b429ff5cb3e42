/*
 * Each probe that falls short proposes every step that might help, best first, and the judge is asked again until
 * nothing new is proposed. Then each step is left out in turn, the last first, and stays out if no probe fares worse.
 * So nothing here knows which entry wins.
 */
#include "base/words.h"
#include "blocklist/mail/providers.h"
#include "blocklist/service/remedies/remedy.h"

#define STEPS_MAX 256
#define FOREIGN_MAX 16

/* One asking of the judge about every probe. */
struct trial {
	struct remedy *remedy;
	struct judge *judge;
	const struct view *view;
	bool proposes;
	uint64_t score; /* 0 if every probe fares as well as it can */
	unsigned worst;
	struct listing foreign[FOREIGN_MAX]; /* entries that are only in the feeds of other hosts */
	size_t foreign_count;
};

/* It is passed over if the list cannot have such an entry, or the caller not that scope. */
static void propose(struct trial *trial, enum listing_verb verb, const char *name, struct slice text,
		    struct slice scope)
{
	struct remedy *remedy = trial->remedy;
	const struct list list = view_find_or_default(trial->view, name);
	struct listing step = remedy->model;
	struct error ignored;
	struct entry entry;

	if (remedy->step_count == STEPS_MAX || !text.len ||
	    (remedy->target.scope.len && !scope_covers(remedy->target.scope, scope)) ||
	    entry_parse_for(text, role_type(list.settings.roles)->kinds, &entry) ||
	    (entry.kind & (ENTRY_PATTERNS | ENTRY_ANY | ENTRY_LOCAL)))
		return;
	list_fill_listing(&list, &step);
	step.verb = verb;
	step.entry = entry_slice(&entry);
	step.scope = scope;
	for (size_t i = 0; i < remedy->step_count; i++)
		if (listing_has_same_row(&remedy->steps[i], &step))
			return;
	step.list = arena_text(&remedy->arena, step.list);
	step.entry = arena_text(&remedy->arena, step.entry);
	step.scope = arena_text(&remedy->arena, step.scope);
	if (array_reserve(&remedy->steps, &remedy->step_capacity, remedy->step_count + 1, sizeof(step), &ignored) < 0)
		remedy->arena.failed = true;
	else
		remedy->steps[remedy->step_count++] = step;
}

/* For the scope that was asked for, and else for the nearer one whose entry stopped the mail. */
static void propose_lift(struct trial *trial, const struct verdict *verdict, struct slice entry)
{
	const struct slice scopes[] = { trial->remedy->target.scope, verdict->scope };
	const char *name = verdict->list->settings.name;

	for (size_t i = 0; i < COUNT_OF(scopes) - !verdict->scope.len; i++) {
		/* A customer can see an allow, and take it back. */
		if (role_is(verdict->role, TRAIT_SENDER) &&
		    !caller_has_list(&trial->remedy->request->caller, slice_of(name)))
			propose(trial, LISTING_ADD, "allow", entry, scopes[i]);
		propose(trial, LISTING_EXCEPT, name, entry, scopes[i]);
	}
}

static void lift_sender(struct trial *trial, const struct probe *probe, const struct verdict *verdict)
{
	struct remedy *remedy = trial->remedy;
	struct address lasting = address_lasting(verdict->value);
	struct slice domain = remedy->target.is_domain ? remedy->target.entry : slice_of("");
	bool is_address = entry_rank(verdict->entry) <= ENTRY_MAX;

	if (request_flag(remedy->request, "domain"))
		domain = remedy_domain_of(remedy, verdict->wrapped ? lasting : address_of(verdict->value));
	propose_lift(trial, verdict, domain);
	if (!probe->is_made_up)
		propose_lift(trial, verdict, slice_of(verdict->value.len ? lasting.text : "<>"));
	/* An entry that is more specific than those outranks them. */
	if (is_address ? !probe->is_made_up : domain.len && name_is_within(after_last(verdict->entry, '@'), domain))
		propose_lift(trial, verdict, verdict->entry);
	remedy->header_in_doubt |=
		!is_address && !verdict->shadow && role_is(verdict->list->settings.roles, TRAIT_IN_HEADER);
}

static void propose_lifts(struct trial *trial, const struct probe *probe, const struct verdict *verdict)
{
	if (role_is(verdict->role, TRAIT_SENDER)) {
		lift_sender(trial, probe, verdict);
	} else if (role_is(verdict->role, TRAIT_IP)) {
		propose_lift(trial, verdict, probe->mail.client);
		propose_lift(trial, verdict, probe->mail.client_name);
	} else if (role_is(verdict->role, TRAIT_HOST)) {
		propose_lift(trial, verdict, verdict->value);
	}
}

static void propose_blocks(struct trial *trial, const struct probe *probe, const struct verdict *verdict)
{
	const struct target *target = &trial->remedy->target;
	struct slice seen =
		target->role == ROLE_FROM && probe->mail.from.count ? probe->mail.from.items[0] : probe->mail.sender;
	struct address lasting = address_lasting(seen), exact = address_of(seen);
	const struct slice entries[] = { target->entry, slice_of(lasting.text), slice_of(exact.text) };
	struct scopes scopes;

	scopes_of(probe->mail.recipient, "+", &scopes);
	for (size_t i = 0; i < (probe->is_made_up ? 1 : COUNT_OF(entries)); i++) {
		for (size_t nearer = 0; nearer < 2; nearer++) {
			struct slice scope = nearer ? scopes.items[0] : target->scope;

			propose(trial, LISTING_ADD, remedy_block_list(trial->remedy), entries[i], scope);
			if (verdict->action == ACTION_ALLOW &&
			    role_is(verdict->role, TRAIT_SENDER) == role_is(target->role, TRAIT_SENDER))
				propose(trial, LISTING_EXCEPT, verdict->list->settings.name, entries[i], scope);
		}
	}
}

static void keep(struct remedy *remedy, const struct probe *probe, struct verdict verdict,
		 struct shortfall *shortfall_r)
{
	verdict.entry = arena_text(&remedy->arena, verdict.entry);
	verdict.scope = arena_text(&remedy->arena, verdict.scope);
	verdict.list = verdict.list ? arena_copy(&remedy->arena, verdict.list, sizeof(*verdict.list)) : NULL;
	*shortfall_r = (struct shortfall){ probe, verdict };
}

/* Where `local` holds or defers mail, that is what the site means by a block. */
static unsigned distance_from_block(const struct trial *trial, enum action action)
{
	enum action own = view_find_or_default(trial->view, remedy_block_list(trial->remedy)).settings.action;
	enum action enough = own >= ACTION_QUARANTINE && own < ACTION_DISCARD ? own : ACTION_DISCARD;

	return action < enough || action == ACTION_ALLOW || trial->view->config->shadow;
}

/*
 * Only the MTA knows for which mail it asks a by-name list, and mail may depend on the milder actions. So unless the
 * list has stopped this very mail, an entry counts only if it is aimed at where the mail comes from.
 */
static bool counts_by_name(const struct probe *probe, const struct verdict *verdict)
{
	if (verdict->action % ACTION_ALLOW < ACTION_QUARANTINE)
		return false;
	if (slice_equal(probe->stopped_by, slice_of(verdict->list->settings.name)))
		return true;
	if (role_is(verdict->role, TRAIT_SENDER))
		return !entry_covers_domain(verdict->entry, slice_of("unrelated.invalid"));
	return role_is(verdict->role, TRAIT_HOST) && entry_rank(verdict->entry) < entry_rank(slice_of("/./"));
}

static int judge_probe(struct trial *trial, const struct view *view, const struct probe *probe,
		       struct question question, struct error *err)
{
	struct remedy *remedy = trial->remedy;
	struct verdict verdict;

	question.skipped_roles = probe->skipped_roles;
	judge_mail(trial->judge, view, &question, &probe->mail, &verdict);
	if (question.only && !counts_by_name(probe, &verdict) && !verdict_in_doubt(&verdict))
		return 0;
	if (verdict_in_doubt(&verdict) && !question.with_shadow)
		return error_set(err, "nothing was changed, since the mail cannot be judged: %s", verdict.failure);

	unsigned distance = remedy->blocks ? distance_from_block(trial, verdict.action) : verdict.action % ACTION_ALLOW;
	/* A tag, and a list in shadow mode, are lifted if they can be. The mail passes either way. */
	bool fails = remedy->blocks ? distance : distance >= ACTION_QUARANTINE && !question.with_shadow;

	trial->score += fails ? (uint64_t)distance << 32 : distance;
	if (fails && !remedy->obstacle.probe)
		keep(remedy, probe, verdict, &remedy->obstacle);
	if (!question.with_shadow && !view->supposed_time && (!remedy->worst.probe || distance > trial->worst)) {
		keep(remedy, probe, verdict, &remedy->worst);
		trial->worst = distance;
	}
	if (distance && trial->proposes)
		(remedy->blocks ? propose_blocks : propose_lifts)(trial, probe, &verdict);
	return 0;
}

static int judge_probes(struct trial *trial, const struct view *view, const struct list *only, struct error *err)
{
	for (const struct probe *probe = trial->remedy->target.probes; probe; probe = probe->next)
		for (int with_shadow = 0; with_shadow < (trial->remedy->blocks ? 1 : 2); with_shadow++)
			if (judge_probe(
				    trial, view, probe,
				    (struct question){ .only = only, .with_shadow = with_shadow, .with_allows = only },
				    err) < 0)
				return -1;
	return 0;
}

static int ask_every_way(struct trial *trial, const struct view *view, struct error *err)
{
	for (const struct list *list = view->lists; !trial->remedy->blocks && list < view->lists + view->list_count;
	     list++)
		if (list->settings.by_name && !list_allows(list) && judge_probes(trial, view, list, err) < 0)
			return -1;
	return judge_probes(trial, view, NULL, err);
}

/* The promise is for now, and for the last moment that was asked for, when pauses and other listings have ended. */
static int run_trial(struct trial *trial, struct error *err)
{
	struct remedy *remedy = trial->remedy;
	AUTO(view_free_supposed) struct view supposed = { 0 };
	/* Proposals may move the steps. Of two listings of one entry, the first counts. */
	AUTO(buf_free) struct buf steps = { 0 };

	buf_append(&steps, remedy->steps, remedy->step_count * sizeof(struct listing));
	buf_append(&steps, trial->foreign, trial->foreign_count * sizeof(struct listing));
	trial->score = 0;
	remedy->obstacle.probe = remedy->worst.probe = NULL;
	if (buf_check(&steps, err) < 0 ||
	    view_suppose(trial->view, (const void *)steps.data, steps.len / sizeof(struct listing), &supposed, err) <
		    0 ||
	    ask_every_way(trial, &supposed, err) < 0)
		return -1;
	supposed.supposed_time = remedy->model.expires ? remedy->model.expires - 1 : INT64_MAX;
	return ask_every_way(trial, &supposed, err) < 0 ? -1 : arena_check(&remedy->arena, err);
}

static int leave_out_needless(struct trial *trial, struct error *err)
{
	struct remedy *remedy = trial->remedy;
	uint64_t best = trial->score;

	for (size_t i = remedy->step_count; i--;) {
		const struct listing step = remedy->steps[i];
		size_t later = (--remedy->step_count - i) * sizeof(step);

		memmove(&remedy->steps[i], &remedy->steps[i + 1], later);
		if (run_trial(trial, err) < 0)
			return -1;
		if (trial->score <= best) {
			best = trial->score;
			continue;
		}
		memmove(&remedy->steps[i + 1], &remedy->steps[i], later);
		remedy->steps[i] = step;
		remedy->step_count++;
	}
	return run_trial(trial, err);
}

int remedy_give_up(struct remedy *remedy, const struct view *view, struct error *err)
{
	AUTO(judge_destroy) struct judge *judge = NULL;
	const struct shortfall obstacle = remedy->obstacle;

	remedy->step_count = 0;
	if (judge_create(&judge, err) < 0 || run_trial(&(struct trial){ remedy, judge, view }, err) < 0)
		return -1;
	remedy->obstacle = obstacle;
	return 0;
}

/*
 * Another host's feed may have an entry that this one's lacks, so the entry that stopped the mail there is supposed
 * here too. Returns 1 if the judge can then speak for that host, 0 if not, -1 on error.
 */
static int suppose_foreign(struct trial *trial, const struct past_verdict *past, struct error *err)
{
	const struct audit_record *record = &past->record;
	const struct list list = view_find_or_default(trial->view, record->list.data);
	AUTO(listing_finder_free) struct listing_finder finder = { 0 };
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	struct listing listing = { .verb = LISTING_ADD, .entry = record->entry }, own;
	struct entry entry;

	if (!past->feed_differs || record->by_hand || record->because_of.len)
		return !past->settings_differ;
	if (trial->foreign_count == FOREIGN_MAX || !(list.settings.roles & record->role) ||
	    entry_parse_for(record->entry, role_type(list.settings.roles)->kinds, &entry) ||
	    (entry.kind & ENTRY_PATTERNS))
		return 0;
	list_fill_listing(&list, &listing);
	listing.list = record->list;

	int found = snapshot_take(trial->view->store, &snapshot, err) < 0
			    ? -1
			    : listing_get(&finder, snapshot, &listing, view_now(trial->view), &own, err);

	if (found == 0 || (found > 0 && !list_enforces(&list, &own, view_now(trial->view))))
		trial->foreign[trial->foreign_count++] = listing;
	return found < 0 ? -1 : !past->settings_differ;
}

int remedy_plan(struct remedy *remedy, const struct view *view, struct error *err)
{
	AUTO(judge_destroy) struct judge *judge = NULL;

	if (judge_create(&judge, err) < 0)
		return -1;

	struct trial trial = { remedy, judge, view, .proposes = true };
	const struct past_verdict *in_doubt = NULL;

	for (const struct past_verdict *past = remedy->target.records; past && !remedy->blocks; past = past->next) {
		int known = suppose_foreign(&trial, past, err);

		if (known < 0)
			return -1;
		in_doubt = known ? in_doubt : past;
	}
	for (size_t before = SIZE_MAX; before != remedy->step_count;) {
		before = remedy->step_count;
		if (run_trial(&trial, err) < 0)
			return -1;
	}
	if (in_doubt && !remedy->step_count && !remedy->obstacle.probe)
		return error_code(err, EBUSY,
				  "nothing stops that mail on this host, but the list %s differs on %s, which stopped "
				  "it; let it through there",
				  in_doubt->record.list.data, in_doubt->host.data);
	trial.proposes = false;
	return remedy->obstacle.probe ? 0 : leave_out_needless(&trial, err);
}
