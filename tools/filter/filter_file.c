/* docs/formats/filter.md describes the file. */
#include "base/io.h"
#include "tools/filter/filter.h"
#include "tools/input/records.h"
#include "tools/input/unpack/input.h"

#define MAGIC "BGFILTER"
#define MAGIC_SIZE 8
#define VERSION 1
#define FIXED_SIZE 22
#define LAYER_SIZE 34
#define CHECKSUM_SIZE 8

union rate_bits {
	double rate;
	uint64_t bits;
};

static struct slice stage_bytes(const struct filter_stage *stage)
{
	return slice_make(stage->bloom.bits, bloom_size(stage->bloom.shape));
}

static uint64_t stage_checksum(const struct filter *filter, size_t number)
{
	struct slice bytes = stage_bytes(&filter->stages[number]);

	return checksum(bytes.data, bytes.len, number);
}

int filter_save(const struct filter *filter, const char *path, struct error *err)
{
	struct slice parts[1 + FILTER_MAX_STAGES];
	AUTO(buf_free) struct buf header = { 0 };

	buf_append(&header, MAGIC, MAGIC_SIZE);
	encode_le32(&header, VERSION);
	encode_u8(&header, (uint8_t)filter->tokens);
	encode_u8(&header, (uint8_t)filter->stage_count);
	encode_le64(&header, (union rate_bits){ .rate = filter->rate }.bits);
	for (size_t i = 0; i < filter->stage_count; i++) {
		bloom_shape_encode(&header, filter->stages[i].bloom.shape);
		encode_le64(&header, filter->stages[i].capacity);
		encode_le64(&header, filter->stages[i].added);
		encode_le64(&header, stage_checksum(filter, i));
		parts[1 + i] = stage_bytes(&filter->stages[i]);
	}
	encode_le64(&header, checksum(header.data, header.len, 0));
	parts[0] = buf_slice(&header);

	return buf_check(&header, err) < 0 ? -1 : io_replace_file(path, parts, 1 + filter->stage_count, err);
}

static int damaged(const struct records *stream, const char *how, struct error *err)
{
	return error_code(err, EBADMSG, "%s is damaged: %s; copy it again, or make it anew", stream->name, how);
}

/* Returns 1, 0 if the input ends first, or -1. */
static int read_exactly(struct records *stream, void *data, size_t len, struct error *err)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = input_read(stream->input, (char *)data + done, len - done, err);

		if (got <= 0)
			return (int)got;
		done += (size_t)got;
	}
	return 1;
}

static int read_part(struct records *stream, void *data, size_t len, struct error *err)
{
	int whole = read_exactly(stream, data, len, err);

	return whole > 0 ? 0 : whole < 0 ? -1 : damaged(stream, "it is cut short", err);
}

/* Leaves `*in_r` at the kind of token. */
static int read_header(struct records *stream, char *header, struct decoder *in_r, struct error *err)
{
	int whole = read_exactly(stream, header, MAGIC_SIZE, err);

	if (whole < 0)
		return -1;
	if (!whole || memcmp(header, MAGIC, MAGIC_SIZE) != 0)
		return error_code(err, EBADMSG, "%s is not a filter; `bloomgate filter train` makes one", stream->name);
	if (read_part(stream, header + MAGIC_SIZE, FIXED_SIZE - MAGIC_SIZE, err) < 0)
		return -1;

	struct decoder in = { slice_make(header + MAGIC_SIZE, FIXED_SIZE - MAGIC_SIZE) };
	uint32_t version = decode_le32(&in);
	const char *fields = in.rest.data;
	size_t stages = (uint8_t)fields[1], size = FIXED_SIZE + stages * LAYER_SIZE;

	if (version > VERSION)
		return error_set(err, "%s has format version %u, and this program reads %d; use a newer bloomgate",
				 stream->name, version, VERSION);
	if (!version || !stages || stages > FILTER_MAX_STAGES)
		return damaged(stream, "its header makes no sense", err);
	if (read_part(stream, header + FIXED_SIZE, size + CHECKSUM_SIZE - FIXED_SIZE, err) < 0)
		return -1;
	if (load_le64(header + size) != checksum(header, size, 0))
		return damaged(stream, "the checksum of its header is wrong", err);
	*in_r = (struct decoder){ slice_make(fields, (size_t)(header + size - fields)) };
	return 0;
}

static int read_stage(struct records *stream, struct decoder *in, struct filter *filter, struct error *err)
{
	size_t number = filter->stage_count;
	struct filter_stage *stage = &filter->stages[number];
	struct bloom_shape shape = bloom_shape_decode(in);

	stage->capacity = decode_le64(in);
	stage->added = decode_le64(in);
	if (in->failed || stage->added > stage->capacity || stage->capacity > UINT64_MAX / 4 / FILTER_MAX_STAGES)
		return damaged(stream, "its header makes no sense", err);
	if (bloom_init(&stage->bloom, shape, err) < 0)
		return error_wrap(err, "%s", stream->name);
	filter->stage_count++;
	if (read_part(stream, stage->bloom.bits, bloom_size(shape), err) < 0)
		return -1;
	if (decode_le64(in) != stage_checksum(filter, number))
		return damaged(stream, "the checksum of its bits is wrong", err);
	return 0;
}

static int read_filter(struct records *stream, struct filter *filter, struct error *err)
{
	char header[FIXED_SIZE + FILTER_MAX_STAGES * LAYER_SIZE + CHECKSUM_SIZE], extra;
	struct decoder in;

	if (read_header(stream, header, &in, err) < 0)
		return -1;
	filter->tokens = decode_u8(&in);

	size_t stages = decode_u8(&in);

	filter->rate = (union rate_bits){ .bits = decode_le64(&in) }.rate;
	if (filter->tokens < TOKENS_WORDS || filter->tokens > TOKENS_SEEN || !(filter->rate > 0 && filter->rate < 1) ||
	    (stages > 1 && filter->tokens != TOKENS_SEEN))
		return damaged(stream, "its header makes no sense", err);
	do {
		if (read_stage(stream, &in, filter, err) < 0)
			return -1;
	} while (filter->stage_count < stages);

	int more = read_exactly(stream, &extra, 1, err);

	return more > 0 ? damaged(stream, "it goes on past its end", err) : more;
}

int filter_load(const char *path, struct filter *filter_r, struct error *err)
{
	struct records stream;
	int result = -1;

	*filter_r = (struct filter){ 0 };
	if (records_open(&stream, path, false, err) == 0 && records_begin(&stream, READ_BYTES, err) == 0)
		result = read_filter(&stream, filter_r, err);
	records_free(&stream);
	if (result < 0)
		filter_free(filter_r);
	return result;
}
