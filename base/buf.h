/*
 * A growing buffer; { 0 } is an empty one. After a failed allocation it ignores appends, so a caller appends freely
 * and asks buf_check() once.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct buf {
	char *data;
	size_t len, capacity;
	bool failed;
};

void buf_free(struct buf *buf);
int buf_check(const struct buf *buf, struct error *err);
char *buf_grow(struct buf *buf, size_t extra);

/* Room for `extra` more bytes and a NUL, or NULL. The caller adds what it wrote to `len`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
	return buf->data && !buf->failed && buf->capacity - buf->len > extra ? buf->data + buf->len
									     : buf_grow(buf, extra);
}

static inline void buf_append(struct buf *buf, const void *data, size_t len)
{
	char *space = buf_reserve(buf, len);

	if (space && len) {
		memcpy(space, data, len);
		buf->len += len;
	}
}

static inline void buf_append_slice(struct buf *buf, struct slice slice)
{
	buf_append(buf, slice.data, slice.len);
}

static inline void buf_append_string(struct buf *buf, const char *string)
{
	buf_append(buf, string, strlen(string));
}

static inline void buf_append_char(struct buf *buf, char c)
{
	buf_append(buf, &c, 1);
}

void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* Empties it and forgets a failure, keeping the memory. */
static inline void buf_clear(struct buf *buf)
{
	buf->len = 0;
	buf->failed = false;
}

static inline struct slice buf_slice(const struct buf *buf)
{
	return slice_make(buf->data ? buf->data : "", buf->len);
}

/* The content as a C string, valid until the next change. */
const char *buf_string(struct buf *buf);

/* Makes the array that `items` points to hold at least `needed` items. On failure it is as it was. */
int array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size, struct error *err);
