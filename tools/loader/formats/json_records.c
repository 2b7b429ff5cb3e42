#include "tools/loader/formats/json_records.h"

#include "base/units.h"
#include "tools/loader/content/items.h"

#define HELD_BYTES_MAX (256 * KIB)

void json_records_free(struct json_records *records)
{
	rows_destroy(&records->rows);
	buf_free(&records->text);
	buf_free(&records->items);
}

void json_records_open(struct json_records *records, const struct json_event *event)
{
	size_t depth = event->depth;

	records->frames[depth] = (struct json_frame){
		depth && !event->is_element ? records->frames[depth - 1].record : depth,
		records->cell_count,
		records->text.len,
		records->held,
		records->given,
	};
}

int json_records_close(struct json_records *records, const struct json_event *event)
{
	const struct json_frame *frame = &records->frames[event->depth];

	if (frame->record != event->depth)
		return 0;
	if (records->held > frame->held && json_records_flush(records) < 0)
		return -1;
	records->cell_count = frame->cells;
	records->text.len = frame->text;
	return 0;
}

int json_records_note(struct json_records *records, const struct json_event *event, size_t column)
{
	struct row_cell cell = { column, json_cell_value(event->text, event->kind == JSON_EVENT_STRING) };

	if (!event->depth || column == NO_COLUMN || !rows_column_matters(records->rows, column))
		return 0;
	const struct json_frame *record = &records->frames[records->frames[event->depth - 1].record];

	if (records->given > record->given &&
	    rows_judge_late(records->rows, cell, records->given - record->given, records->sink) < 0)
		return -1;
	if (records->cell_count >= (event->is_element ? JSON_CELLS_MAX / 2 : JSON_CELLS_MAX))
		return 0;
	records->cells[records->cell_count++] = cell;
	buf_append_slice(&records->text, cell.value);
	return buf_check(&records->text, records->sink->err);
}

int json_records_hold(struct json_records *records, struct slice text, const char *skipped)
{
	const struct feed_item item = { text, records->sink->line, KEY_LISTED, skipped };

	records->held++;
	if (items_keep(&records->items, &item, records->sink->err) < 0)
		return -1;
	return records->items.len > HELD_BYTES_MAX ? json_records_flush(records) : 0;
}

/* Only the entries count as rows. */
static struct row_decision judge(struct json_records *records)
{
	struct slice rest = buf_slice(&records->items);
	const char *text = buf_slice(&records->text).data;
	uint64_t entries = 0, line = 0;
	struct row_decision decision;

	for (size_t i = 0; i < records->cell_count; text += records->cells[i++].value.len)
		records->cells[i].value.data = text;
	for (struct feed_item item; items_take(&rest, &item); entries += !item.skipped)
		line = line ? line : item.line;
	rows_judge(records->rows, records->cells, records->cell_count, entries, line, &decision);
	return decision;
}

int json_records_flush(struct json_records *records)
{
	struct row_decision decision = judge(records);
	struct slice rest = buf_slice(&records->items);
	struct sink sink = *records->sink;

	buf_clear(&records->items);
	records->given = records->held;
	for (struct feed_item item; !decision.unwanted && items_take(&rest, &item);) {
		sink.line = item.line;
		if ((item.skipped ? sink_skip(&sink, item.text, item.skipped)
				  : rows_emit(records->rows, &decision, item.text, item.text, &sink)) < 0)
			return -1;
	}
	return 0;
}
