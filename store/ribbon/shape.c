/* How large a ribbon filter must be. */
#include <math.h>

#include "store/ribbon/layout.h"

/*
 * Where keys crowd until a whole width of equations is waiting for slots, every probe says maybe. The share of such
 * places falls by a factor of e for each half of a spare slot in a width, so a lower rate needs more spare slots.
 * These keep that share under a hundredth of the rate, which the columns leave to it.
 */
#define SPARE_SLOTS 5.5
#define SPARE_SLOTS_A_COLUMN 0.375
#define COLUMNS_SHARE 0.99

struct ribbon_shape ribbon_shape_for(uint64_t count, double rate)
{
	double aim = fmin(fmax(rate * COLUMNS_SHARE, ldexp(1, -RIBBON_MAX_COLUMNS)), 0.5), halvings = -log2(aim);
	double slots = (double)count * (1 + (SPARE_SLOTS + SPARE_SLOTS_A_COLUMN * halvings) / RIBBON_WIDTH);
	uint32_t first_blocks = (uint32_t)(slots / RIBBON_BLOCK_SLOTS) + 1;
	int columns = (int)ceil(halvings);
	/* A probe that starts in a short block passes twice as often. */
	double short_share = fmax(ldexp(aim, columns) - 1, 0);

	return (struct ribbon_shape){ first_blocks + LATER_BLOCKS, (uint32_t)(short_share * first_blocks),
				      (uint8_t)columns };
}

uint64_t ribbon_size(struct ribbon_shape shape)
{
	if (shape.blocks <= LATER_BLOCKS || shape.short_blocks > shape.blocks - LATER_BLOCKS ||
	    shape.columns > RIBBON_MAX_COLUMNS || block_columns(shape, 0) < 1 || !shape.columns)
		return 0;

	uint64_t bytes = block_offset(shape, shape.blocks) + (uint64_t)COLUMNS_AT_ONCE * WORD_BYTES;

	return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

void ribbon_shape_save(char bytes_r[RIBBON_SHAPE_BYTES], struct ribbon_shape shape)
{
	save_le32(bytes_r, shape.blocks);
	save_le32(bytes_r + 4, shape.short_blocks);
	bytes_r[8] = (char)shape.columns;
	bytes_r[9] = (char)RIBBON_WIDTH;
}

struct ribbon_shape ribbon_shape_load(const char bytes[RIBBON_SHAPE_BYTES])
{
	if ((uint8_t)bytes[9] != RIBBON_WIDTH)
		return (struct ribbon_shape){ 0 };
	return (struct ribbon_shape){ load_le32(bytes), load_le32(bytes + 4), (uint8_t)bytes[8] };
}
