#include "store/lsm/repair/tables.h"

#include "store/lsm/table/salvage.h"
#include "store/lsm/table/table.h"

static int verify(const struct repair_job *job, const struct table_info *info, struct error *err)
{
	AUTO(cache_destroy) struct cache *cache = NULL;
	AUTO(table_release) struct table *table = NULL;
	struct read_counters counters = { 0 };

	if (cache_create(0, &cache, err) < 0 || table_open(job->env, job->dir, info, cache, &counters, &table, err) < 0)
		return -1;
	return table_verify(table, err);
}

static int repair_one(struct repair_job *job, size_t family, size_t at, struct error *err)
{
	const struct table_info info = job->manifest.families[family].tables[at];
	struct formatted name = layout_name(NUMBERED_TABLE, info.number);
	char path[PATH_MAX];

	if (verify(job, &info, err) == 0)
		return 0;
	if (!error_blames_file(err))
		return -1;

	const struct error cause = *err;
	AUTO(repair_table_free) struct repair_table table = { job, family, info.keys };
	AUTO(table_salvage_free)
	struct table_salvage salvage = { repair_set_has(job, job->options->vital, family), repair_table_add, &table };

	if (layout_path(job->dir, NUMBERED_TABLE, info.number, path, err) < 0 ||
	    table_salvage(job->env, path, &info, &salvage, err) < 0 || repair_table_finish(&table, at, 1, err) < 0)
		return -1;
	job->needs_new_id |= salvage.lost_keys && !repair_set_has(job, job->options->expendable, family);
	repair_note(job, name.text,
		    &(struct store_loss){ name.text, job->manifest.families[family].name, &cause, salvage.lost_keys,
					  .after = buf_slice(&salvage.after), .before = buf_slice(&salvage.before) });
	return 0;
}

int repair_tables(struct repair_job *job, struct error *err)
{
	/* From the newest, since a table that has nothing left gives up its place. */
	for (size_t i = 0; i < job->manifest.family_count; i++)
		for (size_t j = job->manifest.families[i].table_count; j-- > 0;)
			if (repair_one(job, i, j, err) < 0)
				return -1;
	return 0;
}
