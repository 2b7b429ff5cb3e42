#include "tools/input/xlsx/xlsx.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/units.h"
#include "base/words.h"
#include "tools/input/stream/scratch.h"
#include "tools/input/stream/stage.h"
#include "tools/input/xlsx/cells.h"
#include "tools/input/xlsx/workbook.h"

#define FILE_MAX (256 * MIB)
/* libarchive holds the whole directory in memory. */
#define MEMBERS_MAX 4096
/* A real sheet's XML shrinks to about a tenth, and finding the sheet may read it twice. */
#define UNPACKED_FREE (32 * MIB)
#define UNPACKED_TIMES 100
#define UNPACKED_MAX (4 * GIB)

struct xlsx {
	struct stage stage;
	struct package package;
	struct workbook workbook;
	struct strings strings;
	struct sheet sheet;
	struct part *part;
	size_t taken; /* of the sheet's lines */
};

static size_t count_members(struct slice block)
{
	size_t count = 0;

	for (const char *at; (at = memmem(block.data, block.len, "PK\1\2", 4)); count++)
		block = slice_skip(block, (size_t)(at + 4 - block.data));
	return count;
}

static int copy_package(struct stage *below, struct package *package, struct error *err)
{
	char block[64 * KIB];
	uint64_t size = 0, members = 0;
	ssize_t got;

	if ((package->fd = scratch_file_open(err)) < 0)
		return -1;
	while ((got = stage_read(below, block, sizeof(block), err)) > 0) {
		size += (uint64_t)got;
		members += count_members(slice_make(block, (size_t)got));
		if (size > FILE_MAX || members > MEMBERS_MAX)
			return error_set(err, "the spreadsheet has more than %s or %d parts, the limit; save it as CSV",
					 format_size(FILE_MAX).text, MEMBERS_MAX);
		if (io_write(package->fd, slice_make(block, (size_t)got), err) < 0)
			return error_hint(err, "a spreadsheet is copied first: set TMPDIR to a folder with room");
	}
	package->budget = smaller(UNPACKED_FREE + UNPACKED_TIMES * size, UNPACKED_MAX);
	return (int)got;
}

static int begin_sheet(struct xlsx *xlsx, const struct workbook_sheet *sheet, struct error *err)
{
	part_close(&xlsx->part);
	sheet_free(&xlsx->sheet);
	xlsx->sheet = (struct sheet){ &xlsx->strings, xlsx->sheet.is_entry };
	int found = part_open(&xlsx->package, sheet->part, &sheet_listener, &xlsx->sheet, &xlsx->part, err);

	return found ? found : error_spreadsheet(err, "it lacks the sheet \"%s\"", sheet->name);
}

static int hint_sheets(const struct workbook *workbook, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };

	for (size_t i = 0; i < workbook->sheet_count; i++)
		buf_printf(&names, "%s\"%s\"%s", i ? ", " : "", workbook->sheets[i].name,
			   workbook->sheets[i].hidden ? " (hidden)" : "");
	return error_hint(err, "the sheets are %s", buf_string(&names));
}

static int begin_named_sheet(struct xlsx *xlsx, const char *name, struct error *err)
{
	const struct workbook *workbook = &xlsx->workbook;

	for (const struct workbook_sheet *sheet = workbook->sheets; sheet < workbook->sheets + workbook->sheet_count;
	     sheet++)
		if (*sheet->part && same_name(trim_blanks(slice_of(sheet->name)), trim_blanks(slice_of(name))))
			return begin_sheet(xlsx, sheet, err);
	error_fill(err, 0, "there is no sheet \"%s\" for --sheet", name);
	return hint_sheets(workbook, err);
}

/* Reads up to the first entry. */
static int survey_sheet(struct xlsx *xlsx, const struct workbook_sheet *sheet, struct error *err)
{
	int status = begin_sheet(xlsx, sheet, err);

	while (status > 0 && !xlsx->sheet.has_entries) {
		buf_clear(&xlsx->sheet.lines);
		status = part_step(xlsx->part, err);
	}
	return status;
}

static int begin_first_sheet(struct xlsx *xlsx, const struct sheet_choice *choice, struct error *err)
{
	const struct workbook *workbook = &xlsx->workbook;
	const struct workbook_sheet *with_text = NULL, *shunned = NULL;

	for (const struct workbook_sheet *sheet = workbook->sheets; sheet < workbook->sheets + workbook->sheet_count;
	     sheet++) {
		if (!*sheet->part)
			continue;
		if (sheet->hidden || (choice->shuns && choice->shuns(sheet->name))) {
			shunned = shunned ? shunned : sheet;
			continue;
		}
		if (survey_sheet(xlsx, sheet, err) < 0)
			return -1;
		if (xlsx->sheet.has_entries)
			return begin_sheet(xlsx, sheet, err);
		with_text = with_text || !xlsx->sheet.has_text ? with_text : sheet;
	}
	if (!shunned)
		return with_text ? begin_sheet(xlsx, with_text, err) : 0;
	error_fill(err, 0, "the sheet \"%s\" is %s, and no other has entries; to read it, name it with --sheet",
		   shunned->name, shunned->hidden ? "hidden" : "named as the opposite kind of list");
	return hint_sheets(workbook, err);
}

static ssize_t xlsx_read(struct stage *stage, void *data, size_t len, struct error *err)
{
	struct xlsx *xlsx = (struct xlsx *)stage;
	struct buf *lines = &xlsx->sheet.lines;

	while (xlsx->taken == lines->len) {
		buf_clear(lines);
		xlsx->taken = 0;
		int status = xlsx->part ? part_step(xlsx->part, err) : 0;

		if (status <= 0)
			return status;
	}
	len = smaller(len, lines->len - xlsx->taken);
	memcpy(data, lines->data + xlsx->taken, len);
	xlsx->taken += len;
	return (ssize_t)len;
}

static void xlsx_destroy(struct stage *stage)
{
	struct xlsx *xlsx = (struct xlsx *)stage;

	part_close(&xlsx->part);
	sheet_free(&xlsx->sheet);
	strings_free(&xlsx->strings);
	if (xlsx->package.fd >= 0)
		close(xlsx->package.fd);
	free(xlsx);
}

static int begin(struct xlsx *xlsx, const struct sheet_choice *choice, struct error *err)
{
	const char *strings = xlsx->workbook.strings_part;

	if (copy_package(xlsx->stage.below, &xlsx->package, err) < 0 ||
	    workbook_read(&xlsx->package, &xlsx->workbook, err) < 0 ||
	    (*strings && part_read(&xlsx->package, strings, &strings_listener, &xlsx->strings, err) < 0))
		return -1;
	return choice->name ? begin_named_sheet(xlsx, choice->name, err) : begin_first_sheet(xlsx, choice, err);
}

int xlsx_open(struct stage *below, const struct sheet_choice *choice, struct stage **stage_r, struct error *err)
{
	struct xlsx *xlsx = calloc(1, sizeof(*xlsx));

	if (!xlsx)
		return error_no_memory(err);
	xlsx->stage = (struct stage){ .read = xlsx_read, .destroy = xlsx_destroy, .below = below };
	xlsx->sheet.is_entry = choice->is_entry;
	if (begin(xlsx, choice, err) < 0) {
		xlsx_destroy(&xlsx->stage);
		return -1;
	}
	*stage_r = &xlsx->stage;
	return 0;
}
