/* A table's block: sorted cells, each without the key bytes that it shares with the one before. */
#pragma once

#include "base/coding.h"
#include "store/lsm/cells/cursor.h"

/* { 0 } is an empty one. Lack of memory shows in `bytes.failed`. */
struct block_builder {
	struct buf bytes, restarts;
	struct buf last_key; /* outlasts the block */
	size_t cells;
};

void block_builder_add(struct block_builder *builder, const struct stored_cell *cell);
/* Leaves the whole block in `bytes`, which the caller clears before adding more. */
void block_builder_finish(struct block_builder *builder);
void block_builder_free(struct block_builder *builder);

/* Reads bytes that may be anything. { 0 } is ready for block_seek(), and can be used for one block after another. */
struct block_reader {
	struct decoder in;
	struct buf key;
};

/* These move as a cell_cursor does. Damage is EBADMSG, without the file's name. */
int block_seek(struct block_reader *reader, struct slice block, struct slice key, struct stored_cell *cell_r,
	       struct error *err);
int block_next(struct block_reader *reader, struct stored_cell *cell_r, struct error *err);
void block_reader_free(struct block_reader *reader);
