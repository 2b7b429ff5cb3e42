/* The changes of a batch, as they are encoded both in memory and in the WAL. */
#pragma once

#include "base/coding.h"
#include "store/lsm/cells/cursor.h"

/*
 * Takes the next change off `in`, and sets all of the cell but its sequence and timestamp. False at the end, or with
 * `in->failed` set. A change's first byte is its family.
 */
bool batch_next_change(struct decoder *in, unsigned *family_r, struct stored_cell *cell_r);
