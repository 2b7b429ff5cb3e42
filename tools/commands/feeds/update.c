#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "store/staging.h"
#include "tools/cli/site.h"
#include "tools/feed/fetch/download.h"
#include "tools/feed/fetch/url.h"
#include "tools/load/load.h"

static const struct cli_option options[] = {
	{ "dry-run", 0, NULL, "fetch and say what would be loaded, but change nothing" },
	{ "force", 0, NULL, "this once, load what looks like a bad download, as `force = yes` always does" },
	{ "timeout", 0, "TIME", "the longest that one download may take (default 1h)" },
	{ "max-size", 0, "SIZE", "the largest download (default 16G), within half the disk's free space" },
	{ "memory", 0, "SIZE", "the most memory that a load may use (default 1G)" },
	{ 0 },
};

struct task {
	const struct list_config *list;
	int fd, open_failure; /* of a source that is a path; the second is an errno value */
	struct download_limits limits;
	struct load_options load;
	struct load_result result;
};

/* Validators speak only for the same URL, read in the same way. */
static int take_fingerprint(const struct task *task, const struct config *config, struct formatted *print_r,
			    struct error *err)
{
	const struct list_config *list = task->list;
	struct buf text = { 0 };

	encode_slice(&text, url_without_user(list->source));
	encode_slice(&text, slice_of(list->format));
	encode_slice(&text, slice_of(list->column));
	encode_u8(&text, list->allow_wide);
	for (size_t i = 0; i < config->protect.count; i++)
		encode_slice(&text, slice_of(config->protect.items[i]));
	snprintf(print_r->text, sizeof(print_r->text), "%016" PRIx64, checksum(buf_slice(&text).data, text.len, 0));
	int status = buf_check(&text, err);

	buf_free(&text);
	return status;
}

/* Also fills in the result for the case that the server says that nothing has changed. */
static int recall(struct cli *cli, struct task *task, const char *fingerprint, struct validators *validators_r,
		  struct error *err)
{
	struct gate *gate;

	if (site_read(cli, true, &gate, err) < 0)
		return -1;
	struct view *view = gate_view(gate);
	const struct list list = view_find_or_default(view, task->list->name);
	const json_t *kept = list.note.update;

	*validators_r = (struct validators){ 0 };
	if (list.bulk && !bulk_failure(list.bulk) && slice_is_word(json_get_text(kept, "fingerprint"), fingerprint)) {
		slice_copy(json_get_text(kept, "etag"), validators_r->etag, sizeof(validators_r->etag));
		slice_copy(json_get_text(kept, "last_modified"), validators_r->last_modified,
			   sizeof(validators_r->last_modified));
	}
	task->result = (struct load_result){ LOAD_UNCHANGED, list.settings.action, .total = list.note.current.entries };
	view_release(&view);
	gate_close(&gate);
	return 0;
}

static int load_from(struct cli *cli, struct task *task, int fd, struct error *err)
{
	return load_run(cli, &(struct load_input){ fd, task->load.source }, 1, &task->load, &task->result, err);
}

static int load_download(struct cli *cli, struct task *task, const char *path, json_t *to_keep, struct error *err)
{
	int fd = to_keep ? input_open_path(path, err) : error_no_memory(err);

	task->load.update = to_keep;
	int status = fd < 0 ? -1 : load_from(cli, task, fd, err);

	if (fd >= 0)
		close(fd);
	json_decref(to_keep);
	return status;
}

static int fetch(struct task *task, const char *folder, struct validators *validators, char path_r[PATH_MAX],
		 struct error *err)
{
	struct file *file;
	uint64_t room;

	if (env_free_space(env_system(), folder, &room, err) < 0 ||
	    path_format(path_r, err, "%s/download", folder) < 0 ||
	    file_open(env_system(), path_r, OPEN_CREATE, &file, err) < 0)
		return -1;
	/* The audit trail and the listings share this disk. */
	if (task->limits.size > room / 2)
		task->limits.size = room / 2;
	int changed = download(task->list->source, &task->limits, validators, file, err);

	file_close(&file);
	return changed < 0 ? error_wrap(err, "%s", task->load.source) : changed;
}

static int update_from_url(struct cli *cli, struct task *task, struct error *err)
{
	struct validators validators;
	struct formatted fingerprint = { "" };
	struct staging *staging;
	char path[PATH_MAX];

	if (take_fingerprint(task, cli->config, &fingerprint, err) < 0 ||
	    recall(cli, task, fingerprint.text, &validators, err) < 0 ||
	    staging_create(env_system(), cli->dir, &staging, err) < 0)
		return -1;
	int status = fetch(task, staging_path(staging), &validators, path, err);

	if (status > 0)
		status = load_download(cli, task, path,
				       json_pack("{s:s, s:s, s:s}", "fingerprint", fingerprint.text, "etag",
						 validators.etag, "last_modified", validators.last_modified),
				       err);
	staging_destroy(&staging);
	return status;
}

static int update_list(struct cli *cli, struct task *task, struct error *err)
{
	const struct list_config *list = task->list;
	struct buf name = { 0 };
	int status;

	task->load.list = list->name;
	task->load.format = list->format;
	task->load.column = list->column;
	task->load.force |= list->force;
	task->load.allow_wide = list->allow_wide;
	task->load.source = list->source;
	if (is_url(list->source)) {
		url_append_public(&name, list->source);
		task->load.source = buf_string(&name);
		status = buf_check(&name, err) < 0 ? -1 : update_from_url(cli, task, err);
	} else if (task->fd < 0) {
		status = error_sys(err, task->open_failure, "cannot open its source, %s", list->source);
	} else {
		status = load_from(cli, task, task->fd, err);
	}
	if ((status == 0 || task->result.outcome == LOAD_DRY_RUN) &&
	    load_print_result(cli, &task->load, &task->result, err) < 0)
		status = -1;
	buf_free(&name);
	return status;
}

static int read_options(const struct cli *cli, struct task *task_r, struct error *err)
{
	*task_r = (struct task){
		.fd = -1,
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

/* Paths are opened now, while this is still the user who may read them. */
static size_t plan_tasks(const struct cli *cli, const struct task *model, struct task *tasks)
{
	size_t count = 0;

	for (size_t i = 0; i < cli->config->list_count; i++) {
		const struct list_config *list = &cli->config->lists[i];
		struct error err;

		if (!list->source || (cli->argument_count && strcmp(cli->arguments[0], list->name) != 0))
			continue;
		struct task *task = &tasks[count++];

		*task = *model;
		task->list = list;
		if (!is_url(list->source) && (task->fd = input_open_path(list->source, &err)) < 0)
			task->open_failure = err.code;
	}
	return count;
}

static int run(struct cli *cli, struct error *err)
{
	struct task model;
	int status = CLI_DONE;

	if (read_options(cli, &model, err) < 0 || site_configure(cli, err) < 0)
		return -1;
	struct task *tasks = calloc(cli->config->list_count + 1, sizeof(*tasks));

	if (!tasks)
		return error_no_memory(err);
	size_t count = plan_tasks(cli, &model, tasks);

	if (!count && cli->argument_count)
		status = error_set(err, "no source is configured for a list '%s'; give [list %s] a `source` in %s",
				   cli->arguments[0], cli->arguments[0],
				   cli->config_path ? cli->config_path : "the configuration");
	else if (!count)
		cli_say("no list has a source, so there is nothing to update");
	for (struct task *task = tasks; task < tasks + count; task++) {
		if (update_list(cli, task, err) < 0) {
			cli_say("list %s was not updated: %s", task->list->name, err->text);
			status = CLI_FAILED;
		}
		if (task->fd >= 0)
			close(task->fd);
	}
	free(tasks);
	return status;
}

const struct command command_update = {
	.name = "update",
	.arguments = "[LIST]",
	.max_arguments = 1,
	.summary = "fetch each list's source, and load it if it has changed",
	.description =
		"A source is a path or an http or https URL, set in the list's section of the configuration. The "
		"guards of `load` apply. Content that was rolled back is not loaded again.\n"
		"A source that fails leaves its list as it was and does not stop the others; the exit status is "
		"then 2.",
	.options = options,
	.examples = "bloomgate update\n"
		    "bloomgate update spam --dry-run\n",
	.run = run,
};
