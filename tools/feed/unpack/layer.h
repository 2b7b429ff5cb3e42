/* One stage of an input: the descriptor, or a decompressor or an archive on top of another stage. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/slice.h"

#define LAYER_HEAD_MAX 512

struct layer {
	/* As input_read(), and never called again once it has returned 0. */
	ssize_t (*read)(struct layer *layer, void *data, size_t len, struct error *err);
	void (*destroy)(struct layer *layer);
	struct layer *below;

	char head[LAYER_HEAD_MAX]; /* read ahead by layer_peek() */
	size_t head_len, head_taken;
	bool ended;
};

/* Before the first layer_read(): waits for more of the first bytes. Returns 0 if there are no more to be had. */
int layer_peek(struct layer *layer, struct error *err);
ssize_t layer_read(struct layer *layer, void *data, size_t len, struct error *err);

enum packing { PACKING_GZIP, PACKING_BZIP2, PACKING_XZ, PACKING_ZSTD, PACKING_ZIP, PACKING_TAR };

/* Each reads `below`, and leaves it to the caller to destroy. */
int codec_open(struct layer *below, enum packing packing, struct layer **layer_r, struct error *err);
int member_open(struct layer *below, enum packing packing, struct layer **layer_r, struct error *err);
