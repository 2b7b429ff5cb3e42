#include "tests/store/lsm/samples.h"

#include <stdio.h>

void sample_make(size_t index, struct sample *sample_r)
{
	bool deleted = index % 7 == 6;

	snprintf(sample_r->key, sizeof(sample_r->key), "key%06zu", index / SAMPLE_VERSIONS * 2);
	snprintf(sample_r->value, sizeof(sample_r->value), "value%zu", index);
	sample_r->cell = (struct stored_cell){ slice_of(sample_r->key), slice_of(deleted ? "" : sample_r->value),
					       1000000 - index, 5000 + index, deleted };
}

static void assert_at_sample(const struct cell_cursor *cursor, int found, size_t index, size_t count)
{
	struct sample sample = { 0 };

	assert_int_equal(found, index < count);
	if (!found)
		return;
	sample_make(index, &sample);
	assert_slice(cursor->cell.key, sample.key);
	assert_true(slice_equal(cursor->cell.value, sample.cell.value));
	assert_int_equal(cursor->cell.sequence, sample.cell.sequence);
	assert_int_equal(cursor->cell.timestamp, sample.cell.timestamp);
	assert_int_equal(cursor->cell.deleted, sample.cell.deleted);
}

void assert_gives_samples(struct cell_cursor *cursor, size_t count)
{
	struct error err;
	char key[32];

	assert_at_sample(cursor, cursor->seek(cursor, slice_of(""), &err), 0, count);
	for (size_t i = 1; i <= count; i++)
		assert_at_sample(cursor, cursor->next(cursor, &err), i, count);
	for (size_t number = 0; number < count + 2; number++) {
		snprintf(key, sizeof(key), "key%06zu", number);
		assert_at_sample(cursor, cursor->seek(cursor, slice_of(key), &err), (number + 1) / 2 * SAMPLE_VERSIONS,
				 count);
	}
}

void put_file(struct env *env, const char *path, struct slice content)
{
	struct file *file;
	struct error err;

	assert_ok(env_remove(env, path, &err));
	assert_ok(file_open(env, path, OPEN_CREATE, &file, &err));
	assert_ok(file_write(file, content.data, content.len, 0, &err));
	file_close(&file);
}
