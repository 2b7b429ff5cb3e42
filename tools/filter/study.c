#include "tools/filter/study.h"

#include "base/env.h"
#include "base/units.h"
#include "tools/filter/train.h"

static const double rates[STUDY_RATES] = { 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7 };

static int keep_keys(void *set, const struct key128 *keys, size_t count, struct error *err)
{
	return key_set_add(set, keys, count, err);
}

static int read_keywords(const char *path, const struct apply *exact, struct key_set *keywords, struct error *err)
{
	AUTO(records_free) struct records stream = { 0 };
	int result = records_open(&stream, path, false, err);

	stream.encoding = exact->encoding;
	if (result == 0)
		result = train_read_keys(&stream, exact->tokens, keep_keys, keywords, err);
	if (result == 0 && !key_set_estimate(keywords))
		result = error_set(err, "%s has no %s; check the file, and --tokens", stream.name,
				   token_kind_name(exact->tokens));
	return result;
}

static int measure_rate(const struct apply *exact, struct records *records, struct study_row *row, struct error *err)
{
	AUTO(filter_free) struct filter filter = { exact->tokens, row->rate };
	AUTO(apply_free)
	struct apply apply = { exact->tokens, &filter,      NULL,           exact->field_name,
			       exact->format, .output = -1, exact->encoding };
	uint64_t began = env_monotonic(env_system());

	if (filter_add_stage(&filter, key_set_estimate(exact->exact), row->rate, err) < 0)
		return -1;
	key_set_fill(exact->exact, &filter.stages[0].bloom);

	int result = apply_run(&apply, records, err);

	/* Rounded up, so that it is never 0. */
	row->seconds = (double)(env_monotonic(env_system()) - began + 1) / SECOND;
	row->records_per_second = (double)apply.records / row->seconds;
	row->records = apply.kept;
	row->filter_bytes = bloom_size(filter.stages[0].bloom.shape);
	return result;
}

/* The exact count comes first, so that every timed pass finds the file as warm as the others do. */
static int measure_all(struct apply *exact, struct records *records, struct study *study, struct error *err)
{
	if (apply_run(exact, records, err) < 0 || apply_check_field(exact, err) < 0)
		return -1;
	for (size_t i = 0; i < STUDY_RATES; i++) {
		study->rows[i].rate = rates[i];
		if (measure_rate(exact, records, &study->rows[i], err) < 0)
			return -1;
	}

	uint64_t strictest = study->rows[STUDY_RATES - 1].records;

	for (struct study_row *row = study->rows; row < study->rows + STUDY_RATES; row++) {
		row->ratio = row->records == strictest ? 1 : (double)row->records / (double)strictest;
		row->accuracy = 1 / row->ratio;
	}
	return 0;
}

int study_run(const char *keywords_path, const char *records_path, struct apply *exact, struct study *study_r,
	      struct error *err)
{
	AUTO(key_set_free) struct key_set keywords = { 0 };
	AUTO(records_free) struct records records = { 0 };
	int result = records_open(&records, records_path, true, err);

	if (result == 0)
		result = read_keywords(keywords_path, exact, &keywords, err);
	*study_r = (struct study){ key_set_estimate(&keywords) };
	exact->exact = &keywords;
	exact->output = -1;
	if (result == 0)
		result = measure_all(exact, &records, study_r, err);
	exact->exact = NULL;
	return result;
}
