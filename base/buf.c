#include "base/buf.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

int buf_check(const struct buf *buf, struct error *err)
{
	return buf->failed ? error_no_memory(err) : 0;
}

char *buf_grow(struct buf *buf, size_t extra)
{
	struct error ignored;

	if (buf->failed || extra >= SIZE_MAX / 2 - buf->len ||
	    array_reserve(&buf->data, &buf->capacity, buf->len + extra + 1, 1, &ignored) < 0) {
		buf->failed = true;
		return NULL;
	}
	return buf->data + buf->len;
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	for (size_t size = 64; buf_reserve(buf, size);) {
		va_list args;

		va_start(args, format);
		int len = vsnprintf(buf->data + buf->len, buf->capacity - buf->len, format, args);
		va_end(args);
		if (len < 0) {
			buf->failed = true;
			return;
		}
		size = (size_t)len;
		if (size < buf->capacity - buf->len) {
			buf->len += size;
			return;
		}
	}
}

const char *buf_string(struct buf *buf)
{
	if (!buf->data)
		return "";
	buf->data[buf->len] = '\0';
	return buf->data;
}

int array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size, struct error *err)
{
	if (needed <= *capacity)
		return 0;

	size_t larger = *capacity ? *capacity * 2 : 1 + 127 / item_size;
	void *array;

	if (larger < needed)
		larger = needed;
	if (larger > SIZE_MAX / item_size)
		return error_no_memory(err);
	memcpy(&array, items, sizeof(array));
	void *moved = realloc(array, larger * item_size);
	if (!moved)
		return error_no_memory(err);
	memcpy(items, &moved, sizeof(moved));
	*capacity = larger;
	return 0; // cppcheck-suppress memleak ; the array went to the caller, by memcpy()
}
