/* The reserve: a file of zeros, which is given up so that a full disk does not stop the changes that would free it. */
#pragma once

#include "store/lsm/core/state.h"

/* Brings the file to the size that is wanted now, if the disk has room to spare. */
void lsm_tend_reserve(struct store *store);
/* If the error is a full disk, removes the file. True if that freed room, so that another attempt is worth it. */
bool lsm_take_reserve(struct store *store, const struct error *failure);

static inline bool error_is_full_disk(const struct error *err)
{
	return err->code == ENOSPC || err->code == EDQUOT;
}
