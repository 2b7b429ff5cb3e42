#include "tools/filter/study.h"

#include "base/env.h"
#include "base/units.h"
#include "tools/cli/plot.h"
#include "tools/filter/train.h"

static const double rates[STUDY_RATES] = { 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7 };
static const char *const rate_names[STUDY_RATES] = { "1e-1", "1e-2", "1e-3", "1e-4", "1e-5", "1e-6", "1e-7" };

static int keep_keys(void *set, const struct key128 *keys, size_t count, struct error *err)
{
	return key_set_add(set, keys, count, err);
}

static int read_keywords(const char *path, enum token_kind tokens, struct key_set *keywords, struct error *err)
{
	struct stream stream;
	int result = stream_open(&stream, path, false, err);

	if (result == 0)
		result = train_read_keys(&stream, tokens, keep_keys, keywords, err);
	if (result == 0 && !key_set_estimate(keywords))
		result = error_set(err, "%s has no %s; check the file, and --tokens", stream.records.name,
				   token_kind_name(tokens));
	stream_close(&stream);
	return result;
}

static int measure_rate(const struct apply *exact, struct stream *records, struct study_row *row, struct error *err)
{
	struct filter filter = { exact->tokens, row->rate };
	struct apply apply = { exact->tokens, &filter, NULL, exact->field_name, exact->format, .output = -1 };
	uint64_t began = env_monotonic(env_system());

	if (filter_add_layer(&filter, key_set_estimate(exact->exact), row->rate, err) < 0)
		return -1;
	key_set_fill(exact->exact, &filter.layers[0].bloom);

	int result = stream_begin(records, err) < 0 ? -1 : apply_run(&apply, &records->records, err);

	/* Rounded up, so that it is never 0. */
	row->seconds = (double)(env_monotonic(env_system()) - began + 1) / SECOND;
	row->records_per_second = (double)apply.records / row->seconds;
	row->records = apply.kept;
	row->filter_bytes = bloom_size(filter.layers[0].bloom.shape);
	apply_free(&apply);
	filter_free(&filter);
	return result;
}

/* The exact count comes first, so that every timed pass finds the file as warm as the others do. */
static int measure_all(struct apply *exact, struct stream *records, struct study *study, struct error *err)
{
	if (stream_begin(records, err) < 0 || apply_run(exact, &records->records, err) < 0 ||
	    apply_check_field(exact, err) < 0)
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
	struct key_set keywords = { 0 };
	struct stream records;
	int result = stream_open(&records, records_path, true, err);

	if (result == 0)
		result = read_keywords(keywords_path, exact->tokens, &keywords, err);
	*study_r = (struct study){ key_set_estimate(&keywords) };
	exact->exact = &keywords;
	exact->output = -1;
	if (result == 0)
		result = measure_all(exact, &records, study_r, err);
	exact->exact = NULL;
	stream_close(&records);
	key_set_free(&keywords);
	return result;
}

void study_plot(struct buf *svg, const struct study *study, const struct apply *exact)
{
	double records[STUDY_RATES], accuracy[STUDY_RATES], speed[STUDY_RATES], bytes[STUDY_RATES];
	struct buf caption = { 0 };
	const struct plot_panel panels[] = {
		{ "Records put out", rate_names, records, STUDY_RATES, false, "exact count", (double)exact->kept },
		{ "Accuracy (records at 1e-7 / records)", rate_names, accuracy, STUDY_RATES },
		{ "Speed (records read a second)", rate_names, speed, STUDY_RATES },
		{ "Size of the filter (bytes)", rate_names, bytes, STUDY_RATES },
	};

	for (size_t i = 0; i < STUDY_RATES; i++) {
		records[i] = (double)study->rows[i].records;
		accuracy[i] = study->rows[i].accuracy;
		speed[i] = study->rows[i].records_per_second;
		bytes[i] = (double)study->rows[i].filter_bytes;
	}
	buf_printf(
		&caption, "%s keywords against %s records, of which %s have one. Each bar is one rate, for each token.",
		format_count(study->keywords).text, format_count(exact->records).text, format_count(exact->kept).text);
	plot_svg(svg, "A Bloom filter at seven false-positive rates", buf_string(&caption), panels, COUNT_OF(panels));
	svg->failed |= caption.failed;
	buf_free(&caption);
}
