#include "blocklist/operations/edit.h"

#include "base/group.h"
#include "blocklist/fleet/rows.h"

struct editor {
	struct group_member member;
	struct db *db;
	edit_plan *plan;
	void *context;
	struct error *err;
	bool failed;
};

static struct editor *next_of(const struct editor *editor)
{
	return (struct editor *)editor->member.next;
}

static void edit_free(struct edit *edit)
{
	amendment_free(&edit->amendment);
	change_log_free(&edit->log);
}

/* Returns 1 if a plan failed, so that the batch has to be made again without it. */
static int attempt(struct editor *first, const struct view *view, bool *changes_lists_r, struct error *err)
{
	AUTO(edit_free) struct edit edit = { .view = view, .host_name = fleet_own_name(view->config) };

	if (amendment_begin(&edit.amendment, view, err) < 0)
		return -1;
	for (struct editor *editor = first; editor; editor = next_of(editor))
		if (!editor->failed && (editor->failed = editor->plan(editor->context, &edit, editor->err) < 0))
			return 1;
	*changes_lists_r = edit.amendment.changes_lists;
	if (!edit.amendment.batch.count)
		return buf_check(&edit.amendment.batch.encoded, err);
	if (!view->config->fleet_url && place_give_up(&edit.amendment.batch, view->store, err) < 0)
		return -1;
	return amendment_commit(&edit.amendment, err);
}

/* Plans that run together write only listings, so the view may well stand. One that runs alone may do anything. */
static void run_plans(struct editor *first, bool alone)
{
	bool changes_lists = true;
	struct view *view = db_begin_change(first->db);
	struct error err;
	int result;

	while ((result = attempt(first, view, &changes_lists, &err)) > 0)
		continue;
	if (result == 0 && !alone && !changes_lists) {
		db_end_listings(first->db, &view);
		return;
	}
	if (db_end_change(first->db, &view, result, &err) == 0)
		return;
	for (struct editor *editor = first; editor; editor = next_of(editor)) {
		if (!editor->failed)
			*editor->err = err;
		editor->failed = true;
	}
}

static void serve(struct group_member *members)
{
	run_plans((struct editor *)members, false);
}

int edit_alone(struct db *db, edit_plan *plan, void *context, struct error *err)
{
	struct editor editor = { .db = db, .plan = plan, .context = context, .err = err };

	run_plans(&editor, true);
	return editor.failed ? -1 : 0;
}

int edit_together(struct db *db, edit_plan *plan, void *context, struct error *err)
{
	struct editor editor = { .db = db, .plan = plan, .context = context, .err = err };

	group_join(db_change_group(db), &editor.member, serve);
	return editor.failed ? -1 : 0;
}

struct change_record edit_begin(const struct edit *edit, const char *command, struct slice author, struct slice reason)
{
	return (struct change_record){ .time = env_now(edit->view->env),
				       .command = slice_of(command),
				       .author = author,
				       .host = slice_of(edit->host_name.text),
				       .reason = reason };
}

int edit_put(struct edit *edit, const struct change_record *change, struct listing listing, const struct listing *last,
	     struct error *err)
{
	/* The clock's logical part: whatever the time, a change follows all that this host has seen of the entry. */
	listing.clock = last && last->clock >= change->time ? last->clock + 1 : change->time;
	listing.host = store_id(edit->view->store);
	listing.host_name = change->host;
	listing.from_fleet = false;
	if (change_log_add(&edit->log, &edit->amendment, change, &listing, last, err) < 0 ||
	    (edit->view->config->fleet_url && fleet_row_put(&edit->amendment.batch, ROW_OUTBOX, &listing, err) < 0))
		return -1;
	return amendment_put(&edit->amendment, &listing, err);
}

int edit_end(struct edit *edit, uint64_t *id_r, struct error *err)
{
	return change_log_end(&edit->log, &edit->amendment, id_r, err);
}

uint64_t edit_note(const struct view *view, struct change_record change)
{
	const struct host_name host = fleet_own_name(view->config);

	change.time = env_now(view->env);
	change.host = slice_of(host.text);
	return change_log_note(view->store, &change);
}
