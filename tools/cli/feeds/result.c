#include "tools/cli/feeds/result.h"

static int print_json(const struct load_options *options, const struct load_result *result, struct error *err)
{
	static const char *const outcomes[] = {
		[LOAD_PUBLISHED] = "loaded",
		[LOAD_DRY_RUN] = "dry-run",
		[LOAD_UNCHANGED] = "unchanged",
		[LOAD_WAS_ROLLED_BACK] = "rolled-back",
	};
	/* Programs that run `load` know only `loaded` for success. */
	enum load_outcome outcome =
		result->outcome == LOAD_UNCHANGED && !options->only_if_changed ? LOAD_PUBLISHED : result->outcome;
	json_t *row = json_pack("{s:s, s:I, s:I, s:I, s:I, s:s, s:s, s:b}", "list", options->list, "entries",
				(json_int_t)result->entries, "duplicates", (json_int_t)result->duplicates, "skipped",
				(json_int_t)result->skipped, "total", (json_int_t)result->total, "action",
				action_name(result->action), "outcome", outcomes[outcome], "unchanged",
				result->outcome == LOAD_UNCHANGED);

	if (result->compared &&
	    json_object_update_new(row, json_pack("{s:I, s:I, s:I}", "added", (json_int_t)result->added, "dropped",
						  (json_int_t)result->dropped, "changed",
						  (json_int_t)result->changed)) < 0) {
		json_decref(row);
		return error_no_memory(err);
	}
	return cli_print_json(row, err);
}

static void append_count(struct buf *out, uint64_t count, const char *one, const char *many)
{
	buf_printf(out, "%s %s", format_count(count).text, count == 1 ? one : many);
}

static void describe_load(struct buf *out, const struct load_options *options, const struct load_result *result)
{
	bool dry = result->outcome == LOAD_DRY_RUN, replaces = options->step == LOAD_REPLACE;

	buf_append_string(out, !replaces ? "read " : dry ? "would load " : "loaded ");
	append_count(out, result->entries, "entry (", "entries (");
	append_count(out, result->duplicates, "duplicate", "duplicates");
	buf_printf(out, ", %s skipped)", format_count(result->skipped).text);
	if (result->compared) {
		buf_printf(out, "; %s %s and %s %s", dry ? "would add" : "added", format_count(result->added).text,
			   dry ? "drop" : "dropped", format_count(result->dropped).text);
		if (result->changed)
			buf_printf(out, ", with %s changing between listed and excepted, or in their action",
				   format_count(result->changed).text);
	}
	if (!replaces)
		buf_printf(out, ", leaving %s", format_count(result->total).text);
	buf_printf(out, "; its action is %s", action_name(result->action));
	if (result->outcome == LOAD_UNCHANGED)
		buf_append_string(out, "; no change");
}

int load_print_result(const struct cli *cli, const struct load_options *options, const struct load_result *result,
		      struct error *err)
{
	AUTO(buf_free) struct buf sentence = { 0 };

	if (cli->json)
		return print_json(options, result, err);
	if (result->outcome == LOAD_UNCHANGED && options->only_if_changed)
		buf_append_string(&sentence, "no change");
	else if (result->outcome == LOAD_WAS_ROLLED_BACK)
		buf_append_string(&sentence, "not loaded, since this is the content that was rolled back");
	else
		describe_load(&sentence, options, result);
	int status = buf_check(&sentence, err);
	if (status == 0)
		cli_print("%s: %s", options->list, buf_string(&sentence));
	return status;
}
