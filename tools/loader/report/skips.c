#include "tools/loader/report/skips.h"

#include "base/text.h"
#include "base/units.h"

static bool comes_before(const struct skip *a, const struct skip *b)
{
	return a->input < b->input || (a->input == b->input && a->line < b->line);
}

static void count_cause(struct skips *skips, const char *cause, uint64_t count)
{
	size_t i = 0;

	while (i < skips->cause_count && strcmp(skips->causes[i].cause, cause) != 0)
		i++;
	if (i == SKIP_CAUSES_MAX)
		skips->causes[--i].cause = "other causes";
	else if (i == skips->cause_count)
		skips->causes[skips->cause_count++].cause = cause;
	skips->causes[i].count += count;
}

/* Cuts between characters. */
static void keep_text(struct skip *skip, struct slice text)
{
	skip->cut = text.len > sizeof(skip->text);
	skip->text_len = skip->cut ? sizeof(skip->text) : text.len;
	while (skip->cut && skip->text_len && (text.data[skip->text_len] & 0xc0) == 0x80)
		skip->text_len--;
	if (skip->text_len)
		memcpy(skip->text, text.data, skip->text_len);
}

void skips_add(struct skips *skips, const struct skip *skip, struct slice text)
{
	if ((skip->wide ? skips->wide : skips->total - skips->wide) < SKIPS_SHOWN) {
		skips->shown[skips->shown_count] = *skip;
		keep_text(&skips->shown[skips->shown_count++], text);
	}
	skips->total++;
	skips->wide += skip->wide;
	count_cause(skips, skip->cause, 1);
}

void skips_merge(struct skips *into, const struct skips *from)
{
	struct skip merged[2 * SKIPS_SHOWN] = { 0 };
	size_t count = 0, taken[2] = { 0 };

	for (size_t a = 0, b = 0; a < into->shown_count || b < from->shown_count;) {
		bool second = a == into->shown_count ||
			      (b < from->shown_count && comes_before(&from->shown[b], &into->shown[a]));
		const struct skip *next = second ? &from->shown[b++] : &into->shown[a++];

		if (taken[next->wide]++ < SKIPS_SHOWN)
			merged[count++] = *next;
	}
	memcpy(into->shown, merged, count * sizeof(merged[0]));
	into->shown_count = count;
	into->total += from->total;
	into->wide += from->wide;
	for (size_t i = 0; i < from->cause_count; i++)
		count_cause(into, from->causes[i].cause, from->causes[i].count);
}

void skips_describe(const struct skips *skips, struct buf *out)
{
	for (size_t i = 0; i < skips->shown_count; i++) {
		const struct skip *skip = &skips->shown[i];

		text_escape(out, slice_of(skip->name));
		buf_printf(out, ":%llu: skipped \"", (unsigned long long)skip->line);
		text_escape(out, slice_make(skip->text, skip->text_len));
		buf_printf(out, "%s\": %s%s\n", skip->cut ? "..." : "", skip->wide ? "it would block " : "",
			   skip->cause);
	}
	if (skips->total > 1) {
		buf_printf(out, "%s entries were skipped:\n", format_count(skips->total).text);
		for (size_t i = 0; i < skips->cause_count; i++)
			buf_printf(out, "%8s  %s\n", format_count(skips->causes[i].count).text, skips->causes[i].cause);
	}
	if (skips->wide)
		buf_append_string(out, "Entries that block so much are loaded only with --allow-wide.\n");
}
