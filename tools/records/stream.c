#include "tools/records/stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/env.h"
#include "base/units.h"
#include "tools/feed/input.h"
#include "tools/records/output.h"

static int copy_all(int from, int to, struct error *err)
{
	char block[64 * KIB];

	for (ssize_t got; (got = read(from, block, sizeof(block)));) {
		if (got < 0 && errno != EINTR)
			return error_sys(err, errno, "cannot read");
		if (got > 0 && output_write(to, slice_make(block, (size_t)got), err) < 0)
			return error_hint(err,
					  "it is read twice, so it is copied first: set TMPDIR to a folder with room");
	}
	return 0;
}

static int keep_copy(struct stream *stream, struct error *err)
{
	const char *folder = output_scratch_folder();
	char path[PATH_MAX];

	if (path_format(path, err, "%s/bloomgate-XXXXXX", folder) < 0)
		return -1;

	int copy = mkostemp(path, O_CLOEXEC);

	if (copy < 0)
		return error_sys(err, errno, "cannot keep a copy in %s (set TMPDIR to another folder)", folder);
	unlink(path);

	int result = copy_all(stream->fd, copy, err);

	close(stream->fd);
	stream->fd = copy;
	stream->start = 0;
	return result;
}

int stream_open(struct stream *stream, const char *path, bool again, struct error *err)
{
	struct stat status;

	*stream = (struct stream){ .fd = input_open_path(path, err), .start = -1 };
	stream->records.name = strcmp(path, "-") == 0 ? "standard input" : path;
	if (stream->fd < 0)
		return -1;
	if (!again)
		return 0;
	if (fstat(stream->fd, &status) == 0 && S_ISREG(status.st_mode))
		stream->start = lseek(stream->fd, 0, SEEK_CUR);
	if (stream->start < 0 && keep_copy(stream, err) < 0)
		return error_wrap(err, "%s", stream->records.name);
	return 0;
}

static ssize_t read_input(void *input, void *data, size_t len, struct error *err)
{
	return input_read(input, data, len, err);
}

static ssize_t read_decoded(void *context, void *data, size_t len, struct error *err)
{
	struct stream *stream = context;

	/* UTF-8 takes at most half as much again. */
	buf_clear(&stream->decoded);
	while (!stream->decoded.len && !stream->decoder.ended)
		if (charset_read(&stream->decoder, &stream->decoded, len / 2, err) < 0)
			return -1;
	memcpy(data, stream->decoded.data, stream->decoded.len);
	return (ssize_t)stream->decoded.len;
}

static void end_reading(struct stream *stream)
{
	charset_reader_free(&stream->decoder);
	buf_free(&stream->decoded);
	input_close(&stream->input);
	records_free(&stream->records);
}

static int begin_reading(struct stream *stream, struct error *err)
{
	const char *name = stream->records.name;
	int fd;

	end_reading(stream);
	if ((stream->start >= 0 && lseek(stream->fd, stream->start, SEEK_SET) < 0) ||
	    (fd = fcntl(stream->fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_sys(err, errno, "cannot read %s", name);
	if (input_open(fd, name, &stream->input, err) < 0)
		return -1;
	stream->records = (struct records){ name, read_input, stream->input };
	return 0;
}

int stream_begin(struct stream *stream, struct error *err)
{
	if (begin_reading(stream, err) < 0)
		return -1;
	if (input_is_utf16(stream->input))
		return error_set(err, "%s is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`",
				 stream->records.name);
	return 0;
}

int stream_begin_decoded(struct stream *stream, struct error *err)
{
	const char *name = stream->records.name;

	if (begin_reading(stream, err) < 0)
		return -1;
	if (input_is_utf16(stream->input)) {
		stream->decoder = (struct charset_reader){ .input = stream->input, .name = name };
		stream->records = (struct records){ name, read_decoded, stream };
	}
	return 0;
}

void stream_close(struct stream *stream)
{
	end_reading(stream);
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
}
