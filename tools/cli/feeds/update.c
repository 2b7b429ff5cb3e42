#include <stdlib.h>

#include "base/units.h"
#include "tools/cli/feeds/result.h"
#include "tools/cli/progress.h"
#include "tools/loader/update.h"

static const struct cli_option options[] = {
	{ "dry-run", 0, NULL, "fetch and say what would be loaded, but change nothing" },
	{ "force", 0, NULL, "this once, load what looks like a bad download, as `force = yes` always does" },
	{ "timeout", 0, "TIME", "the longest that one download may take (default 1h)" },
	{ "max-size", 0, "SIZE", "the largest download (default 16G), within half the disk's free space" },
	{ "memory", 0, "SIZE", "the most memory that a load may use (default 1G)" },
	{ 0 },
};

static int read_options(const struct cli *cli, struct update *task_r, struct error *err)
{
	*task_r = (struct update){
		.limits = { HOUR, 16 * GIB },
		.load = { .only_if_changed = true,
			  .force = cli_flag(cli, "force"),
			  .dry_run = cli_flag(cli, "dry-run") },
	};
	if (cli_number(cli, "timeout", parse_duration, &task_r->limits.time, err) < 0 ||
	    cli_number(cli, "max-size", parse_size, &task_r->limits.size, err) < 0 ||
	    cli_number(cli, "memory", parse_size, &task_r->load.memory, err) < 0)
		return -1;
	if (task_r->limits.time < SECOND || task_r->limits.time > 7 * DAY)
		return error_set(err, "--timeout: give a time from 1s to 7d");
	return 0;
}

static size_t plan_tasks(const struct cli *cli, const struct update *model, struct update *tasks)
{
	size_t count = 0;

	for (size_t i = 0; i < cli->admin.config->list_count; i++) {
		const struct list_config *list = &cli->admin.config->lists[i];
		if (!list->source || (cli->argument_count && strcmp(cli->arguments[0], list->name) != 0))
			continue;
		struct update *task = &tasks[count++];

		*task = *model;
		task->list = list;
		update_open(task);
	}
	return count;
}

static int run(struct cli *cli, struct error *err)
{
	struct progress progress = progress_make();
	struct update model;
	int status = CLI_DONE;

	if (read_options(cli, &model, err) < 0 || admin_configure(&cli->admin, err) < 0)
		return -1;
	struct update *tasks = calloc(cli->admin.config->list_count + 1, sizeof(*tasks));

	if (!tasks)
		return error_no_memory(err);
	model.load.observer = &progress.observer;
	size_t count = plan_tasks(cli, &model, tasks);

	if (!count && cli->argument_count)
		status = error_set(err, "no source is configured for a list '%s'; give [list %s] a `source` in %s",
				   cli->arguments[0], cli->arguments[0],
				   cli->admin.config_path ? cli->admin.config_path : "the configuration");
	else if (!count)
		cli_say("no list has a source, so there is nothing to update");
	for (struct update *task = tasks; task < tasks + count; task++) {
		int result = update_run(&cli->admin, task, err);

		if (((result == 0 || task->result.outcome == LOAD_DRY_RUN) &&
		     load_print_result(cli, &task->load, &task->result, err) < 0) ||
		    result < 0) {
			cli_say("list %s was not updated: %s", task->list->name, err->text);
			status = CLI_FAILED;
		}
	}
	free(tasks);
	return status;
}

const struct command command_update = {
	.name = "update",
	.arguments = "[LIST]",
	.summary = "fetch each list's source, and load it if it has changed",
	.description =
		"A source is a path or an http or https URL, set in the list's section of the configuration. The "
		"guards of `load` apply, with the list's `shrink-limit` and `growth-limit`. Content that was rolled "
		"back is not loaded again.\n"
		"A source that fails leaves its list as it was and does not stop the others; the exit status is "
		"then 2. Until an update succeeds, `lists`, `doctor` and the metrics show the failure.",
	.options = options,
	.examples = "bloomgate update\n"
		    "bloomgate update spam --dry-run\n",
	.run = run,
};
