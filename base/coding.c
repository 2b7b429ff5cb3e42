#include "base/coding.h"

#include "base/fast_xxhash.h"

void encode_u8(struct buf *out, uint8_t value)
{
	buf_append(out, &value, 1);
}

void encode_varint(struct buf *out, uint64_t value)
{
	char *next = buf_reserve(out, 10);

	if (!next)
		return;
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	out->len = (size_t)(next - out->data);
}

void encode_slice(struct buf *out, struct slice value)
{
	encode_varint(out, value.len);
	buf_append_slice(out, value);
}

struct slice decode_bytes(struct decoder *in, uint64_t len)
{
	if (in->failed || len > in->rest.len) {
		in->failed = true;
		return slice_of("");
	}

	struct slice bytes = slice_make(in->rest.data, len);

	if (len)
		in->rest = slice_skip(in->rest, len);
	return bytes;
}

uint8_t decode_u8(struct decoder *in)
{
	struct slice bytes = decode_bytes(in, 1);

	return in->failed ? 0 : (uint8_t)bytes.data[0];
}

uint32_t decode_le32(struct decoder *in)
{
	struct slice bytes = decode_bytes(in, 4);

	return in->failed ? 0 : load_le32(bytes.data);
}

uint64_t decode_le64(struct decoder *in)
{
	struct slice bytes = decode_bytes(in, 8);

	return in->failed ? 0 : load_le64(bytes.data);
}

uint64_t decode_varint(struct decoder *in)
{
	uint64_t value = 0;

	for (size_t i = 0; !in->failed && i < in->rest.len && i < 10; i++) {
		uint8_t byte = (uint8_t)in->rest.data[i];

		if (i == 9 && byte > 1)
			break;
		value |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			in->rest = slice_skip(in->rest, i + 1);
			return value;
		}
	}
	in->failed = true;
	return 0;
}

struct slice decode_slice(struct decoder *in)
{
	return decode_bytes(in, decode_varint(in));
}

uint64_t checksum(const void *data, size_t len, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, len, seed);
}
