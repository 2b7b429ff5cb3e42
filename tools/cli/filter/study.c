#include "tools/filter/study.h"

#include <math.h>

#include "base/io.h"
#include "base/units.h"
#include "tools/cli/filter/shared.h"
#include "tools/cli/plot.h"

static int print_json(const struct study *study, uint64_t exact, struct error *err)
{
	for (const struct study_row *row = study->rows; row < study->rows + STUDY_RATES; row++) {
		json_t *object =
			json_pack("{sf sI sf sf so so sI sI}", "fpr", row->rate, "records", (json_int_t)row->records,
				  "seconds", row->seconds, "records_per_second", row->records_per_second, "ratio",
				  isfinite(row->ratio) ? json_real(row->ratio) : json_null(), "accuracy",
				  isfinite(row->accuracy) ? json_real(row->accuracy) : json_null(), "exact_records",
				  (json_int_t)exact, "filter_bytes", (json_int_t)row->filter_bytes);

		if (cli_print_json(object, err) < 0)
			return -1;
	}
	return 0;
}

/* It reads well on a terminal, and is Markdown. */
static void print_table(const struct study *study, uint64_t exact)
{
	cli_print(
		"|      rate |     filter | records out | exact count | seconds |   records/s |    ratio | accuracy |");
	cli_print(
		"|----------:|-----------:|------------:|------------:|--------:|------------:|---------:|---------:|");
	for (const struct study_row *row = study->rows; row < study->rows + STUDY_RATES; row++)
		cli_print("| %9.*f | %10s | %11s | %11s | %7.3f | %11s | %8.4f | %8.4f |",
			  (int)lround(-log10(row->rate)), row->rate, format_size(row->filter_bytes).text,
			  format_count(row->records).text, format_count(exact).text, row->seconds,
			  format_count((uint64_t)row->records_per_second).text, row->ratio, row->accuracy);
}

static const char *const rate_names[STUDY_RATES] = { "1e-1", "1e-2", "1e-3", "1e-4", "1e-5", "1e-6", "1e-7" };

static int save_plot(const char *path, const struct study *study, const struct apply *exact, struct error *err)
{
	double records[STUDY_RATES], accuracy[STUDY_RATES], speed[STUDY_RATES], bytes[STUDY_RATES];
	struct buf caption = { 0 }, svg = { 0 };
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
	plot_svg(&svg, "A Bloom filter at seven false-positive rates", buf_string(&caption), panels, COUNT_OF(panels));
	svg.failed |= caption.failed;
	buf_free(&caption);
	return cli_save(path, &svg, err);
}

static int run(struct cli *cli, struct error *err)
{
	const char *plot = cli_value(cli, "plot");
	struct apply exact = { 0 };
	struct study study;

	if (token_kind_parse(cli_value(cli, "tokens"), &exact.tokens, err) < 0 ||
	    filter_cli_field(cli, &exact, err) < 0 || (plot && io_check_output(plot, err) < 0))
		return -1;
	if (strcmp(cli->arguments[0], "-") == 0 && strcmp(cli->arguments[1], "-") == 0)
		return error_set(err, "the keywords and the records cannot both be on standard input; name a file");

	int result = study_run(cli->arguments[0], cli->arguments[1], &exact, &study, err);

	apply_free(&exact);
	if (result < 0 || (plot && save_plot(plot, &study, &exact, err) < 0))
		return -1;
	filter_cli_warn_malformed(&exact);
	if (cli->json)
		return print_json(&study, exact.kept, err);
	print_table(&study, exact.kept);
	return CLI_DONE;
}

const struct command command_filter_study = {
	.name = "filter study",
	.arguments = "KEYWORDS RECORDS",
	.summary = "measure what each false-positive rate lets through, and how fast",
	.description =
		"Trains on the keywords and applies to the records at each rate from 0.1 to 0.0000001. It shows the "
		"records put out, the time and the speed, beside the count that an exact set gives. The ratio is "
		"the records put out over those at the lowest rate, and the accuracy is its inverse.",
	.options =
		(const struct cli_option[]){
			OPTION_FIELD,
			OPTION_FORMAT,
			OPTION_ENCODING,
			OPTION_TOKENS,
			{ "plot", 0, "FILE.svg", "also draw the results" },
			{ 0 },
		},
	.examples = "bloomgate filter study keywords.txt Comments.xml --field Text --plot study.svg\n",
	.run = run,
};
