/* Backup and restore are one copy, made in two directions. The manifest comes last and makes the copy a store. */
#include "store/common/unique.h"
#include "store/lsm/copy/checkpoint.h"
#include "store/lsm/files/layout.h"
#include "store/lsm/maintenance/flush.h"
#include "store/repair.h"

struct copying {
	struct checkpoint checkpoint;
	const char *dir;
	struct backup_options options; /* with the families by their places */
};

static void note_left_out(const struct copying *copying, const char *family, const struct error *damage)
{
	if (copying->options.left_out)
		copying->options.left_out(copying->options.context, family, damage);
}

/* Returns 1 if it is copied, and 0 if it is left out. */
static int copy_table(const struct copying *copying, size_t family, size_t at, struct error *err)
{
	const struct store *store = copying->checkpoint.store;
	const struct manifest_family *listed = &store->tree->manifest.families[family];
	struct table *table = store->tree->families[family].tables[at];
	struct error damage;

	if (table_copy(table, copying->dir, err) == 0)
		return 1;
	/* The fault may lie with the copy's disk. */
	if (!(copying->options.expendable >> family & 1) || table_verify(table, &damage) == 0 ||
	    !error_blames_file(&damage) ||
	    layout_remove(store->env, copying->dir, layout_name(NUMBERED_TABLE, listed->tables[at].number).text, err) <
		    0)
		return -1;
	note_left_out(copying, listed->name, &damage);
	return 0;
}

/* What the WALs hold goes to tables, so a copy has no WAL. */
static int copy_family(const struct copying *copying, size_t family, struct manifest *copy, struct error *err)
{
	struct store *store = copying->checkpoint.store;
	const struct family_tree *tree = &store->tree->families[family];
	struct memstore *memstores[] = { tree->frozen, tree->active };
	struct manifest_family *listed = &copy->families[family];

	for (size_t i = listed->table_count; i-- > 0;) {
		int copied = copy_table(copying, family, i, err);

		if (copied < 0 || (!copied && manifest_splice_tables(listed, i, 1, NULL, 0, err) < 0))
			return -1;
	}
	for (size_t i = 0; i < COUNT_OF(memstores); i++) {
		struct table_info table = { .number = copy->next_number++ };

		if (lsm_write_memstore(store, store->tree, family, memstores[i], copying->dir, !listed->table_count,
				       &table, err) < 0 ||
		    (table.number && manifest_splice_tables(listed, listed->table_count, 0, &table, 1, err) < 0))
			return -1;
	}
	return 0;
}

static int copy_run(const struct checkpoint_run *run, const char *dir, struct error *err)
{
	char path[PATH_MAX];

	if (!run->run) {
		*err = run->failure;
		return -1;
	}
	return layout_path(dir, NUMBERED_RUN, run->number, path, err) < 0 ? -1 : run_copy(run->run, path, err);
}

/* Damage to what only a rollback needs must not stop a backup: the copy goes without that version and the older. */
static bool give_up_previous(const struct copying *copying, struct manifest *copy, uint64_t run,
			     const struct error *damage)
{
	for (size_t i = 0; i < copy->bulk_count; i++) {
		struct manifest_bulk *bulk = &copy->bulks[i];
		size_t version = manifest_bulk_find(bulk, run);

		if (version && version < bulk->version_count) {
			manifest_bulk_keep(bulk, version);
			note_left_out(copying, bulk->name, damage);
		}
	}
	return !manifest_names_file(copy, run);
}

static int copy_runs(const struct copying *copying, struct manifest *copy, struct error *err)
{
	const struct checkpoint *checkpoint = &copying->checkpoint;
	const char *dir = copying->dir;
	char path[PATH_MAX];

	for (size_t i = 0; i < checkpoint->run_count; i++) {
		uint64_t number = checkpoint->runs[i].number;

		if (!manifest_names_file(copy, number) || copy_run(&checkpoint->runs[i], dir, err) == 0)
			continue;
		if (err->code != EBADMSG || !give_up_previous(copying, copy, number, err) ||
		    layout_path(dir, NUMBERED_RUN, number, path, err) < 0 ||
		    env_remove(checkpoint->store->env, path, err) < 0)
			return -1;
	}
	return 0;
}

static int copy_files(const struct copying *copying, uint64_t id, struct error *err)
{
	struct store *store = copying->checkpoint.store;
	AUTO(manifest_free) struct manifest copy = { 0 };
	bool in_doubt;
	int result = manifest_copy(&store->tree->manifest, &copy, err);

	copy.id = id;
	copy.flushed_sequence = store->sequence;
	copy.frozen_wal = copy.active_wal = 0;
	for (size_t i = 0; result == 0 && i < store->family_count; i++)
		result = copy_family(copying, i, &copy, err);
	if (result == 0)
		result = copy_runs(copying, &copy, err);
	if (result == 0)
		result = manifest_save(store->env, copying->dir, &copy, &in_doubt, err);
	return result;
}

/* Removes a store's files from a directory that is marked incomplete. The manifest goes first, and durably. */
static int clear_files(struct env *env, const char *dir, struct error *err)
{
	struct buf names = { 0 };
	int result = -1;

	if (layout_remove(env, dir, MANIFEST_NAME, err) == 0 && layout_remove(env, dir, MANIFEST_COPY_NAME, err) == 0 &&
	    env_sync_dir(env, dir, err) == 0)
		result = env_list_dir(env, dir, &names, err);
	for (size_t at = 0; result == 0 && at < names.len; at += strlen(names.data + at) + 1)
		if (layout_number_of(names.data + at))
			result = layout_remove(env, dir, names.data + at, err);
	buf_free(&names);
	return result < 0 ? -1 : env_sync_dir(env, dir, err);
}

static int mark_incomplete(struct env *env, const char *dir, struct error *err)
{
	struct file *mark = NULL;
	char path[PATH_MAX];

	if (path_format(path, err, "%s/" INCOMPLETE_NAME, dir) < 0 ||
	    (file_open(env, path, OPEN_CREATE, &mark, err) < 0 && err->code != EEXIST))
		return -1;
	file_close(&mark);
	return env_sync_dir(env, dir, err);
}

static int fill_directory(const struct copying *copying, uint64_t id, struct error *err)
{
	struct env *env = copying->checkpoint.store->env;
	const char *dir = copying->dir;
	struct error ignored;
	int result = -1;

	if (layout_make_durable(env, dir, err) < 0)
		return -1;
	if (mark_incomplete(env, dir, err) == 0 && clear_files(env, dir, err) == 0)
		result = copy_files(copying, id, err);
	if ((result == 0 || clear_files(env, dir, &ignored) == 0) &&
	    layout_remove(env, dir, INCOMPLETE_NAME, &ignored) == 0)
		env_sync_dir(env, dir, &ignored);
	return result;
}

static int check_empty(struct env *env, const char *dir, struct error *err)
{
	struct layout_survey survey;

	if (layout_survey(env, dir, &survey, err) < 0)
		return -1;
	return survey.names ? error_code(err, EEXIST, "%s is not empty; name a new or empty directory", dir) : 0;
}

/* A store that has ever been written to has a numbered file. */
static int check_unwritten(struct env *env, const char *dir, struct error *err)
{
	struct layout_survey survey;
	struct store *unwritten = NULL;

	if (layout_survey(env, dir, &survey, err) < 0)
		return -1;
	if (survey.highest_number && (survey.manifest || !survey.incomplete))
		return error_code(err, EEXIST, "%s already holds a store; move that aside first", dir);

	/* A manifest that is damaged, or from the future, is not overwritten either. */
	int result = store_open(env, dir, &(struct store_options){ .mode = STORE_READ }, &unwritten, err);

	store_close(&unwritten);
	return result;
}

static int copy_store(struct env *env, const char *from, struct copying *copying, bool restoring, struct error *err)
{
	struct file *lock = NULL;
	const char *to = copying->dir;
	int result = checkpoint_open(env, from, &copying->checkpoint, err);
	uint64_t id = result == 0 ? store_id(copying->checkpoint.store) : 0;

	if (result == 0 && !id)
		result = error_code(err, ENOENT, restoring ? "%s holds no complete backup" : "%s holds no store", from);
	if (result == 0 && ((restoring && unique_number(&id, err) < 0) || layout_lock(env, to, &lock, err) < 0 ||
			    (restoring ? check_unwritten : check_empty)(env, to, err) < 0))
		result = -1;
	if (result == 0)
		result = fill_directory(copying, id, err);
	file_close(&lock);
	checkpoint_close(&copying->checkpoint);
	return result;
}

int store_backup_with(struct store *store, const char *dir, const struct backup_options *options, struct error *err)
{
	struct copying copying = { .dir = dir, .options = { 0, options->left_out, options->context } };

	for (size_t i = 0; i < store->given_count; i++)
		copying.options.expendable |= (options->expendable >> i & 1) << store->places[i];
	return copy_store(store->env, store->dir, &copying, false, err);
}

int store_backup(struct store *store, const char *dir, struct error *err)
{
	return store_backup_with(store, dir, &(struct backup_options){ 0 }, err);
}

int store_restore(struct env *env, const char *backup, const char *dir, struct error *err)
{
	return copy_store(env, backup, &(struct copying){ .dir = dir }, true, err);
}
