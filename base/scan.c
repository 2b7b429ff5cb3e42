#include "base/scan.h"

#include "base/words.h"

size_t take_lines(struct slice *rest, struct slice *lines_r, size_t most)
{
	const struct slice text = *rest;
	size_t count = 0, start = 0;

	for (size_t at = 0; count < most && at + SCAN_BLOCK <= text.len; at += SCAN_BLOCK) {
		for (uint64_t ends = scan_block(text.data + at, "\n\n"); ends && count < most; ends &= ends - 1) {
			size_t end = at + (size_t)__builtin_ctzll(ends);

			lines_r[count++] = slice_make(text.data + start, end - start);
			start = end + 1;
		}
	}
	*rest = slice_skip(text, start);
	while (count < most && take_line(rest, &lines_r[count]))
		count++;
	return count;
}
