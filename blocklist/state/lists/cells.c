#include "blocklist/state/lists/cells.h"

int cells_each(struct store *store, enum family family, const struct scan_range *range, cell_visitor *visit,
	       void *context, struct error *err)
{
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	AUTO(scan_close) struct scan *scan = NULL;
	struct cell cell;
	int more = 1;

	if (snapshot_take(store, &snapshot, err) < 0 || scan_open(snapshot, family, range, &scan, err) < 0)
		return -1;
	while (more > 0 && (more = scan_next(scan, &cell, err)) > 0)
		more = visit(context, &cell, err);
	return more;
}
