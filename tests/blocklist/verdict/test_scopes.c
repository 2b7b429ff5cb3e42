/* Random listings for mailboxes, domains and the site, held to a plain model of the three rules of precedence. */
#include "tests/support/scratch_db.h"
#include "tests/support/unit.h"

#define SEEDS 6
#define STEPS 120
#define NO_LEVEL (LEVEL_SITE + 1)

static const char settings[] = "[list domains]\naction = quarantine\nfor = example.org\n"
			       "[list firm]\naction = tempfail\nexempt = trusted\n"
			       "[list friends]\naction = allow\nfor = bob@example.org other.example\n"
			       "[list gone]\ncheck = recipient\n"
			       "[list mixed]\naction = discard\nfor = carl@example.org other.example\n"
			       "[list soft]\naction = tag\n";

/* By name, which settles a tie. */
static const struct model_list {
	const char *name;
	enum action action;
	const char *scopes[2];
	bool is_firm, checks_recipients;
} lists[] = {
	{ "allow", ACTION_ALLOW },
	{ "domains", ACTION_QUARANTINE, { "example.org" } },
	{ "firm", ACTION_TEMPFAIL, .is_firm = true },
	{ "friends", ACTION_ALLOW, { "bob@example.org", "other.example" } },
	{ "gone", ACTION_REJECT, .checks_recipients = true },
	{ "local", ACTION_REJECT },
	{ "mixed", ACTION_DISCARD, { "carl@example.org", "other.example" } },
	{ "soft", ACTION_TAG },
};

/* Each is a sender and a recipient. Its scopes are by level. */
static const struct party {
	const char *address, *scopes[NO_LEVEL];
} parties[] = {
	{ "bob@example.org", { "bob@example.org", "example.org", "" } },
	{ "Bob+shop@Example.org", { "bob@example.org", "example.org", "" } },
	{ "carl@example.org", { "carl@example.org", "example.org", "" } },
	{ "bob@sub.example.org", { "bob@sub.example.org", "sub.example.org", "" } },
	{ "dora@other.example", { "dora@other.example", "other.example", "" } },
	{ "eve@third.example", { "eve@third.example", "third.example", "" } },
};

static const char *const scopes[] = { "", "example.org", "other.example", "bob@example.org", "carl@example.org" };

enum { BOB, ORG, OTHER, GLOB, ANYONE, ENTRIES };

static const struct {
	const char *text;
	unsigned parties; /* a bit for each that it matches */
} entries[ENTRIES] = {
	[BOB] = { "bob@example.org", 0x03 }, [ORG] = { "example.org", 0x0f }, [OTHER] = { "other.example", 0x10 },
	[GLOB] = { "*o*@*.*", 0x1b },        [ANYONE] = { "*", 0x3f },
};

enum mood { SILENT, ADDED, EXCEPTED, REMOVED };

struct model {
	enum mood said[COUNT_OF(lists)][COUNT_OF(scopes)][ENTRIES];
};

struct say {
	enum mood mood;
	unsigned level;
	const char *entry;
};

/* `removed` has a bit for each entry that a nearer level has removed. */
static struct say say_in_scope(const enum mood said[ENTRIES], unsigned removed, size_t value, unsigned level)
{
	static const unsigned usual[] = { BOB, ORG, OTHER, GLOB, ANYONE },
			      shielded[] = { BOB, GLOB, ORG, OTHER, ANYONE };
	const unsigned *order = said[GLOB] == EXCEPTED ? shielded : usual;

	for (size_t i = 0; i < ENTRIES; i++)
		if ((said[order[i]] == EXCEPTED || (said[order[i]] == ADDED && !(removed >> order[i] & 1))) &&
		    (entries[order[i]].parties >> value & 1))
			return (struct say){ said[order[i]], level, entries[order[i]].text };
	return (struct say){ SILENT };
}

static unsigned level_served(const struct model_list *list, const struct party *party)
{
	for (unsigned level = 0; level < LEVEL_SITE; level++)
		for (size_t i = 0; i < COUNT_OF(list->scopes); i++)
			if (list->scopes[i] && strcmp(list->scopes[i], party->scopes[level]) == 0)
				return level;
	return list->scopes[0] ? NO_LEVEL : LEVEL_SITE;
}

/* The nearest level with a matching entry decides, but in a mandatory list no level lifts another's entry. */
static struct say say_of_list(const struct model *model, size_t list, size_t value, const struct party *party)
{
	unsigned served = level_served(&lists[list], party), removed = 0;

	for (unsigned level = 0; served != NO_LEVEL && level < NO_LEVEL; level++) {
		for (size_t scope = 0; scope < COUNT_OF(scopes); scope++) {
			const enum mood *said = model->said[list][scope];
			struct say say = say_in_scope(said, removed, value, smaller(level, served));

			if (strcmp(scopes[scope], party->scopes[level]) != 0)
				continue;
			if (say.mood == ADDED || (say.mood == EXCEPTED && !lists[list].is_firm))
				return say;
			for (unsigned i = 0; i < ENTRIES && !lists[list].is_firm; i++)
				removed |= (unsigned)(said[i] == REMOVED) << i;
		}
	}
	return (struct say){ SILENT };
}

struct outcome {
	enum action action;
	const struct model_list *list;
	const char *entry, *scope;
};

static struct outcome predict(const struct model *model, size_t sender, size_t recipient)
{
	struct say says[COUNT_OF(lists)];
	unsigned allowed_at = NO_LEVEL;
	struct outcome best = { ACTION_ACCEPT };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		says[i] = lists[i].checks_recipients ? say_of_list(model, i, recipient, &parties[sender])
						     : say_of_list(model, i, sender, &parties[recipient]);
		if (says[i].mood == ADDED && lists[i].action == ACTION_ALLOW)
			allowed_at = smaller(allowed_at, says[i].level);
	}
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const struct party *party = &parties[lists[i].checks_recipients ? sender : recipient];
		bool lifted = says[i].level >= allowed_at && !lists[i].is_firm && !lists[i].checks_recipients;

		if (says[i].mood == ADDED && lists[i].action != ACTION_ALLOW && !lifted &&
		    lists[i].action > best.action)
			best = (struct outcome){ lists[i].action, &lists[i], says[i].entry,
						 party->scopes[says[i].level] };
	}
	return best.list || allowed_at == NO_LEVEL ? best : (struct outcome){ ACTION_ALLOW };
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
	assert_ok(scratch_db_run(scratch, request, &err));

	enum mood *said = &model->said[list][scope][entry];

	if (strcmp(verb, "remove") != 0 || *said != EXCEPTED)
		*said = verb[0] == 'a' ? ADDED : verb[0] == 'e' ? EXCEPTED : verb[0] == 'r' ? REMOVED : SILENT;
}

static bool agrees(const struct verdict *verdict, struct outcome wanted)
{
	if (verdict->failure || verdict->action != wanted.action)
		return false;
	if (!wanted.list)
		return true;
	if (strcmp(verdict->list->settings.name, wanted.list->name) != 0)
		return false;
	/* Where several levels of a mandatory list block, any of them may be named. */
	return wanted.list->is_firm || (slice_equal(verdict->entry, slice_of(wanted.entry)) &&
					slice_equal(verdict->scope, slice_of(wanted.scope)));
}

static void compare(struct scratch_db *scratch, const struct model *model, const char *when, size_t seen[ACTIONS])
{
	AUTO(view_release) struct view *view = db_view(scratch->db);
	AUTO(judge_destroy) struct judge *judge = NULL;
	struct verdict verdict;
	struct error err;

	assert_ok(judge_create(&judge, &err));
	for (size_t from = 0; from < COUNT_OF(parties); from++) {
		for (size_t to = 0; to < COUNT_OF(parties); to++) {
			struct envelope mail = { .sender = slice_of(parties[from].address),
						 .recipient = slice_of(parties[to].address) };
			struct outcome wanted = predict(model, from, to);

			judge_mail(judge, view, &(struct question){ 0 }, &mail, &verdict);
			seen[wanted.action]++;
			if (!agrees(&verdict, wanted))
				fail_msg("%s, from %s to %s: %s by %s (%.*s for '%.*s'), not %s by %s (%s for '%s')",
					 when, parties[from].address, parties[to].address, action_name(verdict.action),
					 verdict.list ? verdict.list->settings.name : "-", SLICE_ARGS(verdict.entry),
					 SLICE_ARGS(verdict.scope), action_name(wanted.action),
					 wanted.list ? wanted.list->name : "-", wanted.list ? wanted.entry : "",
					 wanted.list ? wanted.scope : "");
		}
	}
}

static void test_verdicts_follow_the_model(void **state)
{
	size_t seen[ACTIONS] = { 0 };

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
			compare(&scratch, &model, when, seen);
		}
		scratch_db_close(&scratch);
		scratch_db_open(&scratch, dir, settings);
		compare(&scratch, &model, "opened again", seen);
		scratch_db_close(&scratch);
	}
	for (enum action action = ACTION_ACCEPT; action < ACTIONS; action++)
		assert_true(action == ACTION_LOG || seen[action] > 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(test_verdicts_follow_the_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
