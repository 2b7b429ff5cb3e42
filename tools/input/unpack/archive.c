/* The one file in a zip or tar archive. Of several, none can be told from a README, so they are refused. */
#include "tools/input/stream/stage.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/units.h"
#include "tools/input/stream/late.h"

#define ZIP_END_MAGIC "PK\5\6"
#define ZIP_END_SIZE 22
#define ZIP_NAME_LENGTH_AT 26
#define ZIP_NAME_AT 30
#define MAGIC_OVERLAP 3

struct member {
	struct stage stage;
	struct archive *archive;
	bool is_zip;
	char name[128];

	bool below_failed;
	struct error below_error;
	uint64_t taken, zip_end_at;
	size_t last_read;
	char buffer[MAGIC_OVERLAP + 64 * KIB];
};

/* What file managers add unasked. */
static const char *const litter[] = { "__MACOSX/*", "._*", "*/._*", "*.DS_Store", "*Thumbs.db", "*desktop.ini" };
/* Office documents are zip archives too. */
static const char *const office_parts[] = { "?Content_Types].xml", "_rels/*",       "docProps/*", "xl/*",
					    "customXml/*",         "docMetadata/*", "?trash]/*" };

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

int zip_is_office_document(struct stage *stage, struct error *err)
{
	char name[64];
	int more = 1;

	while (more > 0 && stage->head_len < ZIP_NAME_AT + sizeof(name))
		more = stage_peek(stage, err);
	if (more < 0 || stage->head_len < ZIP_NAME_AT + sizeof(name))
		return more;
	size_t len = (uint16_t)load_le32(stage->head + ZIP_NAME_LENGTH_AT);

	slice_copy(slice_make(stage->head + ZIP_NAME_AT, smaller(len, sizeof(name))), name, sizeof(name));
	return matches_any(name, office_parts, COUNT_OF(office_parts));
}

/* libarchive stops at a zip's directory, so whether that is whole is watched here. */
static void note_zip_end(struct member *member)
{
	const char *end = member->buffer + MAGIC_OVERLAP + member->last_read;

	for (const char *at = member->buffer; (at = memmem(at, end - at, ZIP_END_MAGIC, 4)); at++)
		member->zip_end_at = member->taken - (end - at);
}

static la_ssize_t supply(struct archive *archive, void *context, const void **data_r)
{
	struct member *member = context;
	char *fresh = member->buffer + MAGIC_OVERLAP;

	memmove(member->buffer, member->buffer + member->last_read, MAGIC_OVERLAP);
	ssize_t got =
		stage_read(member->stage.below, fresh, sizeof(member->buffer) - MAGIC_OVERLAP, &member->below_error);

	if (got < 0) {
		member->below_failed = true;
		return -1;
	}
	member->last_read = got;
	member->taken += got;
	note_zip_end(member);
	*data_r = fresh;
	return got;
}

int archive_explain(struct archive *archive, const char *kind, struct error *err)
{
	const char *cause = LATE(archive_error_string)(archive) ? LATE(archive_error_string)(archive) : "it ends early";

	if (strstr(cause, "Unsupported ZIP compression"))
		return error_set(err, "the zip archive is packed with %s; unpack it first, as `unzip` or `7z x` can",
				 strstr(cause, "64-bit") ? "Deflate64, which cannot be read here"
							 : "a method that cannot be read here");
	return error_set(err, "the %s archive is damaged or cut short (%.*s); fetch the file again", kind,
			 SLICE_ARGS(slice_trim(slice_of(cause))));
}

static void explain_failure(const struct member *member, struct error *err)
{
	if (member->below_failed)
		*err = member->below_error;
	else
		archive_explain(member->archive, member->is_zip ? "zip" : "tar", err);
}

/* Returns 1 at the next file that is not litter, or 0 at the end. */
static int next_file(struct member *member, const char **name_r, struct error *err)
{
	struct archive_entry *entry;
	int status;

	/* A warning is about a name that the locale cannot spell. */
	while ((status = LATE(archive_read_next_header)(member->archive, &entry)) == ARCHIVE_OK ||
	       status == ARCHIVE_WARN) {
		const char *name = LATE(archive_entry_pathname)(entry) ? LATE(archive_entry_pathname)(entry) : "a file";

		if (LATE(archive_entry_filetype)(entry) != AE_IFREG || matches_any(name, litter, COUNT_OF(litter)))
			continue;
		if (matches_any(name, office_parts, COUNT_OF(office_parts)) || strcmp(name, "mimetype") == 0)
			return error_set(err, NOT_XLSX);
		if (LATE(archive_entry_is_encrypted)(entry))
			return error_set(err, "the archive has a password; unpack it first");
		*name_r = name;
		return 1;
	}
	if (status == ARCHIVE_EOF)
		return 0;
	explain_failure(member, err);
	return -1;
}

static int check_rest(struct member *member, struct error *err)
{
	const char *other;
	const void *ignored;
	int found = next_file(member, &other, err);

	if (found < 0)
		return -1;
	if (found)
		return error_set(err,
				 "the archive holds more than one file (%s, %.128s); unpack it and name those to read",
				 member->name, other);
	/* The stages below check their sums only at their own end. */
	while (supply(member->archive, member, &ignored) > 0)
		;
	if (member->below_failed) {
		explain_failure(member, err);
		return -1;
	}
	if (member->is_zip && (!member->zip_end_at || member->taken - member->zip_end_at < ZIP_END_SIZE))
		return error_set(err, "the zip archive is cut short; fetch the file again");
	return 0;
}

static ssize_t member_read(struct stage *stage, void *data, size_t len, struct error *err)
{
	struct member *member = (struct member *)stage;
	la_ssize_t got = LATE(archive_read_data)(member->archive, data, len);

	if (got >= 0)
		return got ? got : check_rest(member, err);
	explain_failure(member, err);
	return -1;
}

static void member_destroy(struct stage *stage)
{
	struct member *member = (struct member *)stage;

	LATE(archive_read_free)(member->archive);
	free(member);
}

static int find_first_file(struct member *member, struct error *err)
{
	const char *name;

	/* No filter is enabled, since some of libarchive's run other programs. */
	if (member->is_zip)
		LATE(archive_read_support_format_zip_streamable)(member->archive);
	else
		LATE(archive_read_support_format_tar)(member->archive);
	if (LATE(archive_read_open)(member->archive, member, NULL, supply, NULL) != ARCHIVE_OK) {
		explain_failure(member, err);
		return -1;
	}
	int found = next_file(member, &name, err);

	if (found <= 0)
		return found < 0 ? -1 : error_set(err, "the archive holds no file");
	slice_copy(slice_of(name), member->name, sizeof(member->name));
	return 0;
}

int member_open(struct stage *below, enum packing packing, struct stage **stage_r, struct error *err)
{
	if (late_load(LIBARCHIVE, err) < 0)
		return -1;
	struct member *member = calloc(1, sizeof(*member));

	if (!member)
		return error_no_memory(err);
	member->stage = (struct stage){ .read = member_read, .destroy = member_destroy, .below = below };
	member->is_zip = packing == PACKING_ZIP;
	member->archive = LATE(archive_read_new)();
	if ((member->archive ? find_first_file(member, err) : error_no_memory(err)) < 0) {
		member_destroy(&member->stage);
		return -1;
	}
	*stage_r = &member->stage;
	return 0;
}
