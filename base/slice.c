#include "base/slice.h"

bool slice_starts_with_word(struct slice slice, const char *word)
{
	for (size_t i = 0; word[i]; i++)
		if (i == slice.len || ascii_lower(slice.data[i]) != ascii_lower(word[i]))
			return false;
	return true;
}

bool slice_is_word(struct slice slice, const char *word)
{
	return slice.len == strlen(word) && slice_starts_with_word(slice, word);
}

struct slice slice_trim(struct slice slice)
{
	while (slice.len && ascii_is_space(slice.data[0]))
		slice = slice_skip(slice, 1);
	while (slice.len && ascii_is_space(slice.data[slice.len - 1]))
		slice.len--;
	return slice;
}

bool slice_next_word(struct slice *rest, const char *separators, struct slice *word_r)
{
	size_t len = 0;

	while (rest->len && ascii_is_among(rest->data[0], separators))
		*rest = slice_skip(*rest, 1);
	while (len < rest->len && !ascii_is_among(rest->data[len], separators))
		len++;
	if (!len)
		return false;
	*word_r = slice_make(rest->data, len);
	*rest = slice_skip(*rest, len);
	return true;
}

bool slice_copy(struct slice slice, char *out, size_t size)
{
	size_t len = slice.len < size ? slice.len : size - 1;

	if (len)
		memcpy(out, slice.data, len);
	out[len] = '\0';
	return len == slice.len;
}
