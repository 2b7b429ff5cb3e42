#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "blocklist/verdict/verdict.h"
#include "tools/cli/site.h"
#include "tools/feed/words.h"
#include "tools/records/pipeline.h"
#include "tools/records/stream.h"

#define BATCH 512
#define LONGEST_LINE MIB

struct tally {
	uint64_t judged, failed;
	bool matched;
};

struct check {
	struct view *view;
	enum role role;
	bool json;
	struct tally tally;
	uint64_t next_warming;
	struct stream input;
	size_t line_len; /* of the line being read, so far */
	bool begun, ends_in_cr, overlong;
};

/* One thread's work on one chunk. */
struct worker {
	struct judge *judge;
	struct slice given[BATCH], addresses[BATCH]; /* the second without their padding */
	struct verdict verdicts[BATCH];
	size_t waiting;
	struct tally tally;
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
	for (size_t i = 0; i < check->view->list_count; i++) {
		const struct list *list = &check->view->lists[i];

		if (list->backend && list_is_asked(list, check->role) && !backend_is_warm(list->backend) &&
		    backend_warming_repays(list->backend, lookups))
			backend_warm(list->backend, NULL, &ignored);
	}
}

static int judge_waiting(const struct check *check, struct worker *worker, struct error *err)
{
	if (!worker->judge && judge_create(&worker->judge, err) < 0)
		return -1;
	judge_addresses(worker->judge, check->view, check->role, worker->addresses, worker->waiting, worker->verdicts);
	for (size_t i = 0; i < worker->waiting; i++) {
		const struct verdict *verdict = &worker->verdicts[i];

		worker->tally.failed += verdict->failure != NULL;
		worker->tally.matched |= verdict->action != ACTION_ACCEPT && verdict->action != ACTION_ALLOW;
		(check->json ? verdict_append_json : verdict_append_text)(&worker->out, worker->given[i], verdict);
	}
	worker->tally.judged += worker->waiting;
	worker->waiting = 0;
	return buf_check(&worker->out, err);
}

static int take(const struct check *check, struct worker *worker, struct slice address, struct error *err)
{
	worker->given[worker->waiting] = address;
	worker->addresses[worker->waiting++] = trim_blanks(address);
	return worker->waiting == BATCH ? judge_waiting(check, worker, err) : 0;
}

static int judge_lines(const void *check, void *worker, struct slice chunk, struct error *err)
{
	for (uint64_t lines = 0; chunk.len;) {
		struct slice line = without_newline(take_record(&chunk, '\0', &lines));

		line.len -= line.len && line.data[line.len - 1] == '\r';
		if (slice_starts_with(line, slice_of("\xef\xbb\xbf")))
			line = slice_skip(line, 3);
		if (take(check, worker, line, err) < 0)
			return -1;
	}
	return judge_waiting(check, worker, err);
}

/* Flushes, so that a program at the other end of a pipe is not kept waiting. */
static int answer(void *context, void *done, struct error *err)
{
	struct check *check = context;
	struct worker *worker = done;

	if (worker->tally.failed && !check->tally.failed)
		cli_say("%s", judge_failure(worker->judge)->text);
	check->tally.judged += worker->tally.judged;
	check->tally.failed += worker->tally.failed;
	check->tally.matched |= worker->tally.matched;
	worker->tally = (struct tally){ 0 };
	if (cli_write(buf_slice(&worker->out), err) < 0)
		return -1;
	fflush(stdout);
	buf_clear(&worker->out);
	return 0;
}

static int answer_and_warm(void *context, void *worker, struct error *err)
{
	struct check *check = context;

	if (answer(check, worker, err) < 0)
		return -1;
	warm_what_repays(check, check->tally.judged);
	return 0;
}

static void release_worker(void *context)
{
	struct worker *worker = context;

	judge_destroy(&worker->judge);
	buf_free(&worker->out);
}

static ssize_t read_input(void *context, void *data, size_t len, struct error *err)
{
	struct check *check = context;
	ssize_t got = check->input.records.read(check->input.records.context, data, len, err);

	if (got <= 0)
		return got;
	/* Elsewhere a lone CR is part of an odd address, which must still get one result. */
	if (!check->begun)
		check->ends_in_cr = memchr(data, '\r', (size_t)got - 1) && !memchr(data, '\n', (size_t)got);
	check->begun = true;
	for (char *cr = data; check->ends_in_cr && (cr = memchr(cr, '\r', (size_t)((char *)data + got - cr)));)
		*cr = '\n';

	const char *newline = memrchr(data, '\n', (size_t)got);

	check->line_len = newline ? (size_t)((char *)data + got - newline) : check->line_len + (size_t)got;
	check->overlong = check->line_len > LONGEST_LINE;
	return check->overlong
		       ? error_set(err, "the line is over %s; give one address a line", format_size(LONGEST_LINE).text)
		       : got;
}

static int check_input(struct check *check, struct error *err)
{
	const struct pipeline_job job = { check, sizeof(struct worker), judge_lines, answer_and_warm, release_worker };
	struct records records = { "standard input", read_input, check };
	struct stat input;

	/* An address takes about 32 bytes. */
	if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
		warm_what_repays(check, (uint64_t)input.st_size / 32);

	int result = stream_open(&check->input, "-", false, err) < 0 || stream_begin_decoded(&check->input, err) < 0
			     ? -1
			     : pipeline_run(&records, &job, err);

	stream_close(&check->input);
	records_free(&records);
	return check->overlong ? error_wrap(err, "standard input:%" PRIu64, check->tally.judged + 1) : result;
}

static int check_arguments(struct check *check, const struct cli *cli, struct error *err)
{
	struct worker worker = { 0 };
	int result = 0;

	for (int i = 0; result == 0 && i < cli->argument_count; i++)
		result = take(check, &worker, slice_of(cli->arguments[i]), err);
	if (result == 0)
		result = judge_waiting(check, &worker, err) < 0 ? -1 : answer(check, &worker, err);
	release_worker(&worker);
	return result;
}

static int run(struct cli *cli, struct error *err)
{
	struct check check = { .role = ROLE_ENVELOPE, .json = cli->json, .next_warming = BATCH };
	const char *role = cli_value(cli, "as");
	struct gate *gate;

	if (role && !role_from_name(slice_of(role), &check.role))
		return error_set(err, "--as: '%s' is none of envelope, headers and recipient", role);
	if (site_read(cli, false, &gate, err) < 0)
		return -1;
	check.view = gate_view(gate);

	int result = cli->argument_count ? check_arguments(&check, cli, err) : check_input(&check, err);

	view_release(&check.view);
	gate_close(&gate);
	if (result == 0 && check.tally.failed)
		return error_set(err, "%s of %s lookups failed; `bloomgate store verify` shows any damage",
				 format_count(check.tally.failed).text, format_count(check.tally.judged).text);
	return result < 0 ? -1 : check.tally.matched ? CLI_DONE : CLI_NOTHING_FOUND;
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
