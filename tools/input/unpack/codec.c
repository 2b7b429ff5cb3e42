/*
 * Compressed streams, through each codec's own library. libarchive's filters would pass a gzip stream with a wrong
 * CRC, take a damaged second gzip or bzip2 stream for the end of the first, and put no limit on xz's memory.
 */
#include "tools/input/stream/stage.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/units.h"

/* Enough for `xz -9` and `zstd --ultra -22`. */
#define WINDOW_LOG_MAX 27
#define XZ_MEMORY_MAX (130 * MIB)

enum step { STEP_GOING, STEP_ENDED, STEP_DAMAGED, STEP_TOO_BIG };

struct span {
	void *data;
	size_t len;
};

struct codec {
	struct stage stage;
	const struct method *method;
	union {
		z_stream gzip;
		bz_stream bzip2;
		lzma_stream xz;
		ZSTD_DCtx *zstd;
	};
	bool in_stream;
	struct span in;
	char buffer[64 * KIB];
};

struct method {
	const char *name;
	bool (*start)(struct codec *codec);
	/* Moves `codec->in` and `out` past what it used. */
	enum step (*step)(struct codec *codec, struct span *out);
	void (*stop)(struct codec *codec);
};

static void leave(struct span *span, size_t left)
{
	span->data = (char *)span->data + (span->len - left);
	span->len = left;
}

/* zlib, bzip2 and liblzma give the fields of their streams the same names. */
#define RUN_STREAM(stream, call) \
	((stream).next_in = codec->in.data, (stream).avail_in = codec->in.len, (stream).next_out = out->data, \
	 (stream).avail_out = out->len, (call), leave(&codec->in, (stream).avail_in), leave(out, (stream).avail_out))

static bool gzip_start(struct codec *codec)
{
	codec->gzip = (z_stream){ 0 };
	return inflateInit2(&codec->gzip, MAX_WBITS + 16) == Z_OK;
}

static enum step gzip_step(struct codec *codec, struct span *out)
{
	int status;

	RUN_STREAM(codec->gzip, status = inflate(&codec->gzip, Z_NO_FLUSH));
	if (status == Z_OK || status == Z_BUF_ERROR)
		return STEP_GOING;
	return status == Z_STREAM_END ? STEP_ENDED : STEP_DAMAGED;
}

static void gzip_stop(struct codec *codec)
{
	inflateEnd(&codec->gzip);
}

static bool bzip2_start(struct codec *codec)
{
	codec->bzip2 = (bz_stream){ 0 };
	return BZ2_bzDecompressInit(&codec->bzip2, 0, 0) == BZ_OK;
}

static enum step bzip2_step(struct codec *codec, struct span *out)
{
	int status;

	RUN_STREAM(codec->bzip2, status = BZ2_bzDecompress(&codec->bzip2));
	if (status == BZ_OK)
		return STEP_GOING;
	return status == BZ_STREAM_END ? STEP_ENDED : STEP_DAMAGED;
}

static void bzip2_stop(struct codec *codec)
{
	BZ2_bzDecompressEnd(&codec->bzip2);
}

static bool xz_start(struct codec *codec)
{
	codec->xz = (lzma_stream)LZMA_STREAM_INIT;
	return lzma_stream_decoder(&codec->xz, XZ_MEMORY_MAX, 0) == LZMA_OK;
}

static enum step xz_step(struct codec *codec, struct span *out)
{
	lzma_ret status;

	RUN_STREAM(codec->xz, status = lzma_code(&codec->xz, LZMA_RUN));
	if (status == LZMA_OK || status == LZMA_BUF_ERROR)
		return STEP_GOING;
	if (status == LZMA_MEMLIMIT_ERROR)
		return STEP_TOO_BIG;
	return status == LZMA_STREAM_END ? STEP_ENDED : STEP_DAMAGED;
}

static void xz_stop(struct codec *codec)
{
	lzma_end(&codec->xz);
}

static bool zstd_start(struct codec *codec)
{
	codec->zstd = ZSTD_createDCtx();
	if (codec->zstd)
		ZSTD_DCtx_setParameter(codec->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);
	return codec->zstd;
}

static enum step zstd_step(struct codec *codec, struct span *out)
{
	ZSTD_inBuffer from = { codec->in.data, codec->in.len, 0 };
	ZSTD_outBuffer to = { out->data, out->len, 0 };
	size_t status = ZSTD_decompressStream(codec->zstd, &to, &from);

	leave(&codec->in, from.size - from.pos);
	leave(out, to.size - to.pos);
	if (!ZSTD_isError(status))
		return status ? STEP_GOING : STEP_ENDED;
	return ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge ? STEP_TOO_BIG : STEP_DAMAGED;
}

static void zstd_stop(struct codec *codec)
{
	ZSTD_freeDCtx(codec->zstd);
}

static const struct method methods[] = {
	[PACKING_GZIP] = { "gzip", gzip_start, gzip_step, gzip_stop },
	[PACKING_BZIP2] = { "bzip2", bzip2_start, bzip2_step, bzip2_stop },
	[PACKING_XZ] = { "xz", xz_start, xz_step, xz_stop },
	[PACKING_ZSTD] = { "zstd", zstd_start, zstd_step, zstd_stop },
};

/* One stream may follow another, with padding of zeros between them or at the end. */
static int start_next_stream(struct codec *codec, struct error *err)
{
	while (codec->in.len && *(char *)codec->in.data == '\0')
		leave(&codec->in, codec->in.len - 1);
	if (!codec->in.len)
		return 0;
	codec->in_stream = codec->method->start(codec);
	return codec->in_stream ? 0 : error_no_memory(err);
}

static int decompress(struct codec *codec, struct span *out, struct error *err)
{
	const struct method *method = codec->method;

	if (!codec->in_stream && start_next_stream(codec, err) < 0)
		return -1;
	if (!codec->in_stream)
		return 0;
	enum step step = method->step(codec, out);

	if (step == STEP_DAMAGED)
		return error_set(err, "the %s stream is damaged; fetch the file again", method->name);
	if (step == STEP_TOO_BIG)
		return error_set(err, "the %s stream needs a window of over 128 MiB, the limit; unpack it first",
				 method->name);
	if (step == STEP_ENDED) {
		method->stop(codec);
		codec->in_stream = false;
	}
	return 0;
}

static ssize_t codec_read(struct stage *stage, void *data, size_t len, struct error *err)
{
	struct codec *codec = (struct codec *)stage;
	const size_t space = len < GIB ? len : GIB; /* zlib and bzip2 count in 32 bits */
	struct span out = { data, space };

	for (;;) {
		if (decompress(codec, &out, err) < 0)
			return -1;
		if (out.len < space)
			return space - out.len;
		if (codec->in.len)
			continue;
		ssize_t got = stage_read(stage->below, codec->buffer, sizeof(codec->buffer), err);

		if (got == 0 && codec->in_stream)
			return error_set(err, "the %s stream is cut short; fetch the file again", codec->method->name);
		if (got <= 0)
			return got;
		codec->in = (struct span){ codec->buffer, got };
	}
}

static void codec_destroy(struct stage *stage)
{
	struct codec *codec = (struct codec *)stage;

	if (codec->in_stream)
		codec->method->stop(codec);
	free(codec);
}

int codec_open(struct stage *below, enum packing packing, struct stage **stage_r, struct error *err)
{
	struct codec *codec = calloc(1, sizeof(*codec));

	if (!codec)
		return error_no_memory(err);
	codec->stage = (struct stage){ .read = codec_read, .destroy = codec_destroy, .below = below };
	codec->method = &methods[packing];
	*stage_r = &codec->stage;
	return 0;
}
