#include "store/lsm/repair/job.h"

#include "store/lsm/open/load.h"

void repair_note(struct repair_job *job, const char *name, const struct store_loss *loss)
{
	job->damaged++;
	if (name)
		buf_append(&job->aside, name, strlen(name) + 1);
	job->options->report(job->options->context, loss);
}

/* The count, if the caller did not give it. */
static size_t index_of(const struct repair_job *job, size_t family)
{
	size_t at = 0;

	while (at < job->options->family_count &&
	       strcmp(job->options->families[at].name, job->manifest.families[family].name) != 0)
		at++;
	return at;
}

bool repair_set_has(const struct repair_job *job, uint32_t set, size_t family)
{
	size_t index = index_of(job, family);

	return index < job->options->family_count && set >> index & 1;
}

static int begin_table(struct repair_table *table, struct error *err)
{
	struct repair_job *job = table->job;
	size_t index = index_of(job, table->family);
	const struct family_options unknown = { 0 };
	const struct family_options *family =
		index < job->options->family_count ? &job->options->families[index] : &unknown;
	struct table_writer_options options = { job->manifest.next_number++, table->expected_keys,
						family_block_size(family), family->filter_prefix,
						family->low_filter_rate };

	return table_writer_create(job->env, job->dir, &options, &table->writer, err);
}

int repair_table_add(void *table, const struct stored_cell *cell, struct error *err)
{
	struct repair_table *self = table;

	if (self->job->options->dry_run)
		return 0;
	return !self->writer && begin_table(self, err) < 0 ? -1 : table_writer_add(self->writer, cell, err);
}

int repair_table_finish(struct repair_table *table, size_t first, size_t removed, struct error *err)
{
	struct table_info info = { 0 };

	if (table->writer && table_writer_finish(table->writer, &info, err) < 0)
		return -1;
	return manifest_splice_tables(&table->job->manifest.families[table->family], first, removed, &info,
				      table->writer != NULL, err);
}

void repair_table_free(struct repair_table *table)
{
	table_writer_destroy(&table->writer);
}
