/* One stage of an input: the descriptor, or a decompressor or an archive on top of another stage. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/slice.h"

#define STAGE_HEAD_MAX 512

struct stage {
	/* As input_read(), and never called again once it has returned 0. */
	ssize_t (*read)(struct stage *stage, void *data, size_t len, struct error *err);
	void (*destroy)(struct stage *stage);
	struct stage *below;

	char head[STAGE_HEAD_MAX]; /* read ahead by stage_peek() */
	size_t head_len, head_taken;
	bool ended;
};

/* Before the first stage_read(): waits for more of the first bytes. Returns 0 if there are no more to be had. */
int stage_peek(struct stage *stage, struct error *err);
ssize_t stage_read(struct stage *stage, void *data, size_t len, struct error *err);

enum packing { PACKING_GZIP, PACKING_BZIP2, PACKING_XZ, PACKING_ZSTD, PACKING_ZIP, PACKING_TAR };

/* Each reads `below`, and leaves it to the caller to destroy. */
int codec_open(struct stage *below, enum packing packing, struct stage **stage_r, struct error *err);
int member_open(struct stage *below, enum packing packing, struct stage **stage_r, struct error *err);

#define NOT_XLSX "this is an office document, but not an .xlsx spreadsheet; save it as that, or as CSV"

/* Whether the zip archive that the stage holds starts as an .xlsx file does. Returns 1, 0 or -1. */
int zip_is_office_document(struct stage *stage, struct error *err);

struct archive;

/* Says why libarchive failed on an archive of that kind, and returns -1. */
int archive_explain(struct archive *archive, const char *kind, struct error *err);
