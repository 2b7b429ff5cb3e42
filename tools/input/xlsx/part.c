#include "tools/input/xlsx/part.h"

#include <archive.h>
#include <archive_entry.h>
#include <expat.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/coding.h"
#include "base/units.h"
#include "base/words.h"
#include "tools/input/stream/late.h"
#include "tools/input/stream/stage.h"

#define PIECE_BYTES (16 * KIB)
/* expat keeps an unfinished tag, the names of the open elements, and every name that it has met. */
#define TAG_MAX MIB
#define DEPTH_MAX 64
#define NAMES_BYTES_MAX (32 * KIB)
#define NAME_SLOTS 65536

struct part {
	struct package *package;
	const struct part_listener *listener;
	void *context;
	struct archive *archive;
	XML_Parser parser;
	struct error *err;
	bool failed, ended;
	size_t depth, quiet, names_bytes;
	bool met[NAME_SLOTS];
};

static struct slice local_name(const char *name)
{
	return after_last(slice_of(name), ':');
}

struct slice part_attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (slice_equal(local_name(attributes[0]), slice_of(name)))
			return slice_of(attributes[1]);
	return slice_of("");
}

static void settle(struct part *part, int result)
{
	part->quiet = 0;
	part->failed = result < 0;
	if (part->failed)
		XML_StopParser(part->parser, XML_FALSE);
}

static void meet_name(struct part *part, const char *name)
{
	size_t len = strlen(name);
	bool *met = &part->met[checksum(name, len, 0) % NAME_SLOTS];

	part->names_bytes += *met ? 0 : len;
	*met = true;
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct part *part = context;

	if (part->failed)
		return;
	meet_name(part, name);
	for (const char **attribute = attributes; *attribute; attribute += 2)
		meet_name(part, *attribute);
	if (++part->depth > DEPTH_MAX || part->names_bytes > NAMES_BYTES_MAX)
		settle(part, error_spreadsheet(part->err, "%s", "its XML is too deep or has too many kinds of tag"));
	else
		settle(part, part->listener->start(part->context, local_name(name), attributes, part->err));
}

static void on_end(void *context, const char *name)
{
	struct part *part = context;

	part->depth--;
	if (!part->failed)
		settle(part, part->listener->end ? part->listener->end(part->context, local_name(name), part->err) : 0);
}

static void on_text(void *context, const char *text, int len)
{
	struct part *part = context;

	if (!part->failed)
		settle(part, part->listener->text
				     ? part->listener->text(part->context, slice_make(text, (size_t)len), part->err)
				     : 0);
}

/* Entities can be declared nowhere else, so none is ever expanded or fetched. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
	struct part *part = context;

	settle(part, error_spreadsheet(part->err, "%s", "its XML has a DOCTYPE, which no spreadsheet has"));
}

static int refuse_size(struct error *err)
{
	return error_set(err, "the spreadsheet unpacks to more than the limit for its size; save it as CSV");
}

static int find_member(struct part *part, const char *name, struct error *err)
{
	struct archive_entry *entry;
	int status;

	if (lseek(part->package->fd, 0, SEEK_SET) < 0)
		return error_sys(err, errno, "cannot read the copy of the spreadsheet");
	LATE(archive_read_support_format_zip_seekable)(part->archive);
	if (LATE(archive_read_open_fd)(part->archive, part->package->fd, 64 * KIB) != ARCHIVE_OK)
		return error_set(err, "the spreadsheet is damaged or cut short; fetch the file again");
	while ((status = LATE(archive_read_next_header)(part->archive, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)
		if (slice_is_word(slice_of(LATE(archive_entry_pathname)(entry)), name))
			return (uint64_t)LATE(archive_entry_size)(entry) > part->package->budget ? refuse_size(err) : 1;
	return status == ARCHIVE_EOF ? 0 : archive_explain(part->archive, "zip", err);
}

int part_open(struct package *package, const char *name, const struct part_listener *listener, void *context,
	      struct part **part_r, struct error *err)
{
	if (late_load(LIBARCHIVE, err) < 0)
		return -1;
	struct part *part = calloc(1, sizeof(*part));

	if (!part)
		return error_no_memory(err);
	part->package = package;
	part->listener = listener;
	part->context = context;
	part->archive = LATE(archive_read_new)();
	part->parser = XML_ParserCreate(NULL);
	int found = part->archive && part->parser ? find_member(part, name, err) : error_no_memory(err);

	if (found <= 0) {
		part_close(&part);
		return found;
	}
	XML_SetUserData(part->parser, part);
	XML_SetElementHandler(part->parser, on_start, on_end);
	XML_SetCharacterDataHandler(part->parser, on_text);
	XML_SetStartDoctypeDeclHandler(part->parser, on_doctype);
	*part_r = part;
	return 1;
}

void part_close(struct part **part)
{
	if (!*part)
		return;
	LATE(archive_read_free)((*part)->archive);
	XML_ParserFree((*part)->parser);
	free(*part);
	*part = NULL;
}

int part_step(struct part *part, struct error *err)
{
	char piece[PIECE_BYTES];

	if (part->ended)
		return 0;
	la_ssize_t got = LATE(archive_read_data)(part->archive, piece, sizeof(piece));

	if (got < 0)
		return archive_explain(part->archive, "zip", err);
	if ((uint64_t)got > part->package->budget)
		return refuse_size(err);
	part->package->budget -= (uint64_t)got;
	part->quiet += (size_t)got;
	part->ended = !got;
	part->err = err;
	if (XML_Parse(part->parser, piece, (int)got, part->ended) != XML_STATUS_OK)
		return part->failed ? -1
				    : error_spreadsheet(err, "%s", XML_ErrorString(XML_GetErrorCode(part->parser)));
	if (part->quiet > TAG_MAX)
		return error_spreadsheet(err, "a tag is longer than %s, the limit", format_size(TAG_MAX).text);
	return 1;
}

int part_read(struct package *package, const char *name, const struct part_listener *listener, void *context,
	      struct error *err)
{
	AUTO(part_close) struct part *part = NULL;
	int status = part_open(package, name, listener, context, &part, err);

	if (!status)
		return error_spreadsheet(err, "it lacks %.200s", name);
	while (status > 0)
		status = part_step(part, err);
	return status;
}
