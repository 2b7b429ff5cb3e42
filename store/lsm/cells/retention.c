#include "store/lsm/cells/retention.h"

int retention_judge(struct retention *retention, const struct stored_cell *cell, struct error *err)
{
	if (!slice_equal(cell->key, buf_slice(&retention->key))) {
		buf_clear(&retention->key);
		buf_append_slice(&retention->key, cell->key);
		if (buf_check(&retention->key, err) < 0)
			return -1;
		retention->seen = 0;
		retention->ended = false;
	}
	retention->seen++;
	if (retention->ended)
		return FATE_HIDDEN;
	/* Even beyond the versions that are kept, since that setting may be raised. */
	if (cell_ends_key(cell, retention->cutoff)) {
		retention->ended = true;
		return FATE_ENDS_KEY;
	}
	return retention->seen <= retention->versions ? FATE_KEPT : FATE_HIDDEN;
}

void retention_free(struct retention *retention)
{
	buf_free(&retention->key);
}
