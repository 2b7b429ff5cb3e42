/*
 * Random listings for mailboxes, domains and the site, held to a plain model of the rules of precedence: levels, the
 * From header, proof, the more specific entry, logins and aliases.
 */
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define SEEDS 6
#define STEPS 120
#define PLACES 5
#define NOBODY SIZE_MAX

static const char settings[] =
	"[list domains]\naction = quarantine\nfor = example.org\n"
	"[list firm]\naction = tempfail\nexempt = trusted\n"
	"[list friends]\naction = allow\nverify = no\nfor = bob@example.org other.example\n"
	"[list gone]\ncheck = recipient\n"
	"[list mixed]\naction = discard\ncheck = envelope from\nfor = carl@example.org other.example\n"
	"[list soft]\naction = tag\ncheck = from\n";
static const char aliases[] =
	"info@other.example bob@example.org\nteam@other.example info@other.example carl@example.org\n";

/* By name, which settles a tie. */
static const struct model_list {
	const char *name;
	enum action action;
	unsigned roles;
	const char *scopes[2];
	bool is_firm, believes;
} lists[] = {
	{ "allow", ACTION_ALLOW, ROLE_ENVELOPE | ROLE_FROM },
	{ "domains", ACTION_QUARANTINE, ROLE_ENVELOPE, { "example.org" } },
	{ "firm", ACTION_TEMPFAIL, ROLE_ENVELOPE, .is_firm = true },
	{ "friends", ACTION_ALLOW, ROLE_ENVELOPE, { "bob@example.org", "other.example" }, .believes = true },
	{ "gone", ACTION_REJECT, ROLE_RECIPIENT },
	{ "local", ACTION_REJECT, ROLE_ENVELOPE | ROLE_FROM },
	{ "mixed", ACTION_DISCARD, ROLE_ENVELOPE | ROLE_FROM, { "carl@example.org", "other.example" } },
	{ "soft", ACTION_TAG, ROLE_FROM },
};

/* Each is a sender and a recipient. Its scopes come nearest first; only a recipient has those of an alias. */
static const struct party {
	const char *address, *scopes[PLACES], *as_alias[PLACES];
} parties[] = {
	{ "bob@example.org", { "bob@example.org", "example.org", "" } },
	{ "Bob+shop@Example.org", { "bob@example.org", "example.org", "" } },
	{ "carl@example.org", { "carl@example.org", "example.org", "" } },
	{ "bob@sub.example.org", { "bob@sub.example.org", "sub.example.org", "" } },
	{ "team@other.example", { "team@other.example", "other.example", "" } },
	{ "eve@third.example", { "eve@third.example", "third.example", "" } },
	{ "info@other.example",
	  { "info@other.example", "other.example", "" },
	  { "info@other.example", "bob@example.org", "other.example", "example.org", "" } },
};

static const char *const scopes[] = {
	"", "example.org", "other.example", "bob@example.org", "carl@example.org", "info@other.example"
};

/* In the order of a search. */
enum { BOB, ORG, OTHER, GLOB, ANYONE, ENTRIES };

static const struct {
	const char *text;
	unsigned parties; /* a bit for each that it matches */
	const char *domains; /* that it covers whole, each between spaces */
} entries[ENTRIES] = {
	[BOB] = { "bob@example.org", 0x03, "" },
	[ORG] = { "example.org", 0x0f, " example.org sub.example.org " },
	[OTHER] = { "other.example", 0x50, " other.example " },
	[GLOB] = { "*o*@*.*", 0x4b, "" },
	[ANYONE] = { "*", 0x7f, "" },
};

enum mood { SILENT, ADDED, EXCEPTED, REMOVED };

struct model {
	enum mood said[COUNT_OF(lists)][COUNT_OF(scopes)][ENTRIES];
	unsigned when[COUNT_OF(lists)][COUNT_OF(scopes)][ENTRIES], clock;
};

struct mail {
	size_t sender, from, recipient;
	bool logged_in;
};

/* What one list says of one address. */
struct say {
	const struct model_list *list; /* NULL unless it is listed */
	enum role role;
	size_t value;
	unsigned entry, when;
	const char *scope;
};

static unsigned level_of(const char *scope)
{
	return !*scope ? 2 : !strchr(scope, '@');
}

static bool covers(unsigned entry, const char *scope)
{
	char domain[100];

	snprintf(domain, sizeof(domain), " %s ", strchr(scope, '@') ? strchr(scope, '@') + 1 : scope);
	return strstr(entries[entry].domains, domain);
}

static bool covers_any(unsigned entry, const char *const *places)
{
	return **places && (covers(entry, *places) || covers_any(entry, places + 1));
}

static size_t place_served(const struct model_list *list, const char *const *places)
{
	for (size_t place = 0; place < PLACES && places[place]; place++)
		for (size_t i = 0; i < COUNT_OF(list->scopes); i++)
			if (list->scopes[0] ? list->scopes[i] && strcmp(list->scopes[i], places[place]) == 0
					    : !*places[place])
				return place;
	return NOBODY;
}

/* Whether an entry that was added at that place counts for this mail. */
static bool counts(struct say say, const struct mail *mail, const char *const *places, size_t place)
{
	if (say.role == ROLE_FROM && covers_any(say.entry, places))
		return false;
	if (!mail->logged_in || say.role == ROLE_RECIPIENT || say.list->is_firm || say.list->action == ACTION_ALLOW)
		return true;
	return *say.scope && say.entry != ANYONE &&
	       !(*places[place] ? covers(say.entry, places[place]) : covers_any(say.entry, places));
}

/* The nearest level with a matching entry decides, but in a mandatory list no level lifts another's entry. */
static struct say say_of_list(const struct model *model, size_t list, enum role role, const struct mail *mail)
{
	static const unsigned usual[] = { BOB, ORG, OTHER, GLOB, ANYONE },
			      shielded[] = { BOB, GLOB, ORG, OTHER, ANYONE };
	const struct party *party = &parties[role == ROLE_RECIPIENT ? mail->sender : mail->recipient];
	const char *const *places = party->as_alias[0] && role != ROLE_RECIPIENT ? party->as_alias : party->scopes;
	size_t value = role == ROLE_RECIPIENT ? mail->recipient : role == ROLE_FROM ? mail->from : mail->sender;
	size_t served = place_served(&lists[list], places);
	unsigned removed = 0;

	if (!(lists[list].roles & role) || value == NOBODY || served == NOBODY)
		return (struct say){ 0 };
	for (size_t place = 0; place < PLACES && places[place]; place++) {
		size_t scope = 0;

		while (scope < COUNT_OF(scopes) && strcmp(scopes[scope], places[place]) != 0)
			scope++;
		if (scope == COUNT_OF(scopes))
			continue;

		const enum mood *said = model->said[list][scope];

		for (size_t i = 0; i < ENTRIES; i++) {
			unsigned entry = (said[GLOB] == EXCEPTED ? shielded : usual)[i];
			struct say say = { &lists[list],
					   role,
					   value,
					   entry,
					   model->when[list][scope][entry],
					   places[smaller(place, served)] };

			if (!(entries[entry].parties >> value & 1))
				continue;
			if (said[entry] == ADDED && !(removed >> entry & 1) && counts(say, mail, places, place))
				return say;
			if (said[entry] == EXCEPTED && lists[list].is_firm)
				break;
			if (said[entry] == EXCEPTED)
				return (struct say){ 0 };
		}
		for (unsigned i = 0; i < ENTRIES && !lists[list].is_firm; i++)
			removed |= (unsigned)(said[i] == REMOVED) << i;
	}
	return (struct say){ 0 };
}

static bool lifts(const struct say *allow, const struct say *block, bool proved)
{
	if (!allow->list || allow->list->action != ACTION_ALLOW || block->list->is_firm ||
	    block->role == ROLE_RECIPIENT || level_of(allow->scope) > level_of(block->scope))
		return false;
	if (level_of(allow->scope) == level_of(block->scope) && (entries[allow->entry].parties >> block->value & 1) &&
	    (block->entry < allow->entry || (block->entry == allow->entry && block->when > allow->when)))
		return false;
	return (allow->value == block->value && block->entry != ANYONE) ||
	       (allow->role == ROLE_ENVELOPE && (proved || allow->list->believes));
}

/* The block that decides. */
static struct say predict(const struct model *model, const struct mail *mail, bool proved)
{
	static const enum role roles[] = { ROLE_ENVELOPE, ROLE_FROM, ROLE_RECIPIENT };
	struct say says[COUNT_OF(lists) * COUNT_OF(roles)], best = { 0 };

	for (size_t i = 0; i < COUNT_OF(says); i++)
		says[i] = say_of_list(model, i / COUNT_OF(roles), roles[i % COUNT_OF(roles)], mail);
	for (const struct say *block = says; block < says + COUNT_OF(says); block++) {
		bool stands = block->list && block->list->action != ACTION_ALLOW;

		for (size_t i = 0; stands && i < COUNT_OF(says); i++)
			stands = !lifts(&says[i], block, proved);
		if (stands && (!best.list || block->list->action > best.list->action))
			best = *block;
	}
	return best;
}

static void change_at_random(struct scratch_db *scratch, struct model *model, uint64_t *seed)
{
	size_t list = random_below(seed, COUNT_OF(lists)), scope = random_below(seed, COUNT_OF(scopes));
	size_t entry = random_below(seed, ENTRIES);
	static const char *const verbs[] = { "add", "add", "add", "add", "except", "except", "remove", "forget" };
	const char *verb = verbs[random_below(seed, COUNT_OF(verbs))];
	char request[300], whom[100] = "";
	struct error err;

	/* Most withdrawals should find a listing to withdraw. */
	for (unsigned tries = 0; verb[0] != 'a' && verb[0] != 'e' && !model->said[list][scope][entry] && tries < 8;
	     tries++) {
		scope = random_below(seed, COUNT_OF(scopes));
		entry = random_below(seed, ENTRIES);
	}
	if (scope)
		snprintf(whom, sizeof(whom), ", 'for': '%s'", scopes[scope]);
	snprintf(request, sizeof(request),
		 "{'op': '%s', 'list': '%s', 'create': true, 'allow_wide': true, 'entries': ['%s']%s}", verb,
		 lists[list].name, entries[entry].text, whom);
	scratch->now += 1000;
	assert_ok(scratch_db_run(scratch, request, &err));

	enum mood *said = &model->said[list][scope][entry];

	bool is_news = *said != ADDED;

	for (size_t other = 0; other < COUNT_OF(lists); other++)
		is_news |= (lists[other].action == ACTION_ALLOW) != (lists[list].action == ACTION_ALLOW) &&
			   lists[other].roles != ROLE_RECIPIENT && model->said[other][scope][entry] == ADDED &&
			   model->when[other][scope][entry] > model->when[list][scope][entry];
	if (is_news)
		model->when[list][scope][entry] = ++model->clock;
	if (strcmp(verb, "remove") != 0 || *said != EXCEPTED)
		*said = verb[0] == 'a' ? ADDED : verb[0] == 'e' ? EXCEPTED : verb[0] == 'r' ? REMOVED : SILENT;
}

static enum action action_of(struct say say)
{
	return say.list ? say.list->action : ACTION_ACCEPT;
}

static bool agrees(const struct verdict *verdict, struct say wanted, enum action action)
{
	if (verdict->failure || (verdict->action == ACTION_ALLOW ? ACTION_ACCEPT : verdict->action) != action)
		return false;
	if (!wanted.list)
		return true;
	if (strcmp(verdict->list->settings.name, wanted.list->name) != 0)
		return false;
	/* Where several levels of a mandatory list block, any of them may be named. */
	return wanted.list->is_firm ||
	       (verdict->role == wanted.role && slice_equal(verdict->entry, slice_of(entries[wanted.entry].text)) &&
		slice_equal(verdict->scope, slice_of(wanted.scope)));
}

struct coverage {
	size_t actions[ACTIONS + 1], on_proof, on_from, logged_in, by_alias;
};

static void compare_mail(struct judge *judge, const struct view *view, const struct model *model, struct mail mail,
			 enum spf_result spf, const char *when, struct coverage *seen)
{
	const struct slice from = slice_of(mail.from == NOBODY ? "" : parties[mail.from].address);
	const struct envelope envelope = { slice_of("192.0.2.1"),
					   .login = slice_of(mail.logged_in ? "somebody" : ""),
					   .sender = slice_of(parties[mail.sender].address),
					   .recipient = slice_of(parties[mail.recipient].address),
					   .from = { &from, from.len > 0 },
					   .spf = spf };
	struct say proved = predict(model, &mail, true), unproved = predict(model, &mail, false);
	struct say wanted = spf == SPF_UNASKED || spf == SPF_PASS ? proved : unproved;
	bool turns = action_of(proved) != action_of(unproved);
	enum action action =
		spf == SPF_TEMPERROR && turns && action_of(wanted) > ACTION_TAG ? ACTION_TEMPFAIL : action_of(wanted);
	struct verdict verdict;

	judge_mail(judge, view, &(struct question){ 0 }, &envelope, &verdict);
	if (!agrees(&verdict, wanted, action) || verdict.turns_on_proof != turns)
		fail_msg("%s, from %s (%s) to %s, login %d, SPF %d: %s by %s (%.*s for '%.*s'), not %s by %s (%s for "
			 "'%s')",
			 when, envelope.sender.data, from.data, envelope.recipient.data, mail.logged_in, spf,
			 action_name(verdict.action), verdict.list ? verdict.list->settings.name : "-",
			 SLICE_ARGS(verdict.entry), SLICE_ARGS(verdict.scope), action_name(action),
			 wanted.list ? wanted.list->name : "-", entries[wanted.entry].text,
			 wanted.list ? wanted.scope : "");
	seen->actions[verdict.action]++;
	seen->on_proof += turns;
	seen->on_from += wanted.role == ROLE_FROM;
	seen->logged_in += mail.logged_in && wanted.list && !wanted.list->is_firm && wanted.role != ROLE_RECIPIENT;
	seen->by_alias += wanted.list && parties[mail.recipient].as_alias[0] && wanted.role != ROLE_RECIPIENT &&
			  strstr(wanted.scope, ".org");
}

static void compare(struct scratch_db *scratch, const struct model *model, uint64_t *seed, const char *when,
		    struct coverage *seen)
{
	AUTO(view_release) struct view *view = db_view(scratch->db);
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct error err;

	assert_ok(judge_create(&judge, &err));
	if (!view->config->aliases.targets.count)
		assert_ok(aliases_add(&view->config->aliases, "aliases", slice_of(aliases), &err));
	for (size_t pair = 0; pair < COUNT_OF(parties) * COUNT_OF(parties); pair++) {
		size_t sender = pair % COUNT_OF(parties),
		       froms[] = { NOBODY, sender, random_below(seed, COUNT_OF(parties)) };
		const struct mail mail = { sender, froms[random_below(seed, 3)], pair / COUNT_OF(parties),
					   !random_below(seed, 4) };

		compare_mail(judge, view, model, mail, random_below(seed, SPF_RESULTS), when, seen);
	}
}

static void test_verdicts_follow_the_model(void **state)
{
	struct coverage seen = { 0 };

	for (uint64_t first = 1; first <= SEEDS; first++) {
		struct model model = { 0 };
		struct scratch_db scratch;
		char dir[PATH_MAX], when[64];
		struct error err;
		uint64_t seed = first;

		assert_ok(path_format(dir, &err, "%s/%ju", (const char *)*state, (uintmax_t)first));
		scratch_db_open(&scratch, dir, settings);
		for (unsigned step = 0; step < STEPS; step++) {
			snprintf(when, sizeof(when), "seed %ju, step %u", (uintmax_t)first, step);
			change_at_random(&scratch, &model, &seed);
			compare(&scratch, &model, &seed, when, &seen);
		}
		scratch_db_close(&scratch);
		scratch_db_open(&scratch, dir, settings);
		compare(&scratch, &model, &seed, "opened again", &seen);
		scratch_db_close(&scratch);
	}
	for (enum action action = ACTION_ACCEPT; action < ACTIONS; action++)
		assert_true(action == ACTION_LOG || seen.actions[action] > 50);
	assert_true(seen.on_proof > 50 && seen.on_from > 50 && seen.logged_in > 50 && seen.by_alias > 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(test_verdicts_follow_the_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
