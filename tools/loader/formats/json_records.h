/*
 * Holds a JSON record's entries until the record ends, since any key that speaks of them may come after them. The keys
 * of the records around it speak of them too.
 */
#pragma once

#include "base/words.h"
#include "tools/input/json_walk.h"
#include "tools/loader/rows/rows.h"

#define JSON_DEPTH_MAX 32
#define JSON_CELLS_MAX 1024
#define JSON_CELL_BYTES_MAX 512

static inline struct slice json_cell_value(struct slice text, bool is_string)
{
	text = is_string || text.data[0] != 'n' ? trim_blanks(text) : slice_of("");
	return slice_make(text.data, smaller(text.len, JSON_CELL_BYTES_MAX));
}

/* Start with zeros and set the first two fields. */
struct json_records {
	struct rows *rows;
	struct sink *sink;

	struct json_frame {
		size_t record; /* the depth of the record that this container is, or is part of */
		size_t cells, text;
		uint64_t held, given;
	} frames[JSON_DEPTH_MAX + 1]; /* how things stood as each open container began */
	struct row_cell cells[JSON_CELLS_MAX];
	size_t cell_count;
	struct buf text, items; /* the cells' values, one after another; the entries that are held */
	uint64_t held, given; /* entries so far; the second are among the first */
};

void json_records_free(struct json_records *records);

void json_records_open(struct json_records *records, const struct json_event *event);
int json_records_close(struct json_records *records, const struct json_event *event);

/* A value that is no entry. */
int json_records_note(struct json_records *records, const struct json_event *event, size_t column);
/* An entry or, with a cause, what stands in place of one. */
int json_records_hold(struct json_records *records, struct slice text, const char *skipped);
int json_records_flush(struct json_records *records);
