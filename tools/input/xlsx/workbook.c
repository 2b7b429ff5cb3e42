#include "tools/input/xlsx/workbook.h"

#include <stdio.h>

#include "base/words.h"
#include "tools/input/stream/stage.h"

static bool is_relation(struct slice element, const char **attributes, const char *type)
{
	return slice_is_word(element, "Relationship") &&
	       slice_is_word(after_last(part_attribute(attributes, "Type"), '/'), type);
}

static struct slice folder_of(const char *part)
{
	return slice_make(part, strlen(part) - after_last(slice_of(part), '/').len);
}

static void resolve(struct slice folder, const char **attributes, char part_r[PART_NAME_SIZE])
{
	struct slice target = part_attribute(attributes, "Target");

	if (take_prefix(&target, "/") || take_prefix(&target, "../"))
		folder.len = 0;
	take_prefix(&target, "./");
	snprintf(part_r, PART_NAME_SIZE, "%.*s%.*s", SLICE_ARGS(folder), SLICE_ARGS(target));
}

static int note_main_part(void *context, struct slice element, const char **attributes, struct error *err)
{
	if (is_relation(element, attributes, "officeDocument"))
		resolve(slice_of(""), attributes, ((struct workbook *)context)->main_part);
	return 0;
}

static int note_sheet(void *context, struct slice element, const char **attributes, struct error *err)
{
	struct workbook *workbook = context;

	if (!slice_is_word(element, "sheet"))
		return 0;
	if (workbook->sheet_count == SHEETS_MAX)
		return error_set(err, "the spreadsheet has more than %d sheets, the limit; save one as CSV",
				 SHEETS_MAX);
	struct workbook_sheet *sheet = &workbook->sheets[workbook->sheet_count++];

	slice_copy(part_attribute(attributes, "name"), sheet->name, sizeof(sheet->name));
	slice_copy(part_attribute(attributes, "id"), sheet->id, sizeof(sheet->id));
	sheet->hidden = is_one_of(part_attribute(attributes, "state"), "hidden veryHidden");
	return 0;
}

static int note_relation(void *context, struct slice element, const char **attributes, struct error *err)
{
	struct workbook *workbook = context;
	struct slice folder = folder_of(workbook->main_part);

	if (is_relation(element, attributes, "sharedStrings"))
		resolve(folder, attributes, workbook->strings_part);
	if (!is_relation(element, attributes, "worksheet"))
		return 0;
	struct slice id = part_attribute(attributes, "Id");

	for (size_t i = 0; i < workbook->sheet_count; i++)
		if (slice_equal(id, slice_of(workbook->sheets[i].id)))
			resolve(folder, attributes, workbook->sheets[i].part);
	return 0;
}

int workbook_read(struct package *package, struct workbook *workbook, struct error *err)
{
	char relations[2 * PART_NAME_SIZE];

	if (part_read(package, "_rels/.rels", &(struct part_listener){ note_main_part }, workbook, err) < 0)
		return -1;
	/* An .xlsb file's main part is not XML. */
	if (slice_is_word(after_last(slice_of(workbook->main_part), '.'), "xml") &&
	    part_read(package, workbook->main_part, &(struct part_listener){ note_sheet }, workbook, err) < 0)
		return -1;
	if (!workbook->sheet_count)
		return error_set(err, NOT_XLSX);
	struct slice folder = folder_of(workbook->main_part);

	snprintf(relations, sizeof(relations), "%.*s_rels/%s.rels", SLICE_ARGS(folder),
		 workbook->main_part + folder.len);
	return part_read(package, relations, &(struct part_listener){ note_relation }, workbook, err);
}
