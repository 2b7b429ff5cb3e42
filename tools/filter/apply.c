#include "tools/filter/apply.h"

#include <stdlib.h>

#include "base/io.h"
#include "base/units.h"
#include "tools/input/pipeline.h"

/* One input's pass. */
struct pass {
	struct apply *apply;
	struct field field;
	const char *name;
	uint64_t lines;
	const struct records *records;
};

struct judged {
	struct slice record;
	bool hit;
};

struct counts {
	uint64_t lines, kept, with_field, malformed, first_malformed_line;
};

struct worker {
	const struct apply *apply;
	struct tokenizer tokenizer;
	struct field_reader reader;
	struct judged *records;
	size_t count, capacity;
	struct buf kept, decoded;
	struct decoding decoding;
	bool is_utf8; /* the chunk */
	struct counts counts;
	struct error first_malformed;
};

static void note_hits(void *context, const struct key128 *keys, const uint32_t *owners, size_t count)
{
	struct worker *worker = context;
	const struct filter *filter = worker->apply->filter;
	bool maybe[TOKEN_BATCH] = { false };

	if (filter && filter->stage_count == 1)
		bloom_probe_many(&filter->stages[0].bloom, keys, count, maybe);
	else if (filter)
		filter_probe(filter, 0, filter->stage_count, keys, count, maybe);
	else
		key_set_probe(worker->apply->exact, keys, count, maybe);
	for (const bool *hit = maybe; (hit = memchr(hit, 1, count - (size_t)(hit - maybe))); hit++)
		worker->records[owners[hit - maybe]].hit = true;
}

static int decode_record(struct worker *worker, struct slice *text, struct error *err)
{
	buf_clear(&worker->decoded);
	buf_append_slice(&worker->decoded, *text);
	if (decode(&worker->decoding, &worker->decoded, 0, true, err) < 0)
		return -1;
	*text = buf_slice(&worker->decoded);
	return 0;
}

/* Text that is not UTF-8 counts both as it stands and as `train` would have read it. */
static int scan_text(struct worker *worker, struct slice text, struct error *err)
{
	uint32_t owner = (uint32_t)(worker->count - 1);

	if (!worker->is_utf8 && !decode_is_needless(text)) {
		struct slice decoded = text;

		if (decode_record(worker, &decoded, err) < 0 ||
		    tokenizer_scan(&worker->tokenizer, decoded, owner, err) < 0)
			return -1;
	}
	return tokenizer_scan(&worker->tokenizer, text, owner, err);
}

static int scan_record(const struct pass *pass, struct worker *worker, struct slice *chunk, struct error *err)
{
	uint64_t line = worker->counts.lines + 1;
	struct slice record = take_record(chunk, pass->field.separator, &worker->counts.lines);
	struct slice text = without_newline(record);

	if (worker->count == worker->capacity &&
	    array_reserve(&worker->records, &worker->capacity, worker->count + 1, sizeof(*worker->records), err) < 0)
		return -1;
	worker->records[worker->count++] = (struct judged){ record };
	if (worker->decoding.encoding && decode_record(worker, &text, err) < 0)
		return error_wrap(err, "%s", pass->name);
	if (pass->field.name) {
		enum field_outcome outcome = field_read(&pass->field, &worker->reader, text, &text, err);

		if (outcome == FIELD_MALFORMED && !worker->counts.malformed++) {
			worker->counts.first_malformed_line = line;
			worker->first_malformed = *err;
		}
		if (outcome != FIELD_FOUND)
			return outcome == FIELD_FAILED ? -1 : 0;
		worker->counts.with_field++;
	}
	return scan_text(worker, text, err);
}

static int judge_chunk(const void *context, void *own, struct slice chunk, struct error *err)
{
	const struct pass *pass = context;
	struct worker *worker = own;

	worker->apply = pass->apply;
	worker->tokenizer.kind = pass->apply->tokens;
	worker->tokenizer.take = note_hits;
	worker->tokenizer.context = worker;
	worker->counts = (struct counts){ 0 };
	worker->count = 0;
	worker->decoding.encoding = pass->records->reading == READ_BYTES ? pass->records->decoding.encoding : NULL;
	worker->is_utf8 = worker->decoding.encoding || decode_is_needless(chunk);
	buf_clear(&worker->kept);
	while (chunk.len)
		if (scan_record(pass, worker, &chunk, err) < 0)
			return -1;
	tokenizer_flush(&worker->tokenizer);
	for (size_t i = 0; i < worker->count; i++) {
		if (worker->records[i].hit == pass->apply->invert)
			continue;
		worker->counts.kept++;
		buf_append_slice(&worker->kept, worker->records[i].record);
	}
	return buf_check(&worker->kept, err);
}

static int write_as_read(const struct pass *pass, struct slice text, struct error *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	if (pass->records->reading != READ_RECORDS)
		return io_write(pass->apply->output, text, err);
	if (decoding_restore(&pass->records->decoding, text, &bytes, err) < 0)
		return -1;
	return io_write(pass->apply->output, buf_slice(&bytes), err);
}

/* A last record that has no newline gets one only if another input's records follow it. */
static int put_out(const struct pass *pass, struct slice text, struct error *err)
{
	struct apply *apply = pass->apply;

	if (!text.len || apply->output < 0)
		return 0;
	if (apply->line_open && write_as_read(pass, slice_of("\n"), err) < 0)
		return -1;
	apply->line_open = text.data[text.len - 1] != '\n';
	return write_as_read(pass, text, err);
}

static int commit_chunk(void *context, void *own, struct error *err)
{
	struct pass *pass = context;
	struct apply *apply = pass->apply;
	const struct worker *worker = own;

	if (worker->counts.malformed && !apply->malformed) {
		apply->first_malformed = worker->first_malformed;
		error_prefix(&apply->first_malformed, "%s:%ju", pass->name,
			     (uintmax_t)(pass->lines + worker->counts.first_malformed_line));
	}
	pass->lines += worker->counts.lines;
	apply->records += worker->count;
	apply->kept += worker->counts.kept;
	apply->with_field += worker->counts.with_field;
	apply->malformed += worker->counts.malformed;
	return put_out(pass, buf_slice(&worker->kept), err);
}

static void release_worker(void *own)
{
	struct worker *worker = own;

	tokenizer_free(&worker->tokenizer);
	field_reader_free(&worker->reader);
	free(worker->records);
	buf_free(&worker->kept);
	buf_free(&worker->decoded);
	decoding_free(&worker->decoding);
}

/* Several files with one header make one table. */
static int pass_header(const struct pass *pass, struct slice header, struct error *err)
{
	struct apply *apply = pass->apply;

	if (slice_equal(header, buf_slice(&apply->last_header)))
		return 0;
	buf_clear(&apply->last_header);
	buf_append_slice(&apply->last_header, header);
	return buf_check(&apply->last_header, err) < 0 ? -1 : put_out(pass, header, err);
}

int apply_run(struct apply *apply, struct records *records, struct error *err)
{
	struct pass pass = { apply, { apply->field_name, apply->format }, records->name, .records = records };
	struct pipeline_job job = { &pass, sizeof(struct worker), judge_chunk, commit_chunk, release_worker };

	records->encoding = apply->encoding;
	/* Records that come from a reader of the caller's own have begun already. */
	if (records->has_fd && records_begin(records, READ_RECORDS, err) < 0)
		return -1;
	int result = apply->field_name ? field_begin(&pass.field, records, err) : 0;

	pass.lines = pass.field.header_lines;
	if (result == 0 && pass.field.header.len)
		result = pass_header(&pass, buf_slice(&pass.field.header), err);
	if (result == 0)
		result = pipeline_run(records, &job, err);
	field_free(&pass.field);
	return result;
}

int apply_check_field(const struct apply *apply, struct error *err)
{
	if (!apply->field_name || !apply->records || apply->with_field || (apply->last_header.len && !apply->malformed))
		return 0;
	error_fill(err, 0, "no record has the field '%s' (of %s read)", apply->field_name,
		   format_count(apply->records).text);
	if (apply->malformed)
		return error_hint(err, "%s", apply->first_malformed.text);
	return error_hint(err, "check the name given to --field, and its case");
}

void apply_free(struct apply *apply)
{
	buf_free(&apply->last_header);
}
