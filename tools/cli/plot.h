/* Charts as SVG: panels side by side, up to three to a row, each with one bar for each label. */
#pragma once

#include "base/buf.h"

struct plot_panel {
	const char *title; /* with the unit */
	const char *const *labels;
	const double *values;
	size_t count;
	bool logarithmic;
	const char *line_label; /* of a line across the panel at `mark`, such as a target; NULL for none */
	double line_at;
};

void plot_svg(struct buf *out, const char *title, const char *caption, const struct plot_panel *panels, size_t count);
