/* A spreadsheet's parts, with NULs between them. They are packed here, since no mutation survives a zip's checksums. */
#include <archive.h>
#include <archive_entry.h>

#include "base/words.h"
#include "tests/fuzz/fuzz.h"
#include "tests/tools/loader/transcript.h"

static la_ssize_t keep(struct archive *archive, void *packed, const void *data, size_t len)
{
	buf_append(packed, data, len);
	return (la_ssize_t)len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "_rels/.rels", "xl/w.xml", "xl/_rels/w.xml.rels", "xl/t.xml", "xl/s.xml" };
	AUTO(buf_free) struct buf packed = { 0 };
	AUTO(buf_free) struct buf words = { 0 };
	struct archive *archive = archive_write_new();
	struct slice rest = slice_make(data, size);
	struct error err;

	archive_write_set_format_zip(archive);
	archive_write_zip_set_compression_store(archive);
	archive_write_set_bytes_in_last_block(archive, 1);
	archive_write_open(archive, &packed, NULL, keep, NULL);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct archive_entry *entry = archive_entry_new();
		struct slice part = before_first(rest, '\0');

		archive_entry_set_pathname(entry, names[i]);
		archive_entry_set_filetype(entry, AE_IFREG);
		archive_entry_set_size(entry, (la_int64_t)part.len);
		archive_write_header(archive, entry);
		archive_write_data(archive, part.data, part.len);
		archive_entry_free(entry);
		rest = slice_skip(rest, part.len + (part.len < rest.len));
	}
	archive_write_free(archive);
	if (transcribe(buf_slice(&packed), &(struct feed_options){ 0 }, &words, &err) < 0 &&
	    !slice_starts_with_word(slice_of(err.text), "feed:"))
		abort();
	return 0;
}
