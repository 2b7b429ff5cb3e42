#include "tools/cli/plot.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

#define MARGIN 24
#define PANEL_WIDTH 400
#define PANEL_GAP 20
#define PANEL_HEAD 44 /* its title, and the label of its mark */
#define PANEL_FOOT 40 /* the labels of its ticks, and a gap */
#define TITLE_HEIGHT 62
#define ROW_HEIGHT 24
#define BAR_HEIGHT 16
#define VALUE_WIDTH 56
#define LETTER_WIDTH 7 /* a generous average, since the viewer picks the font */
#define CAPTION_LINE 17
#define MOST_TICKS 5

#define INK "#1f2933"
#define FAINT_INK "#616e7c"
#define GRID_COLOUR "#e4e7eb"
#define BAR_COLOUR "#3b7dbd"
#define LINE_COLOUR "#c2410c"

/* On a logarithmic axis `low`, `high` and `step` are powers of ten. */
struct axis {
	bool logarithmic;
	double low, high, step;
	double left, width;
};

static void draw_text(struct buf *out, double x, double y, const char *attributes, struct slice text)
{
	AUTO(buf_free) struct buf printable = { 0 };

	text_escape(&printable, text);
	buf_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
	for (size_t i = 0; i < printable.len; i++) {
		if (strchr("<>&", printable.data[i]))
			buf_printf(out, "&#%d;", printable.data[i]);
		else
			buf_append_char(out, printable.data[i]);
	}
	buf_append_string(out, "</text>\n");
	out->failed |= printable.failed;
}

static void draw_upright(struct buf *out, double x, double top, double bottom, const char *attributes)
{
	buf_printf(out, "<path d=\"M%.1f %.1fV%.1f\" %s/>\n", x, top, bottom, attributes);
}

/* Three significant digits: 0.25, 812, 1.5k, 20M. */
static struct formatted format_value(double value)
{
	static const char *const suffixes[] = { "", "k", "M", "G", "T" };
	struct formatted out = { "none" };
	size_t power = 0;

	for (; fabs(value) >= 999.5 && power + 1 < COUNT_OF(suffixes); power++)
		value /= 1000;
	if (isfinite(value))
		snprintf(out.text, sizeof(out.text), "%.3g%s", value, suffixes[power]);
	return out;
}

static bool has_length(double value)
{
	return isfinite(value) && value > 0;
}

static struct axis choose_axis(const struct plot_panel *panel)
{
	struct axis axis = { .logarithmic = panel->logarithmic };
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < panel->count + (panel->line_label != NULL); i++) {
		double value = i < panel->count ? panel->values[i] : panel->line_at;

		if (has_length(value)) {
			least = fmin(least, value);
			most = fmax(most, value);
		}
	}
	if (most == 0)
		least = most = 1;
	if (axis.logarithmic) {
		axis.low = floor(log10(least / 1.5));
		axis.high = ceil(log10(most));
		axis.step = ceil((axis.high - axis.low) / MOST_TICKS);
		return axis;
	}

	double unit = pow(10, floor(log10(most / MOST_TICKS))), units = most / MOST_TICKS / unit;

	axis.step = unit * (units <= 1 ? 1 : units <= 2 ? 2 : units <= 5 ? 5 : 10);
	axis.high = ceil(most / axis.step) * axis.step;
	return axis;
}

static double place(const struct axis *axis, double value)
{
	if (!has_length(value))
		return axis->left;
	return axis->left +
	       axis->width * ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
}

static void draw_grid(struct buf *out, const struct axis *axis, double top, double bottom)
{
	for (int tick = 0; tick <= (axis->high - axis->low) / axis->step + 1e-6; tick++) {
		double at = axis->low + tick * axis->step, value = axis->logarithmic ? pow(10, at) : at;

		draw_upright(out, place(axis, value), top, bottom, "stroke=\"" GRID_COLOUR "\"");
		draw_text(out, place(axis, value), bottom + 14,
			  "text-anchor=\"middle\" font-size=\"11\" fill=\"" FAINT_INK "\"",
			  slice_of(format_value(value).text));
	}
}

static void draw_panel(struct buf *out, const struct plot_panel *panel, double x, double y)
{
	struct axis axis = choose_axis(panel);
	double top = y + PANEL_HEAD, bottom = top + (double)panel->count * ROW_HEIGHT, label_width = 0;

	for (size_t i = 0; i < panel->count; i++)
		label_width = fmax(label_width, (double)strlen(panel->labels[i]) * LETTER_WIDTH + 8);
	axis.left = x + fmin(label_width, PANEL_WIDTH / 2.0);
	axis.width = x + PANEL_WIDTH - VALUE_WIDTH - axis.left;
	draw_text(out, x, y + 16, "font-size=\"13\" font-weight=\"bold\"", slice_of(panel->title));
	if (panel->logarithmic)
		draw_text(out, axis.left + axis.width, bottom + 28,
			  "text-anchor=\"end\" font-size=\"10\" fill=\"" FAINT_INK "\"", slice_of("logarithmic"));
	draw_grid(out, &axis, top, bottom);
	for (size_t i = 0; i < panel->count; i++) {
		double middle = top + ((double)i + 0.5) * ROW_HEIGHT, end = place(&axis, panel->values[i]);

		draw_text(out, axis.left - 8, middle + 4, "text-anchor=\"end\"", slice_of(panel->labels[i]));
		buf_printf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"" BAR_COLOUR "\"/>\n",
			   axis.left, middle - BAR_HEIGHT / 2.0, end - axis.left, BAR_HEIGHT);
		draw_text(out, end + 5, middle + 4, "font-size=\"11\"", slice_of(format_value(panel->values[i]).text));
	}
	if (panel->line_label) {
		draw_upright(out, place(&axis, panel->line_at), top - 4, bottom,
			     "stroke=\"" LINE_COLOUR "\" stroke-width=\"1.5\" stroke-dasharray=\"4 3\"");
		draw_text(out, place(&axis, panel->line_at), top - 8,
			  "text-anchor=\"middle\" font-size=\"11\" fill=\"" LINE_COLOUR "\"",
			  slice_of(panel->line_label));
	}
}

/* Returns where the next line would go. */
static double draw_caption(struct buf *out, struct slice rest, double y, size_t letters)
{
	for (; rest.len; y += CAPTION_LINE) {
		const char *space = rest.len > letters ? memrchr(rest.data, ' ', letters) : NULL;
		size_t len = space ? (size_t)(space - rest.data) : rest.len;

		draw_text(out, MARGIN, y, "fill=\"" FAINT_INK "\"", slice_make(rest.data, len));
		rest = slice_skip(rest, len + (space != NULL));
	}
	return y;
}

void plot_svg(struct buf *out, const char *title, const char *caption, const struct plot_panel *panels, size_t count)
{
	size_t columns = count == 1 ? 1 : count == 3 || count > 4 ? 3 : 2;
	double width = 2 * MARGIN + (double)columns * (PANEL_WIDTH + PANEL_GAP) - PANEL_GAP;
	double top = TITLE_HEIGHT - 12, bottom = top;
	AUTO(buf_free) struct buf body = { 0 };

	draw_text(&body, MARGIN, 34, "font-size=\"17\" font-weight=\"bold\"", slice_of(title));
	for (size_t i = 0; i < count; i++) {
		if (i % columns == 0)
			top = bottom;
		draw_panel(&body, &panels[i], MARGIN + (double)(i % columns) * (PANEL_WIDTH + PANEL_GAP), top);
		bottom = fmax(bottom, top + PANEL_HEAD + (double)panels[i].count * ROW_HEIGHT + PANEL_FOOT);
	}
	bottom = draw_caption(&body, slice_of(caption), bottom + 10, (size_t)(width - 2 * MARGIN) / LETTER_WIDTH);
	buf_printf(out,
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" "
		   "font-family=\"sans-serif\" font-size=\"12\" fill=\"" INK "\">\n"
		   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		   width, bottom, width, bottom);
	buf_append_slice(out, buf_slice(&body));
	buf_append_string(out, "</svg>\n");
	out->failed |= body.failed;
}
