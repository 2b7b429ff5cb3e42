#include "store/lsm/table/index.h"

#include <inttypes.h>
#include <stdlib.h>

static int check_section(const struct table_index *index, struct table_section section, const void *data,
			 const char *sum, struct error *err)
{
	if (load_le64(sum) == section_checksum(data, section.len, index->number, section.offset))
		return 0;
	return error_code(err, EBADMSG,
			  "%s is damaged: the %" PRIu64 " bytes from byte %" PRIu64 " fail their checksum",
			  index->file->path, section.len, section.offset);
}

int table_index_read_section(const struct table_index *index, struct table_section section, char *scratch,
			     struct error *err)
{
	if (file_read(index->file, scratch, section.len + SECTION_CHECKSUM_BYTES, section.offset, err) < 0)
		return -1;
	return check_section(index, section, scratch, scratch + section.len, err);
}

int table_index_read_filter(const struct table_index *index, struct bloom *filter_r, struct error *err)
{
	struct table_section section = index->filter;
	char sum[SECTION_CHECKSUM_BYTES];

	*filter_r = (struct bloom){ 0 };
	if (bloom_init(filter_r, index->filter_shape, err) < 0 ||
	    file_read(index->file, filter_r->bits, section.len, section.offset, err) < 0 ||
	    file_read(index->file, sum, sizeof(sum), section.offset + section.len, err) < 0)
		return -1;
	return check_section(index, section, filter_r->bits, sum, err);
}

static int check_outside(struct file *file, const struct table_info *info, struct error *err)
{
	char signature[SIGNATURE_BYTES];
	struct decoder in = { slice_make(signature, sizeof(signature)) };
	uint64_t size;

	if (file_read(file, signature, sizeof(signature), 0, err) < 0 ||
	    signature_check(&in, TABLE_MAGIC, TABLE_VERSION, file->path, err) < 0 || file_size(file, &size, err) < 0)
		return -1;
	if (size != info->bytes || size < SIGNATURE_BYTES + TABLE_FOOTER_BYTES)
		return error_damage(err, file->path, "it is not of the size that the manifest gives");
	return 0;
}

/* The section that fills that span with its checksum, if one can. */
static bool section_between(uint64_t start, uint64_t end, struct table_section *section_r)
{
	*section_r = (struct table_section){ start, end - start - SECTION_CHECKSUM_BYTES };
	return start <= end && end - start >= SECTION_CHECKSUM_BYTES;
}

static int read_footer(struct table_index *index, uint64_t size, struct table_section *own_r, struct error *err)
{
	struct table_section footer = { size - TABLE_FOOTER_BYTES, TABLE_FOOTER_BYTES - SECTION_CHECKSUM_BYTES };
	char bytes[TABLE_FOOTER_BYTES];

	if (table_index_read_section(index, footer, bytes, err) < 0)
		return -1;
	if (!section_between(load_le64(bytes), load_le64(bytes + 8), own_r) ||
	    !section_between(load_le64(bytes + 8), footer.offset, &index->filter))
		return error_damage(err, index->file->path, "its footer cannot be parsed");
	return 0;
}

static int parse_index(struct table_index *index, struct table_section own, struct error *err)
{
	struct decoder in = { slice_make(index->bytes, own.len) };
	uint64_t offset = SIGNATURE_BYTES;
	size_t capacity = 0;

	index->filter_prefix = decode_varint(&in);
	index->filter_shape = bloom_shape_decode(&in);
	while (in.rest.len && !in.failed && offset < own.offset) {
		if (array_reserve(&index->blocks, &capacity, index->block_count + 1, sizeof(*index->blocks), err) < 0)
			return -1;

		struct indexed_block *block = &index->blocks[index->block_count++];

		block->last_key = decode_slice(&in);
		block->section = (struct table_section){ offset, decode_varint(&in) };
		in.failed |= block->section.len > own.offset;
		offset += block->section.len + SECTION_CHECKSUM_BYTES;
	}
	if (in.failed || in.rest.len || offset != own.offset || bloom_size(index->filter_shape) != index->filter.len)
		return error_damage(err, index->file->path, "its index cannot be parsed");
	return 0;
}

static int fill_index(struct table_index *index, const struct table_info *info, struct error *err)
{
	struct table_section own;

	if (check_outside(index->file, info, err) < 0 || read_footer(index, info->bytes, &own, err) < 0)
		return -1;
	index->bytes = malloc(own.len + SECTION_CHECKSUM_BYTES);
	if (!index->bytes)
		return error_no_memory(err);
	return table_index_read_section(index, own, index->bytes, err) < 0 ? -1 : parse_index(index, own, err);
}

int table_index_read(struct file *file, const struct table_info *info, struct table_index **index_r, struct error *err)
{
	struct table_index *index = calloc(1, sizeof(*index));

	if (!index)
		return error_no_memory(err);
	index->file = file;
	index->number = info->number;
	if (fill_index(index, info, err) < 0) {
		table_index_free(&index);
		return -1;
	}
	*index_r = index;
	return 0;
}

void table_index_free(struct table_index **index)
{
	if (!*index)
		return;
	free((*index)->blocks);
	free((*index)->bytes);
	free(*index);
	*index = NULL;
}

size_t table_index_find(const struct table_index *index, struct slice key)
{
	size_t low = 0, high = index->block_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (slice_compare(index->blocks[middle].last_key, key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
