/* One field of each record: an XML attribute, a JSON key or a CSV column. */
#pragma once

#include "tools/input/csv.h"
#include "tools/input/records.h"

enum field_format { FIELD_GUESS, FIELD_XML, FIELD_JSON, FIELD_CSV };

/* NULL is FIELD_GUESS. */
int field_format_parse(const char *name, enum field_format *format_r, struct error *err);

/* Start with zeros and set the first fields. */
struct field {
	const char *name;
	enum field_format format; /* still FIELD_GUESS after field_begin() if each record shows its own */
	bool has_addresses; /* its rows of data do */

	char separator, declared_separator; /* the second by the `sep=` line that Excel knows */
	size_t column;
	struct buf header; /* of CSV, with any titles above it, as it stands in the input */
	uint64_t header_lines;
	struct csv_record columns; /* the cells of the header, which point into `seen` */
	struct buf seen;
};

/* Looks at the first record that is not blank. If the input is CSV, takes its header off and finds the column. */
int field_begin(struct field *field, struct records *records, struct error *err);
void field_free(struct field *field);

/* What one thread needs to read fields. { 0 } is a fresh one. */
struct field_reader {
	struct buf text;
	struct csv_record csv;
};

enum field_outcome { FIELD_FAILED = -1, FIELD_ABSENT, FIELD_FOUND, FIELD_MALFORMED };

/* The text is valid until the next call. For FIELD_MALFORMED, `err` says what is wrong with the record. */
enum field_outcome field_read(const struct field *field, struct field_reader *reader, struct slice record,
			      struct slice *text_r, struct error *err);
void field_reader_free(struct field_reader *reader);
