#include "store/lsm/copy/checkpoint.h"
#include "store/lsm/files/layout.h"

struct findings {
	void (*report)(void *context, const struct error *damage);
	void *context;
	int count;
};

static int note_failure(struct findings *findings, struct error *err)
{
	if (!error_blames_file(err))
		return -1;
	error_name_repair(err);
	findings->report(findings->context, err);
	findings->count++;
	return 0;
}

static int verify_files(const struct checkpoint *checkpoint, struct findings *findings, struct error *err)
{
	const struct tree *tree = checkpoint->store->tree;
	AUTO(manifest_free) struct manifest copy = { 0 };

	/* A store of the first format has no copy, and a crash can leave one without. Its next writer makes it. */
	if (manifest_read(checkpoint->store->env, checkpoint->store->dir, MANIFEST_COPY_NAME, &copy, err) < 0 &&
	    err->code != ENOENT && note_failure(findings, err) < 0)
		return -1;
	for (size_t i = 0; i < tree->manifest.family_count; i++)
		for (size_t j = 0; j < tree->manifest.families[i].table_count; j++)
			if (table_verify(tree->families[i].tables[j], err) < 0 && note_failure(findings, err) < 0)
				return -1;
	for (size_t i = 0; i < checkpoint->run_count; i++) {
		const struct checkpoint_run *run = &checkpoint->runs[i];

		if (!run->run)
			*err = run->failure;
		if ((!run->run || run_verify(run->run, err) < 0) && note_failure(findings, err) < 0)
			return -1;
	}
	return 0;
}

int store_verify(struct store *store, void (*report)(void *context, const struct error *damage), void *context,
		 struct error *err)
{
	struct findings findings = { report, context };
	struct checkpoint checkpoint;
	/* Opening checks the manifest and the WALs. */
	int result = checkpoint_open(store->env, store->dir, &checkpoint, err) < 0
			     ? note_failure(&findings, err)
			     : verify_files(&checkpoint, &findings, err);

	checkpoint_close(&checkpoint);
	return result < 0 ? -1 : findings.count;
}
