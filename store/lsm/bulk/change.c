/* Publishing, rolling back and dropping the versions of bulk families. */
#include "store/lsm/bulk/change.h"

#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/bulk/versions.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/edit.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/staging.h"

/* Previous versions after the first are kept only while all of them take less. */
#define PREVIOUS_BYTES_MAX GIB

struct bulk_edit {
	struct store *store;
	const struct bulk_change *change;
	uint64_t replaced; /* for lsm_replace_run(), the run's number */
	size_t at, count; /* the family's place, or the one that it will get, among so many */
	bool existed;
	const struct manifest_bulk *before;
	struct bulk *version_before; /* NULL if it is new */
	struct manifest_bulk after;
	struct bulk *version; /* NULL if it is dropped */
};

/* The first runs of a list, with room for one more. */
static int copy_runs(const struct run_list *from, size_t count, struct run_list *list_r, struct error *err)
{
	list_r->runs = calloc(count + 1, sizeof(*list_r->runs));
	if (!list_r->runs)
		return error_no_memory(err);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of which version holds the array. */
	for (list_r->count = 0; list_r->count < count; list_r->count++)
		list_r->runs[list_r->count] = from->runs[list_r->count];
	return 0;
}

/* Appends the old versions from `first` up to `end`, as far as there are any and they fit. */
static int carry_versions(struct bulk_edit *edit, size_t first, size_t end, struct error *err)
{
	struct manifest_bulk *after = &edit->after;

	for (size_t i = first;
	     i < end && i < edit->before->version_count && after->version_count < COUNT_OF(after->versions); i++) {
		const struct run_list *version = &edit->before->versions[i];

		if (copy_runs(version, version->count, &after->versions[after->version_count++], err) < 0)
			return -1;
	}
	return 0;
}

static int open_after(struct bulk_edit *edit, struct error *err)
{
	return lsm_open_version(edit->store, &edit->after.versions[0], &edit->before->versions[0], edit->version_before,
				&edit->version, err);
}

/* The staging folder is synced too, or after a power cut it might still name the run, and be cleared with it. */
static int take_staged_run(struct store *store, const char *staging_id, uint64_t number, struct error *err)
{
	char from[PATH_MAX], folder[PATH_MAX], to[PATH_MAX];

	if (staging_find_run(store->dir, staging_id, from, err) < 0 ||
	    layout_path(store->dir, NUMBERED_RUN, number, to, err) < 0 || env_rename(store->env, from, to, err) < 0)
		return -1;
	path_parent(from, folder);
	return env_sync_dir(store->env, folder, err);
}

/* A version that is known to be damaged is not worth going back to. */
static bool is_worth_keeping(const struct bulk_edit *edit)
{
	const struct error *failure = edit->existed ? bulk_failure(edit->version_before) : NULL;

	return !failure || failure->code != EBADMSG;
}

static int publish(struct bulk_edit *edit, struct error *err)
{
	const struct run_list *before = &edit->before->versions[0];
	struct run_list *current = &edit->after.versions[0];
	size_t kept = edit->change->keep_runs;
	struct run_stats stats;

	if (kept > before->count)
		return error_code(err, EINVAL, "%s has %zu runs, so %zu cannot be kept", edit->change->family,
				  before->count, kept);
	edit->after.version_count = 1;
	if (copy_runs(before, kept, current, err) < 0 ||
	    carry_versions(edit, 0, is_worth_keeping(edit) ? SIZE_MAX : 0, err) < 0)
		return -1;
	if (!edit->change->staging_id)
		return open_after(edit, err);
	current->runs[current->count++].number = edit->after.generation;
	if (take_staged_run(edit->store, edit->change->staging_id, edit->after.generation, err) < 0 ||
	    open_after(edit, err) < 0)
		return -1;
	run_get_stats(bulk_run(edit->version, kept), &stats);
	current->runs[kept].bytes = stats.disk_bytes;
	/* With older runs kept, the new one stands for those that it replaces, and lacks what they lacked. */
	for (size_t i = kept; kept && i < before->count; i++)
		current->runs[kept].lost_keys += before->runs[i].lost_keys;
	manifest_bulk_limit(&edit->after, PREVIOUS_BYTES_MAX);
	return 0;
}

static int return_to(struct bulk_edit *edit, size_t place, struct error *err)
{
	if (!place || place >= edit->before->version_count)
		return error_code(err, ENOENT, "%s has no previous version", edit->change->family);
	if (carry_versions(edit, place, SIZE_MAX, err) < 0 ||
	    carry_versions(edit, 0, is_worth_keeping(edit) ? place : 0, err) < 0)
		return -1;
	return open_after(edit, err);
}

static int keep_version(struct bulk_edit *edit, bool with_previous, struct error *err)
{
	edit->version = bulk_hold(edit->version_before);
	return carry_versions(edit, 0, with_previous ? SIZE_MAX : 1, err);
}

static int replace_run(struct bulk_edit *edit, struct error *err)
{
	size_t version = manifest_bulk_find(edit->before, edit->replaced);
	AUTO(run_release) struct run *run = NULL;
	struct run_stats stats;

	if (!edit->existed || version == edit->before->version_count)
		return error_code(err, ESTALE, "%s was changed meanwhile; try again", edit->change->family);

	const struct run_list *list = &edit->before->versions[version];
	struct run_info info = list->runs[run_list_find(list, edit->replaced)];

	memcpy(edit->after.name, edit->before->name, sizeof(edit->after.name));
	info.number = edit->after.generation = lsm_number_outputs(edit->store, &edit->store->run_outputs, 1);
	buf_append_slice(&edit->after.note, buf_slice(&edit->before->note));
	if (buf_check(&edit->after.note, err) < 0 || carry_versions(edit, 0, SIZE_MAX, err) < 0 ||
	    take_staged_run(edit->store, edit->change->staging_id, info.number, err) < 0 ||
	    lsm_open_run(edit->store, info.number, &run, err) < 0)
		return -1;
	run_get_stats(run, &stats);
	info.bytes = stats.disk_bytes;
	manifest_bulk_replace_run(&edit->after, edit->replaced, info);
	return open_after(edit, err);
}

static int take_step(struct bulk_edit *edit, struct error *err)
{
	const struct bulk_change *change = edit->change;

	if (change->generation != edit->before->generation)
		return error_code(err, ESTALE, "%s was changed meanwhile; try again", change->family);
	if (!edit->existed && change->step != BULK_PUBLISH)
		return error_code(err, ENOENT, "the store has no bulk family %s", change->family);
	slice_copy(slice_of(change->family), edit->after.name, sizeof(edit->after.name));
	edit->after.generation = lsm_number_outputs(edit->store, &edit->store->run_outputs, 1);
	buf_append_slice(&edit->after.note, change->note);
	if (buf_check(&edit->after.note, err) < 0)
		return -1;
	switch (change->step) {
	case BULK_PUBLISH:
		return publish(edit, err);
	case BULK_RETURN:
		return return_to(edit, change->place, err);
	case BULK_FREE_PREVIOUS:
	case BULK_ANNOTATE:
		return keep_version(edit, change->step == BULK_ANNOTATE, err);
	case BULK_DROP:
		return 0;
	}
	return error_code(err, EINVAL, "there is no step %d for a bulk family", (int)change->step);
}

static int change_manifest(struct tree *next, void *context, struct error *err)
{
	struct bulk_edit *edit = context;
	struct manifest *manifest = &next->manifest;
	size_t capacity = edit->count, removed = edit->existed, added = edit->version != NULL;

	if (array_reserve(&manifest->bulks, &capacity, edit->count + 1, sizeof(*manifest->bulks), err) < 0)
		return -1;

	struct manifest_bulk *place = &manifest->bulks[edit->at];

	if (removed)
		manifest_bulk_free(place);
	memmove(place + added, place + removed, (edit->count - edit->at - removed) * sizeof(*place));
	manifest->bulk_count = edit->count - removed + added;
	if (added) {
		*place = edit->after;
		edit->after = (struct manifest_bulk){ 0 };
	}
	return 0;
}

static void retire_unused_runs(const struct bulk_edit *edit)
{
	size_t count = edit->version_before ? bulk_run_count(edit->version_before) : 0;
	size_t still_used = edit->version ? bulk_run_count(edit->version) : 0;

	/* Two versions share only their oldest runs. */
	for (size_t i = 0; i < count; i++)
		if (i >= still_used || bulk_run(edit->version, i) != bulk_run(edit->version_before, i))
			lsm_retire(edit->store, NULL, bulk_run(edit->version_before, i));
}

/* Leaves the versions that are not in force afterwards in `versions_r`. */
static int commit(struct bulk_edit *edit, struct bulk ***versions_r, struct error *err)
{
	struct edit general = { change_manifest, edit, calloc(edit->count + 2, sizeof(*general.bulks)),
				edit->change->step == BULK_DROP || edit->change->step == BULK_FREE_PREVIOUS };
	size_t filled = 0;

	if (!general.bulks)
		return error_no_memory(err);
	for (size_t i = 0; i <= edit->count; i++) {
		if (i == edit->at && edit->version)
			general.bulks[filled++] = bulk_hold(edit->version);
		if (i < edit->count && !(i == edit->at && edit->existed))
			general.bulks[filled++] = bulk_hold(edit->store->bulks[i]);
	}

	int result = lsm_edit(edit->store, &general, err);

	if (result == 0)
		retire_unused_runs(edit);
	*versions_r = general.bulks;
	return result;
}

static void find_family(struct bulk_edit *edit, const struct manifest *manifest)
{
	static const struct manifest_bulk none = { 0 };

	edit->count = manifest->bulk_count;
	while (edit->at < edit->count && strcmp(manifest->bulks[edit->at].name, edit->change->family) < 0)
		edit->at++;
	edit->existed = edit->at < edit->count && strcmp(manifest->bulks[edit->at].name, edit->change->family) == 0;
	edit->before = edit->existed ? &manifest->bulks[edit->at] : &none;
	edit->version_before = edit->existed ? edit->store->bulks[edit->at] : NULL;
}

static int change_bulk(struct store *store, const struct bulk_change *change, uint64_t replaced, struct error *err)
{
	struct bulk_edit edit = { store, change, replaced };
	struct bulk **unused = NULL;
	struct error ignored;

	if (lsm_need_writer(store, err) < 0 || manifest_check_name(change->family, err) < 0)
		return -1;
	pthread_mutex_lock(&store->changing_bulk);

	struct tree *tree = lsm_hold_tree(store);

	find_family(&edit, &tree->manifest);

	int result = (replaced ? replace_run : take_step)(&edit, err) < 0 ? -1 : commit(&edit, &unused, err);

	lsm_number_outputs(store, &store->run_outputs, 0);
	pthread_mutex_unlock(&store->changing_bulk);
	tree_release(&tree);
	manifest_bulk_free(&edit.after);
	bulk_release(&edit.version);
	lsm_release_versions(&unused);
	lsm_delete_obsolete(store, &ignored);
	return result;
}

int store_change_bulk(struct store *store, const struct bulk_change *change, struct error *err)
{
	return change_bulk(store, change, 0, err);
}

int lsm_replace_run(struct store *store, const char *family, uint64_t number, const char *staging_id, struct error *err)
{
	return change_bulk(store, &(struct bulk_change){ family, BULK_PUBLISH, .staging_id = staging_id }, number, err);
}
