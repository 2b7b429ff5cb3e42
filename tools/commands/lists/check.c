#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "blocklist/verdict/verdict.h"
#include "tools/cli/site.h"

enum { BATCH = 512, READ_SIZE = 256 * 1024, LONGEST_LINE = 1024 * 1024 };

struct checker {
	struct view *view;
	struct judge *judge;
	enum role role;
	bool json;
	struct slice addresses[BATCH];
	struct verdict verdicts[BATCH];
	size_t waiting;
	struct buf out;
	uint64_t judged, expected, next_warming;
	uint64_t failed;
	bool matched;
};

/* A filter that is damaged or does not fit only leaves its lookups to the tables, so errors do not matter here. */
static void warm_what_repays(struct checker *checker)
{
	uint64_t lookups = checker->judged > checker->expected ? checker->judged : checker->expected;
	struct error ignored;

	if (checker->judged < checker->next_warming)
		return;
	checker->next_warming = 2 * checker->judged + BATCH;
	if (lookups >= BATCH)
		store_warm(checker->view->store, NULL, &ignored);
	for (size_t i = 0; i < checker->view->list_count; i++) {
		const struct list *list = &checker->view->lists[i];

		if (list->backend && list_is_asked(list, checker->role) && !backend_is_warm(list->backend) &&
		    backend_warming_repays(list->backend, lookups))
			backend_warm(list->backend, NULL, &ignored);
	}
}

static void judge_waiting(struct checker *checker)
{
	warm_what_repays(checker);
	judge_addresses(checker->judge, checker->view, checker->role, checker->addresses, checker->waiting,
			checker->verdicts);
	for (size_t i = 0; i < checker->waiting; i++) {
		const struct verdict *verdict = &checker->verdicts[i];

		if (verdict->failure && !checker->failed++)
			cli_say("%s", verdict->failure);
		checker->matched |= verdict->action != ACTION_ACCEPT && verdict->action != ACTION_ALLOW;
		(checker->json ? verdict_append_json : verdict_append_text)(&checker->out, checker->addresses[i],
									    verdict);
	}
	checker->judged += checker->waiting;
	checker->waiting = 0;
}

static void take(struct checker *checker, struct slice address)
{
	checker->addresses[checker->waiting++] = address;
	if (checker->waiting == BATCH)
		judge_waiting(checker);
}

/* Answers all that was taken, so that a program at the other end of a pipe is not kept waiting. */
static int answer(struct checker *checker, struct error *err)
{
	judge_waiting(checker);
	if (buf_check(&checker->out, err) < 0 || cli_write(buf_slice(&checker->out), err) < 0)
		return -1;
	fflush(stdout);
	buf_clear(&checker->out);
	return 0;
}

/* Takes the whole lines, and returns what is left. */
static struct slice take_lines(struct checker *checker, struct slice text)
{
	if (!checker->judged && slice_starts_with(text, slice_of("\xef\xbb\xbf")))
		text = slice_skip(text, 3);
	for (const char *end; (end = memchr(text.data, '\n', text.len));) {
		size_t len = (size_t)(end - text.data);

		take(checker, slice_make(text.data, len - (len && end[-1] == '\r')));
		text = slice_skip(text, len + 1);
	}
	return text;
}

static int check_input(struct checker *checker, struct buf *text, struct error *err)
{
	struct stat input;

	if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
		checker->expected = (uint64_t)input.st_size / 32;
	for (ssize_t got = 1; got;) {
		char *room = buf_reserve(text, READ_SIZE);

		if (!room)
			return error_no_memory(err);
		got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, room, READ_SIZE));
		if (got < 0)
			return error_sys(err, errno, "cannot read standard input");
		text->len += (size_t)got;
		if (!got && text->len)
			buf_append_char(text, '\n');

		struct slice rest = take_lines(checker, buf_slice(text));

		if (answer(checker, err) < 0)
			return -1;
		if (rest.len > LONGEST_LINE)
			return error_set(err, "standard input:%llu: the line is over %s; give one address a line",
					 (unsigned long long)checker->judged + 1, format_size(LONGEST_LINE).text);
		memmove(text->data, rest.data, rest.len);
		text->len = rest.len;
	}
	return 0;
}

static int check(struct checker *checker, const struct cli *cli, struct error *err)
{
	struct buf text = { 0 };

	if (judge_create(&checker->judge, err) < 0)
		return -1;
	for (int i = 0; i < cli->argument_count; i++)
		take(checker, slice_of(cli->arguments[i]));

	int result = cli->argument_count ? answer(checker, err) : check_input(checker, &text, err);

	buf_free(&text);
	buf_free(&checker->out);
	judge_destroy(&checker->judge);
	if (result == 0 && checker->failed)
		return error_set(err, "%s of %s lookups failed; `bloomgate store verify` shows any damage",
				 format_count(checker->failed).text, format_count(checker->judged).text);
	return result < 0 ? -1 : checker->matched ? CLI_DONE : CLI_NOTHING_FOUND;
}

static int run(struct cli *cli, struct error *err)
{
	struct checker checker = { .role = ROLE_ENVELOPE, .json = cli->json };
	const char *role = cli_value(cli, "as");
	struct gate *gate;

	if (role && !role_from_name(slice_of(role), &checker.role))
		return error_set(err, "--as: '%s' is none of envelope, headers and recipient", role);
	if (site_read(cli, false, &gate, err) < 0)
		return -1;
	checker.view = gate_view(gate);

	int status = check(&checker, cli, err);

	view_release(&checker.view);
	gate_close(&gate);
	return status;
}

const struct command command_check = {
	.name = "check",
	.arguments = "[ADDRESS...]",
	.max_arguments = CLI_ANY_NUMBER,
	.summary = "say what the lists would do with addresses",
	.description =
		"Prints the address, action, list and entry for each address, in order, with tabs between. Given no "
		"address, it reads one a line from standard input, and judges all by the lists as they stood when "
		"it started.\n"
		"The exit status is 0 if any action is other than accept and allow, else 1. If a lookup fails it is "
		"2, and an address whose verdict is then unknown has the action `error`.",
	.options =
		(const struct cli_option[]){
			{ "as", 0, "ROLE",
			  "where the addresses stand in the mail: envelope (default), headers or recipient" },
			{ 0 },
		},
	.examples = "bloomgate check ann@spam.example\n"
		    "bloomgate check --as recipient --json < newsletter.txt\n",
	.run = run,
};
