#include "tools/loader/job.h"

#include <stdio.h>

#include "base/units.h"
#include "blocklist/service/core/section.h"
#include "blocklist/state/lists/text_index.h"

static json_t *describe_source(const struct job *job)
{
	AUTO(buf_free) struct buf names = { 0 };

	if (job->options->source)
		buf_append_string(&names, job->options->source);
	for (size_t i = 0; !job->options->source && i < job->input_count; i++)
		buf_printf(&names, "%s%s", i ? ", " : "", job->inputs[i].name);
	if (names.len > FEED_SOURCE_MAX) {
		names.len = FEED_SOURCE_MAX - strlen("...");
		buf_append_string(&names, "...");
	}
	json_t *source = names.failed ? NULL : json_text(buf_slice(&names));
	return source;
}

/* Appends and deletes leave a feed's `content` as it is, so by naming that, a full load can land after them. */
static const char *base_content(const struct job *job)
{
	return job->options->step == LOAD_REPLACE ? job->base.content : NULL;
}

int job_publish(struct job *job, size_t keep_runs, struct error *err)
{
	static const char *const steps[] = {
		[LOAD_REPLACE] = "load", [LOAD_APPEND] = "append", [LOAD_DELETE] = "delete"
	};
	enum action configured = job->result->action;
	json_t *reply;

	if (text_index_write(env_system(), staging_run_path(job->staging), job->building.memory, job->building.threads,
			     err) < 0)
		return -1;
	job->version.entries = job->result->total;
	json_t *request = json_pack(
		"{s:s, s:s, s:I, s:s*, s:s, s:I, s:b, s:o, s:o, s:O*, s:o*}", "step", steps[job->options->step], "list",
		job->options->list, "base", (json_int_t)job->base.id, "base_content", base_content(job), "staging",
		staging_id(job->staging), "keep_runs", (json_int_t)keep_runs, "allows", job->reading.feed.allows,
		"version", feed_version_to_json(&job->version), "source", describe_source(job), "update",
		job->options->update, "section", section_json(job->admin->config, job->options->list));

	if (json_merge(request,
		       json_pack("{s:s*, s:s*, s:I}", "action", job->options->action, "check", job->options->check,
				 "changed", (json_int_t)job->result->entries),
		       err) < 0) {
		json_decref(request);
		return -1;
	}
	if (admin_operate(job->admin, "feed", request, &reply, err) < 0)
		return -1;
	/* The daemon's configuration is the one in force. */
	action_from_name(json_get_text(reply, "action"), &job->result->action);
	json_decref(reply);
	if (job->result->action != configured)
		job->observer->say(
			job->observer,
			"warning: the daemon still has the action %s for list %s; run `bloomgate reload` to make it %s",
			action_name(job->result->action), job->options->list, action_name(configured));
	return 0;
}

static int free_previous(struct job *job, struct error *err)
{
	const char *list = job->options->list;
	json_t *request = json_pack("{s:s, s:s, s:I, s:s*}", "step", "free-previous", "list", list, "base",
				    (json_int_t)job->base.id, "base_content", base_content(job));

	if (admin_operate(job->admin, "feed", request, NULL, err) < 0)
		return -1;
	job->observer->say(job->observer,
			   "the disk is short of room, so the previous version of list %s (%s) was deleted; "
			   "the one in force is untouched",
			   list, format_size(job->space.previous).text);

	job->space = (struct disk_space){ .free = job->space.free + job->space.previous };
	return 0;
}

int job_require_space(struct job *job, uint64_t needed, uint64_t foreseen, struct error *err)
{
	enum space_answer answer = space_ask(&job->space, needed, foreseen);

	if (answer == SPACE_LACKING)
		return error_code(err, ENOSPC, "not enough disk space in %s: the load needs %s %s, and can have %s",
				  staging_path(job->staging), foreseen > needed ? "about" : "more than",
				  format_size(foreseen > needed ? foreseen : needed).text,
				  format_size(job->space.free + job->space.previous).text);
	return answer == SPACE_WITH_PREVIOUS ? free_previous(job, err) : 0;
}

int load_note_update(struct admin *admin, const char *list, json_t *update, struct error *err)
{
	json_t *request = json_pack("{s:s, s:s, s:O}", "step", "annotate", "list", list, "update", update);

	return admin_operate(admin, "feed", request, NULL, err);
}
