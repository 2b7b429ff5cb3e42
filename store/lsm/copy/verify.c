#include "store/lsm/copy/still.h"
#include "store/lsm/files/layout.h"

struct findings {
	void (*report)(void *context, const struct error *damage);
	void *context;
	int count;
};

/* A file that the disk cannot read counts as damaged. A lack of memory, descriptors or rights says nothing of it. */
static int note_failure(struct findings *findings, const struct error *err)
{
	if (!error_is_lasting(err) && err->code != EIO)
		return -1;
	findings->report(findings->context, err);
	findings->count++;
	return 0;
}

static int verify_files(const struct still *still, struct findings *findings, struct error *err)
{
	const struct layers *layers = still->store->layers;

	for (size_t i = 0; i < layers->manifest.family_count; i++)
		for (size_t j = 0; j < layers->manifest.families[i].table_count; j++)
			if (table_verify(layers->families[i].tables[j], err) < 0 && note_failure(findings, err) < 0)
				return -1;
	for (size_t i = 0; i < still->run_count; i++) {
		const struct still_run *run = &still->runs[i];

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
	struct still still;
	/* Opening checks the manifest and the WALs. */
	int result = still_open(store->env, store->dir, &still, err) < 0 ? note_failure(&findings, err)
									 : verify_files(&still, &findings, err);

	still_close(&still);
	return result < 0 ? -1 : findings.count;
}
