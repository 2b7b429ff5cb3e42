#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scan.h"
#include "base/units.h"
#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/service/queries/check.h"
#include "blocklist/state/lists/list_index.h"
#include "tools/cli/cli.h"
#include "tools/input/pipeline.h"
#include "tools/input/records.h"

#define BATCH 256
#define FIRST_WARMING 128
#define LONGEST_LINE MIB

struct counts {
	uint64_t judged, failed;
	bool matched;
};

struct check {
	const struct view *view;
	struct question question;
	const char *encoding;
	bool json;
	struct counts counts;
	uint64_t next_warming;
};

/* One thread's work on one chunk. */
struct worker {
	struct judge *judge;
	struct slice given[BATCH], addresses[BATCH]; /* the second without their padding */
	struct verdict verdicts[BATCH];
	struct counts counts;
	struct buf out;
};

/* A filter that is damaged or does not fit only leaves its lookups to the tables, so errors do not matter here. */
static void warm_what_repays(struct check *check, uint64_t lookups)
{
	struct error ignored;

	if (lookups < check->next_warming)
		return;
	check->next_warming = 2 * lookups;
	store_warm(check->view->store, NULL, &ignored);
	list_index_fill(check->view, NULL);
	for (size_t i = 0; i < check->view->list_count; i++) {
		const struct list *list = &check->view->lists[i];

		if (list->backend && list_is_asked(list, check->question.role) && !backend_is_warm(list->backend) &&
		    backend_warming_repays(list->backend, lookups))
			backend_warm(list->backend, NULL, &ignored);
	}
}

static int judge_given(const struct check *check, struct worker *worker, size_t count, struct error *err)
{
	if (!worker->judge && judge_create(&worker->judge, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		worker->addresses[i] = trim_blanks(worker->given[i]);
	judge_values(worker->judge, check->view, &check->question, worker->addresses, count, worker->verdicts);
	for (size_t i = 0; i < count; i++) {
		const struct verdict *verdict = &worker->verdicts[i];

		worker->counts.failed += verdict->failure != NULL;
		worker->counts.matched |= verdict->action != ACTION_ACCEPT && verdict->action != ACTION_ALLOW;
		(check->json ? verdict_append_json : verdict_append_text)(&worker->out, worker->given[i], verdict);
	}
	worker->counts.judged += count;
	return buf_check(&worker->out, err);
}

static int judge_lines(const void *check, void *context, struct slice chunk, struct error *err)
{
	struct worker *worker = context;

	for (size_t count; (count = take_lines(&chunk, worker->given, BATCH));) {
		for (struct slice *line = worker->given; line < worker->given + count; line++) {
			line->len -= line->len && line->data[line->len - 1] == '\r';
			*line = without_byte_order_mark(*line);
		}
		if (judge_given(check, worker, count, err) < 0)
			return -1;
	}
	return 0;
}

static int answer(void *context, void *done, struct error *err)
{
	struct check *check = context;
	struct worker *worker = done;

	if (worker->counts.failed && !check->counts.failed)
		cli_say("%s", judge_failure(worker->judge)->text);
	check->counts.judged += worker->counts.judged;
	check->counts.failed += worker->counts.failed;
	check->counts.matched |= worker->counts.matched;
	worker->counts = (struct counts){ 0 };
	if (cli_write(buf_slice(&worker->out), err) < 0)
		return -1;
	buf_clear(&worker->out);
	return 0;
}

static int answer_and_warm(void *context, void *worker, struct error *err)
{
	struct check *check = context;

	if (answer(check, worker, err) < 0)
		return -1;
	warm_what_repays(check, check->counts.judged);
	return 0;
}

static void release_worker(void *context)
{
	struct worker *worker = context;

	judge_destroy(&worker->judge);
	buf_free(&worker->out);
}

static int check_input(struct check *check, struct error *err)
{
	const struct pipeline_job job = { check, sizeof(struct worker), judge_lines, answer_and_warm, release_worker };
	AUTO(records_free) struct records records = { 0 };
	struct stat input;

	/* An address takes about 32 bytes. */
	if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
		warm_what_repays(check, (uint64_t)input.st_size / 32);

	if (records_open(&records, "-", false, err) < 0)
		return -1;
	records.encoding = check->encoding;
	if (records_begin(&records, READ_LINES, err) < 0)
		return -1;
	records.line_max = LONGEST_LINE;
	return pipeline_run(&records, &job, err);
}

static int check_arguments(struct check *check, const struct cli *cli, struct error *err)
{
	struct worker worker = { 0 };
	int result = 0;

	if (check->question.role == ROLE_ENVELOPE && role_is(check->view->roles, TRAIT_IP) &&
	    is_ip_address(slice_of(cli->arguments[0])))
		cli_say("an IP address is no sender; to ask the lists of clients, give --as client");
	if (strcmp(cli->arguments[0], "-") == 0)
		cli_say("- is taken for an address; to check those on standard input, give no argument");
	for (int i = 0; result == 0 && i < cli->argument_count; i++) {
		worker.given[i % BATCH] = slice_of(cli->arguments[i]);
		if ((i + 1) % BATCH == 0 || i + 1 == cli->argument_count)
			result = judge_given(check, &worker, i % BATCH + 1, err);
	}
	if (result == 0)
		result = answer(check, &worker, err);
	release_worker(&worker);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	AUTO(request_close) struct request request = { 0 };
	json_t *parameters = cli_parameters(cli, "");
	struct check check = { .encoding = cli_value(cli, "encoding"),
			       .json = cli->json,
			       .next_warming = FIRST_WARMING };

	json_object_del(parameters, "encoding");
	if (cli_open(cli, "check", parameters, &request, err) < 0 || question_of(&request, &check.question, err) < 0)
		return -1;
	check.view = request.view;

	/* Each chunk is then one write, and a program at the other end of a pipe is not kept waiting. */
	setvbuf(stdout, NULL, _IONBF, 0);

	int result = cli->argument_count ? check_arguments(&check, cli, err) : check_input(&check, err);

	if (result == 0 && check.counts.failed)
		return error_set(
			err, "%s of %s lookups failed, for the cause above; `bloomgate store verify` shows any damage",
			format_count(check.counts.failed).text, format_count(check.counts.judged).text);
	return result < 0 ? -1 : check.counts.matched ? CLI_DONE : CLI_NOTHING_FOUND;
}

const struct command command_check = {
	.name = "check",
	.arguments = "[ADDRESS...]",
	.summary = "say what the lists would do with addresses",
	.description =
		"Prints the address, action, list and entry for each address, in order, with tabs between. Given no "
		"address, it reads one a line from standard input, and judges all by the lists as they stood when "
		"it started. Lists in shadow mode are left out.\n"
		"The exit status is 0 if any action is other than accept and allow, else 1. If a lookup fails it is "
		"2, and an address whose verdict is then unknown has the action `error`.",
	.options =
		(const struct cli_option[]){
			{ "as", 0, "ROLE",
			  "what the values are: envelope (default), from, headers, recipient, client, helo or login" },
			{ "for", 0, "SCOPE",
			  "the mailbox or domain that the mail is for; with --as recipient, the sender" },
			{ "list", 0, "LIST", "ask only this list, even if it is in shadow mode" },
			{ "encoding", 0, "NAME", "the encoding of standard input, as iconv names it" },
			{ 0 },
		},
	.examples = "bloomgate check ann@spam.example\n"
		    "bloomgate check --as recipient --json < newsletter.txt\n",
	.run = run,
};
