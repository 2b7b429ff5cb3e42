/* The reserve: a file of zeros, which is given up so that a full disk does not stop the changes that would free it. */
#pragma once

#include "store/lsm/core/state.h"

/* Brings the file to the size that is wanted now, if the disk has room to spare. */
void lsm_tend_reserve(struct store *store);
/* The same, for a write of so many bytes. Fails only if the disk is too full to keep the room for its flush. */
int lsm_require_reserve(struct store *store, uint64_t coming, struct error *err);
/* If the error is a full disk, removes the file. True if that freed room, so that another attempt is worth it. */
bool lsm_take_reserve(struct store *store, const struct error *failure);
/* The same for one write. No other can have the room meanwhile, and what is left of it goes back to the file. */
void lsm_borrow_reserve(struct store *store, const struct error *failure);
void lsm_return_reserve(struct store *store);

static inline bool error_is_full_disk(const struct error *err)
{
	return err->code == ENOSPC || err->code == EDQUOT;
}
