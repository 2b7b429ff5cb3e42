/* Draws the ratios of docs/benchmarks.md, given as LABEL<tab>RATIO lines, as SVG. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/common/measure.h"
#include "tools/cli/plot.h"

enum { MOST_BARS = 24, LONGEST_LINE = 128 };

int main(void)
{
	char lines[MOST_BARS][LONGEST_LINE], *tab;
	const char *labels[MOST_BARS];
	double ratios[MOST_BARS];
	struct plot_panel panel = { "times as fast as the peer", labels, ratios, 0, true, "the peer", 1 };
	struct buf svg = { 0 };
	struct error err;

	while (panel.count < MOST_BARS && fgets(lines[panel.count], LONGEST_LINE, stdin) &&
	       (tab = strchr(lines[panel.count], '\t'))) {
		*tab = '\0';
		labels[panel.count] = lines[panel.count];
		ratios[panel.count++] = strtod(tab + 1, NULL);
	}
	measure_check(panel.count ? 0 : error_set(&err, "no ratios were given"), &err);
	plot_svg(&svg, "bloomgate beside its peers", "Both sides in the same run, on 2 cores", &panel, 1);
	measure_check(buf_check(&svg, &err), &err);
	fputs(buf_string(&svg), stdout);
	buf_free(&svg);
	return 0;
}
