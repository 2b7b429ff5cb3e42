#include "store/bulk/key_block.h"

#define HEADER_BYTES 6
#define TEXT_LENGTH_BYTES 2
#define USUAL_KEY_BYTES 14
#define TEXTS_AHEAD 12
#define MAX_WIDTH 15
/* Another low byte costs eight bits a key, so it pays once the unary part has more zeros than that. */
#define ZEROS_PER_KEY 8
#define MAX_WORDS (KEY_BLOCK_MAX_KEYS * (ZEROS_PER_KEY + 1) / 64)

static size_t states_bytes(struct key_block_shape shape)
{
	return shape.state == KEY_ABSENT ? ((size_t)shape.count + 3) / 4 : 0;
}

static size_t bytes_before_texts(struct key_block_shape shape)
{
	return HEADER_BYTES + (size_t)shape.count * shape.width + (size_t)shape.words * 8 + states_bytes(shape);
}

struct key_block_plan key_block_plan(const struct sorted_keys *sorted, size_t start, uint32_t size)
{
	size_t count = smaller(smaller(larger(size / USUAL_KEY_BYTES, 1), KEY_BLOCK_MAX_KEYS), sorted->count - start);
	size_t text_bytes = 0;

	for (size_t i = 0; sorted->texts && i < count; i++) {
		text_bytes += TEXT_LENGTH_BYTES + sorted->texts[start + i].len;
		if (text_bytes + (i + 1) * USUAL_KEY_BYTES >= size)
			count = i + 1;
	}

	const uint8_t *states = sorted->states + start;
	uint128 zeros = key_number(sorted->keys[start + count - 1]) - key_number(sorted->keys[start]);
	struct key_block_shape shape = { .count = (uint16_t)count };

	for (; zeros > (uint128)count * ZEROS_PER_KEY && shape.width < MAX_WIDTH; zeros >>= 8)
		shape.width++;
	shape.words = (uint16_t)((zeros + count + 63) / 64);
	shape.state = memcmp(states, states + 1, count - 1) == 0 ? states[0] : KEY_ABSENT;
	return (struct key_block_plan){ shape, (uint32_t)(bytes_before_texts(shape) + text_bytes + CHECKSUM_BYTES) };
}

static char *encode_keys(const struct key128 *keys, struct key_block_shape shape, char *out)
{
	uint64_t unary[MAX_WORDS];
	uint128 first = key_number(keys[0]);

	memset(unary, 0, shape.words * sizeof(unary[0]));
	for (size_t i = 0; i < shape.count; i++, out += shape.width) {
		uint128 distance = key_number(keys[i]) - first;
		size_t bit = (size_t)(distance >> (8 * shape.width)) + i;

		/* All 16 bytes: what follows overwrites the excess, and at least 16 bytes do follow. */
		save_le64(out, (uint64_t)distance);
		save_le64(out + 8, (uint64_t)(distance >> 64));
		unary[bit / 64] |= UINT64_C(1) << (bit % 64);
	}
	for (size_t i = 0; i < shape.words; i++, out += 8)
		save_le64(out, unary[i]);
	return out;
}

void key_block_encode(const struct sorted_keys *sorted, size_t start, struct key_block_plan plan, char *out)
{
	struct key_block_shape shape = plan.shape;

	save_le16(out, shape.count);
	out[2] = (char)shape.width;
	out[3] = (char)shape.state;
	save_le16(out + 4, shape.words);
	out = encode_keys(sorted->keys + start, shape, out + HEADER_BYTES);

	memset(out, 0, states_bytes(shape));
	for (size_t i = 0; shape.state == KEY_ABSENT && i < shape.count; i++)
		out[i / 4] = (char)(out[i / 4] | sorted->states[start + i] << (i % 4 * 2));
	out += states_bytes(shape);

	for (size_t i = 0; sorted->texts && i < shape.count; i++) {
		struct slice text = sorted->texts[start + i];

		if (start + i + TEXTS_AHEAD < sorted->count)
			__builtin_prefetch(sorted->texts[start + i + TEXTS_AHEAD].data);
		save_le16(out, (uint16_t)text.len);
		memcpy(out + TEXT_LENGTH_BYTES, text.data, text.len);
		out += TEXT_LENGTH_BYTES + text.len;
	}
}

bool key_block_open(struct key_block *block, struct slice bytes, struct key128 first, bool has_texts)
{
	if (bytes.len < HEADER_BYTES)
		return false;

	struct key_block_shape shape = { load_le16(bytes.data), (uint8_t)bytes.data[2], (uint8_t)bytes.data[3],
					 load_le16(bytes.data + 4) };
	size_t texts_at = bytes_before_texts(shape);

	if (!shape.count || !shape.words || shape.width > MAX_WIDTH || shape.state > KEY_DELETED ||
	    texts_at + CHECKSUM_BYTES > bytes.len)
		return false;
	*block = (struct key_block){
		.shape = shape,
		.first = key_number(first),
		.lows = bytes.data + HEADER_BYTES,
		.unary = bytes.data + HEADER_BYTES + (size_t)shape.count * shape.width,
		.states = bytes.data + texts_at - states_bytes(shape),
		.texts = { slice_make(bytes.data + texts_at, bytes.len - texts_at - CHECKSUM_BYTES) },
		.has_texts = has_texts,
	};
	return true;
}

static uint128 low_part(const struct key_block *block, uint128 distance)
{
	return distance & (((uint128)1 << (8 * block->shape.width)) - 1);
}

static uint128 low_at(const struct key_block *block, size_t index)
{
	const char *at = block->lows + index * block->shape.width;

	return low_part(block, (uint128)load_le64(at + 8) << 64 | load_le64(at));
}

static uint64_t word_at(const struct key_block *block, size_t word)
{
	return load_le64(block->unary + word * 8);
}

static int state_at(const struct key_block *block, size_t index)
{
	int state = block->shape.state ? block->shape.state : (uint8_t)block->states[index / 4] >> (index % 4 * 2) & 3;

	return state == KEY_ABSENT ? -1 : state;
}

/* The place just past that many zeros of the unary part, or its end if it has fewer. */
static size_t bit_after_zeros(const struct key_block *block, size_t zeros)
{
	if (!zeros)
		return 0;
	for (size_t word = 0; word < block->shape.words; word++) {
		uint64_t holes = ~word_at(block, word);
		size_t here = (size_t)__builtin_popcountll(holes);

		if (here >= zeros) {
			while (--zeros)
				holes &= holes - 1;
			return word * 64 + (size_t)__builtin_ctzll(holes) + 1;
		}
		zeros -= here;
	}
	return (size_t)block->shape.words * 64;
}

int key_block_find(const struct key_block *block, struct key128 key)
{
	uint128 distance = key_number(key) - block->first;
	uint128 zeros = distance >> (8 * block->shape.width);
	size_t bits = (size_t)block->shape.words * 64;

	if (zeros >= bits)
		return KEY_ABSENT;
	for (size_t bit = bit_after_zeros(block, (size_t)zeros); bit < bits; bit++) {
		size_t index = bit - (size_t)zeros;

		if (!(word_at(block, bit / 64) >> (bit % 64) & 1))
			break;
		if (index >= block->shape.count)
			return -1;
		if (low_at(block, index) == low_part(block, distance))
			return state_at(block, index);
	}
	return KEY_ABSENT;
}

/* Moves to the next one of the unary part. False if there is none. */
static bool seek_one(struct key_block *block)
{
	for (; block->bit / 64 < block->shape.words; block->bit = (block->bit | 63) + 1) {
		uint64_t rest = word_at(block, block->bit / 64) >> (block->bit % 64);

		if (rest) {
			block->bit += (uint32_t)__builtin_ctzll(rest);
			return true;
		}
	}
	return false;
}

int key_block_next(struct key_block *block, struct bulk_item *item_r)
{
	if (block->index == block->shape.count)
		return seek_one(block) || block->texts.rest.len ? -1 : 0;

	int state = state_at(block, block->index);

	if (state < 0 || !seek_one(block))
		return -1;

	unsigned low_bits = 8 * block->shape.width;
	uint128 zeros = block->bit - block->index, high_part = zeros << low_bits;

	item_r->key = number_key(block->first + (high_part | low_at(block, block->index)));
	item_r->state = (enum key_state)state;
	item_r->text = slice_of(NULL);
	if (block->has_texts) {
		struct slice length = decode_bytes(&block->texts, TEXT_LENGTH_BYTES);

		item_r->text = decode_bytes(&block->texts, length.len ? load_le16(length.data) : 0);
	}
	block->index++;
	block->bit++;
	return block->texts.failed || item_r->text.len > RUN_TEXT_MAX || high_part >> low_bits != zeros ? -1 : 1;
}
