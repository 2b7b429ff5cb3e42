#include "store/lsm/bulk/rewrite.h"

#include "store/lsm/bulk/change.h"
#include "store/lsm/bulk/versions.h"
#include "store/lsm/maintenance/obsolete.h"
#include "store/staging.h"

struct rewriting {
	struct store *store;
	const struct manifest_bulk *family;
	run_rewriter *rewrite;
	void *context;
};

static int rewrite_run(const struct rewriting *job, uint64_t number, size_t height, struct error *err)
{
	AUTO(staging_destroy) struct staging *staging = NULL;
	AUTO(run_release) struct run *run = NULL;

	if (lsm_open_run(job->store, number, &run, err) < 0 ||
	    staging_create(job->store->env, job->store->dir, &staging, err) < 0)
		return -1;

	int replaced = job->rewrite(job->context, run, height, staging_run_path(staging), err);

	return replaced > 0 ? lsm_replace_run(job->store, job->family->name, number, staging_id(staging), err)
			    : replaced;
}

static int rewrite_family(const struct rewriting *job, struct error *err)
{
	for (size_t version = 0; version < job->family->version_count; version++) {
		const struct run_list *list = &job->family->versions[version];

		for (size_t i = 0; i < list->count; i++)
			if (manifest_bulk_find(job->family, list->runs[i].number) == version &&
			    rewrite_run(job, list->runs[i].number, i, err) < 0)
				return -1;
	}
	return 0;
}

int store_rewrite_runs(struct store *store, const char *family, run_rewriter *rewrite, void *context, struct error *err)
{
	AUTO(tree_release) struct tree *tree = lsm_hold_tree(store);
	int result = lsm_need_writer(store, err);

	for (size_t i = 0; result == 0 && i < tree->manifest.bulk_count; i++)
		if (strcmp(tree->manifest.bulks[i].name, family) == 0)
			result = rewrite_family(
				&(struct rewriting){ store, &tree->manifest.bulks[i], rewrite, context }, err);
	return result < 0 ? -1 : lsm_delete_obsolete(store, err);
}
