#include "tools/loader/update.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"
#include "base/url.h"
#include "blocklist/state/changes/update_failure.h"
#include "store/staging.h"

/* Each is left out while it has its default, so that a fingerprint from before it existed still holds. */
static void add_later_settings(struct buf *text, const struct list_config *list)
{
	if (list->encoding)
		buf_printf(text, "\nencoding=%s", list->encoding);
	if (list->by_name)
		buf_append_string(text, "\nby-name");
	if (list->sheet)
		buf_printf(text, "\nsheet=%s", list->sheet);
	for (size_t i = 0; i < list->where.count; i++)
		buf_printf(text, "\nwhere=%s", list->where.items[i]);
	if (list->patterns || !list->subdomains || list->text || list->action == ACTION_MAP)
		buf_printf(text, "\n%d %d %d %d", list->patterns, list->subdomains, (int)list->text,
			   list->action == ACTION_MAP);
}

/* Validators speak only for the same URL, read in the same way. */
static int take_fingerprint(const struct update *update, const struct config *config, struct formatted *print_r,
			    struct error *err)
{
	const struct list_config *list = update->list;
	AUTO(buf_free) struct buf text = { 0 };

	encode_le64(&text, url_checksum(list->source));
	encode_slice(&text, slice_of(list->format));
	encode_slice(&text, slice_of(list->column));
	encode_u8(&text, list->allow_wide);
	for (size_t i = 0; i < config->protect.count; i++)
		encode_slice(&text, slice_of(config->protect.items[i]));
	add_later_settings(&text, list);
	snprintf(print_r->text, sizeof(print_r->text), "%016" PRIx64, checksum(buf_slice(&text).data, text.len, 0));
	return buf_check(&text, err);
}

/* Also fills in the result for the case that the server says that nothing has changed. */
static int recall(struct admin *admin, struct update *update, const char *fingerprint, struct validators *validators_r,
		  struct error *err)
{
	const struct view *view = admin_view(admin, err);

	if (!view)
		return -1;
	const struct list list = view_find_or_default(view, update->list->name);
	const json_t *kept = list.note.update;

	*validators_r = (struct validators){ 0 };
	if (list.bulk && !bulk_failure(list.bulk) && json_says(kept, "fingerprint", fingerprint)) {
		slice_copy(json_get_text(kept, "etag"), validators_r->etag, sizeof(validators_r->etag));
		slice_copy(json_get_text(kept, "last_modified"), validators_r->last_modified,
			   sizeof(validators_r->last_modified));
		slice_copy(json_get_text(kept, "url"), validators_r->url, sizeof(validators_r->url));
	}
	update->result =
		(struct load_result){ LOAD_UNCHANGED, list.settings.action, .total = list.note.current.entries };
	admin_drop_view(admin);
	return 0;
}

static int load_from(struct admin *admin, struct update *update, int fd, struct error *err)
{
	return load_run(admin, &(struct load_input){ fd, update->load.source }, 1, &update->load, &update->result, err);
}

static int load_download(struct admin *admin, struct update *update, const char *path, json_t *to_keep,
			 struct error *err)
{
	int fd = to_keep ? io_open_input(path, err) : error_no_memory(err);

	update->load.update = to_keep;
	int status = fd < 0 ? -1 : load_from(admin, update, fd, err);

	if (fd >= 0)
		close(fd);
	json_decref(to_keep);
	return status;
}

static int fetch(struct update *update, const char *folder, struct validators *validators, char path_r[PATH_MAX],
		 struct error *err)
{
	AUTO(file_close) struct file *file = NULL;
	uint64_t space;

	if (env_free_space(env_system(), folder, &space, err) < 0 ||
	    path_format(path_r, err, "%s/download", folder) < 0 ||
	    file_open(env_system(), path_r, OPEN_CREATE, &file, err) < 0)
		return -1;
	/* The audit trail and the listings share this disk. */
	if (update->limits.size > space / 2)
		update->limits.size = space / 2;
	int changed = download(update->list->source, &update->limits, validators, file, update->load.observer, err);

	return changed < 0 ? error_wrap(err, "%s", update->load.source) : changed;
}

static int update_from_url(struct admin *admin, struct update *update, struct error *err)
{
	struct validators validators;
	struct formatted fingerprint = { "" };
	AUTO(staging_destroy) struct staging *staging = NULL;
	char path[PATH_MAX];

	if (take_fingerprint(update, admin->config, &fingerprint, err) < 0 ||
	    recall(admin, update, fingerprint.text, &validators, err) < 0 ||
	    staging_create(env_system(), admin->dir, &staging, err) < 0)
		return -1;
	int status = fetch(update, staging_path(staging), &validators, path, err);

	update->load.may_be_cut = status == DOWNLOAD_MAY_BE_CUT;
	if (status > 0)
		status = load_download(admin, update, path,
				       json_pack("{s:s, s:s, s:s, s:s}", "fingerprint", fingerprint.text, "etag",
						 validators.etag, "last_modified", validators.last_modified, "url",
						 validators.url),
				       err);
	return status;
}

/* `failure` is NULL after a success, which writes only if there is a failure to forget. */
static int note_outcome(struct admin *admin, const char *list, const char *failure, struct error *err)
{
	AUTO(buf_free) struct buf before = { 0 };

	admin_drop_view(admin);

	const struct view *view = admin_view(admin, err);
	int failed_before = view ? update_failure_read(view->store, list, &before, err) : -1;

	admin_drop_view(admin);
	if (!failure && failed_before <= 0)
		return failed_before;
	return admin_operate(admin, "note-update",
			     json_pack("{ss so}", "list", list, "failure", json_text(slice_of(failure))), NULL, err);
}

int update_run(struct admin *admin, struct update *update, struct error *err)
{
	const struct list_config *list = update->list;
	AUTO(buf_free) struct buf name = { 0 };
	struct error later;
	int status;

	load_options_from_section(&update->load, list);
	update->load.source = list->source;
	if (url_is_http(list->source)) {
		url_append(&name, list->source, 0);
		update->load.source = buf_string(&name);
		status = buf_check(&name, err) < 0 ? -1 : update_from_url(admin, update, err);
	} else if (update->fd < 0) {
		status = error_sys(err, update->open_failure, "cannot open its source, %s", list->source);
	} else {
		status = load_from(admin, update, update->fd, err);
	}
	if (update->fd >= 0)
		close(update->fd);
	update->load.source = NULL;
	if (!update->load.dry_run && note_outcome(admin, list->name, status < 0 ? err->text : NULL, &later) < 0)
		update->load.observer->say(update->load.observer,
					   "warning: cannot record how the update of %s went: %s", list->name,
					   later.text);
	return status;
}

void update_open(struct update *update)
{
	struct error err;

	update->fd = -1;
	if (!url_is_http(update->list->source) && (update->fd = io_open_input(update->list->source, &err)) < 0)
		update->open_failure = err.code;
}
