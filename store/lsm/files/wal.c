#include "store/lsm/files/wal.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "store/lsm/files/wal_format.h"

#define MAGIC "BLMG-WAL"
#define VERSION 1
#define PAGE_BYTES (4 * KIB)
/* How far beyond the header's sync_point another may stand. */
#define SYNC_POINT_REACH (8 * KIB)
#define PADDING_MAX (256 * KIB)
#define BUFFER_KEPT MIB

struct wal {
	struct file *file;
	uint64_t number;
	uint64_t end, synced, size; /* of the records, of those that are durable, and of the file */
	uint64_t marked; /* how much the header says is durable */
	unsigned older_sync_point;
	uint64_t chain; /* the checksum of the last record, which seeds the next */
	struct buf added;
};

void wal_close(struct wal **wal)
{
	if (!*wal)
		return;
	file_close(&(*wal)->file);
	buf_free(&(*wal)->added);
	free(*wal);
	*wal = NULL;
}

static int open_file(struct env *env, const char *path, uint64_t number, enum open_mode mode, struct wal **wal_r,
		     struct error *err)
{
	struct wal *wal = calloc(1, sizeof(*wal));

	if (!wal)
		return error_no_memory(err);
	wal->number = wal->chain = number;
	wal->end = wal->size = WAL_HEADER_BYTES;
	*wal_r = wal;
	return file_open(env, path, mode, &wal->file, err);
}

static void make_sync_point(const struct wal *wal, char sync_point_r[SYNC_POINT_BYTES])
{
	save_le64(sync_point_r, wal->synced);
	save_le64(sync_point_r + 8, checksum(sync_point_r, 8, wal->number));
}

static int write_header(struct wal *wal, struct error *err)
{
	struct buf header = { 0 };
	char sync_point[SYNC_POINT_BYTES];

	wal->synced = wal->marked = WAL_HEADER_BYTES;
	make_sync_point(wal, sync_point);
	signature_encode(&header, MAGIC, VERSION);
	buf_append(&header, sync_point, SYNC_POINT_BYTES);
	buf_append(&header, sync_point, SYNC_POINT_BYTES);

	int result = buf_check(&header, err) < 0 ? -1 : file_write(wal->file, header.data, header.len, 0, err);

	buf_free(&header);
	return result < 0 ? -1 : file_sync(wal->file, err);
}

int wal_create(struct env *env, const char *path, uint64_t number, struct wal **wal_r, struct error *err)
{
	*wal_r = NULL;
	if (open_file(env, path, number, OPEN_CREATE, wal_r, err) == 0 && write_header(*wal_r, err) == 0)
		return 0;
	wal_close(wal_r);
	return -1;
}

static int read_header(struct wal *wal, struct error *err)
{
	char header[WAL_HEADER_BYTES];
	struct decoder in = { slice_make(header, sizeof(header)) };

	if (file_read(wal->file, header, sizeof(header), 0, err) < 0 ||
	    signature_check(&in, MAGIC, VERSION, wal->file->path, err) < 0)
		return -1;
	for (unsigned i = 0; i < 2; i++) {
		uint64_t marked = sync_point_read(wal->number, in.rest.data + i * SYNC_POINT_BYTES);

		if (marked > wal->marked) {
			wal->marked = marked;
			wal->older_sync_point = 1 - i;
		}
	}
	return wal->marked ? 0 : error_damage(err, wal->file->path, "its header fails its checksum");
}

/* Marks are read before the records, so that all they vouch for is there even if a writer is at work. */
static int read_sync_points(struct wal *wal, struct error *err)
{
	char reach[SYNC_POINT_REACH + SYNC_POINT_BYTES];
	uint64_t size;

	if (read_header(wal, err) < 0 || file_size(wal->file, &size, err) < 0)
		return -1;
	wal->synced = wal->marked;
	if (size <= wal->marked)
		return 0;

	size_t len = size - wal->marked < sizeof(reach) ? size - wal->marked : sizeof(reach);

	/* A writer whose write has just failed cuts the file short. */
	if (file_read(wal->file, reach, len, wal->marked, err) < 0)
		return err->code == EBADMSG ? 0 : -1;
	for (size_t at = 0; at + SYNC_POINT_BYTES <= len; at++)
		if (sync_point_is_at(wal->number, slice_make(reach + at, len - at), wal->marked + at))
			wal->synced = wal->marked + at;
	return 0;
}

/* What follows the records so far, and the sync_point after them if there is one. */
static struct slice rest_of(const struct wal *wal, struct slice content)
{
	struct slice rest = slice_skip(content, wal->end < content.len ? wal->end : content.len);

	return sync_point_is_at(wal->number, rest, wal->end) ? slice_skip(rest, SYNC_POINT_BYTES) : rest;
}

/* Steps over the next record, if that is whole. */
static bool take_record(struct wal *wal, struct slice content, struct wal_record *record_r)
{
	struct slice covered = wal_record_parse(rest_of(wal, content), record_r);

	if (!wal_record_is_sound(covered, wal->chain))
		return false;
	wal->chain = load_le64(covered.data + covered.len);
	wal->end = (uint64_t)(covered.data - content.data) + covered.len + RECORD_CHECKSUM_BYTES;
	return true;
}

static bool ends_cleanly(const struct wal *wal, struct slice content)
{
	if (wal->end != wal->synced || wal->end > content.len)
		return false;

	struct slice rest = rest_of(wal, content);

	return !rest.len || (!rest.data[0] && memcmp(rest.data, rest.data + 1, rest.len - 1) == 0);
}

int wal_replay(struct env *env, const char *path, uint64_t number,
	       int (*apply)(void *context, const struct wal_record *record, struct error *err), void *context,
	       struct wal **wal_r, struct error *err)
{
	struct wal *wal = NULL;
	AUTO(buf_free) struct buf content = { 0 };
	struct wal_record record;
	int result = -1;

	if (open_file(env, path, number, wal_r ? OPEN_UPDATE : OPEN_READ, &wal, err) == 0 &&
	    read_sync_points(wal, err) == 0)
		result = file_read_all(wal->file, &content, err);
	while (result == 0 && take_record(wal, buf_slice(&content), &record))
		result = apply(context, &record, err);
	if (result == 0 && wal->end < wal->synced)
		result = error_code(err, EBADMSG, "%s is damaged: the synced record at byte %" PRIu64 " cannot be read",
				    path, wal->end);
	if (wal_r)
		*wal_r = NULL;
	if (result == 0 && wal_r && ends_cleanly(wal, buf_slice(&content))) {
		wal->size = content.len;
		*wal_r = wal;
		wal = NULL;
	}
	wal_close(&wal);
	return result;
}

void wal_add(struct wal *wal, const struct wal_record *record)
{
	struct buf *out = &wal->added;
	char sync_point[SYNC_POINT_BYTES];

	/* A sync_point that the header has not taken over is kept. */
	if (!out->len && wal->end == wal->synced && wal->marked < wal->synced) {
		make_sync_point(wal, sync_point);
		buf_append(out, sync_point, SYNC_POINT_BYTES);
	}

	size_t start = out->len;

	encode_le32(out, (uint32_t)record->changes.len);
	encode_le64(out, record->sequence);
	encode_le64(out, record->timestamp);
	buf_append_slice(out, record->changes);
	if (!out->failed)
		wal->chain = checksum(out->data + start, out->len - start, wal->chain);
	encode_le64(out, wal->chain);
}

/*
 * A sync that finds the file's size and blocks unchanged need not wait for the file system's journal, so zeros are
 * written ahead of small records. Without them the WAL is only slower.
 */
static void pad_ahead(struct wal *wal, uint64_t end)
{
	uint64_t size = (end + (end < PADDING_MAX ? end : PADDING_MAX) + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	char *zeros = calloc(1, size - end);
	struct error ignored;

	if (zeros && file_write(wal->file, zeros, size - end, end, &ignored) == 0)
		wal->size = size;
	free(zeros);
}

/* If the write is torn or lost, the header's other sync_point still holds. */
void wal_note_sync(struct wal *wal)
{
	char sync_point[SYNC_POINT_BYTES];
	struct error ignored;

	make_sync_point(wal, sync_point);
	if (wal->marked < wal->synced &&
	    file_write(wal->file, sync_point, SYNC_POINT_BYTES,
		       SIGNATURE_BYTES + wal->older_sync_point * SYNC_POINT_BYTES, &ignored) == 0) {
		wal->older_sync_point = 1 - wal->older_sync_point;
		wal->marked = wal->synced;
	}
}

/*
 * A sync_point tells damage from a torn tail. It may only follow the sync, and reaches the disk with the next one at
 * the latest. One in the header would give every sync a second page to write, so most stand right after the records.
 */
static void sync_point_synced(struct wal *wal, uint64_t end)
{
	char sync_point[SYNC_POINT_BYTES];
	struct error ignored;

	wal->synced = end;
	make_sync_point(wal, sync_point);
	if (end - wal->marked > SYNC_POINT_REACH ||
	    file_write(wal->file, sync_point, SYNC_POINT_BYTES, end, &ignored) < 0)
		wal_note_sync(wal);
}

static int write_added(struct wal *wal, bool sync, struct error *err)
{
	uint64_t end = wal->end + wal->added.len;

	if (file_write(wal->file, wal->added.data, wal->added.len, wal->end, err) < 0)
		return -1;
	if (sync && end > wal->synced) {
		if (end + SYNC_POINT_BYTES > wal->size && wal->added.len && end - wal->synced < PADDING_MAX / 4)
			pad_ahead(wal, end);
		if (file_sync(wal->file, err) < 0)
			return -1;
		sync_point_synced(wal, end);
	}
	wal->end = end;
	return 0;
}

int wal_commit(struct wal *wal, bool sync, struct error *err)
{
	struct error ignored;
	int result = buf_check(&wal->added, err);

	if (result == 0 && write_added(wal, sync, err) < 0) {
		wal_note_sync(wal);
		/* So that a write that was refused does not turn up later, as far as that can be helped. */
		file_truncate(wal->file, wal->end, &ignored);
		result = -1;
	}
	buf_clear(&wal->added);
	if (wal->added.capacity > BUFFER_KEPT)
		buf_free(&wal->added);
	return result;
}
