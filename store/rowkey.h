/* Ways to shape a row key so that the store's order serves the reader. */
#pragma once

#include "store/store.h"

enum rowkey_hash { ROWKEY_MD5, ROWKEY_SHA1 };

/* For one thread at a time. */
struct rowkey_hasher;

int rowkey_hasher_create(enum rowkey_hash hash, struct rowkey_hasher **hasher_r, struct error *err);
void rowkey_hasher_destroy(struct rowkey_hasher **hasher);

/* A failure in any of these shows in buf_check(). */

/* The text's digest, of 16 or 20 bytes: a prefix of fixed width, spread evenly, that does not give the text away. */
void rowkey_append_hashed(struct buf *key, struct rowkey_hasher *hasher, struct slice text);
/* A byte below `buckets` that follows from the rest, and then the rest: keys that arrive in order are spread out. */
void rowkey_append_salted(struct buf *key, struct rowkey_hasher *hasher, uint8_t buckets, struct slice rest);

/* Eight bytes that sort the latest first. */
void rowkey_save_reversed_time(void *to, uint64_t time);

/* A scan of salted keys in the order that they would have without their salt. */
struct salted_scan;

/* The range, and the keys of the cells, are without the salt. Otherwise as scan_open() and scan_next(). */
int salted_scan_open(struct snapshot *snapshot, unsigned family, uint8_t buckets, const struct scan_range *range,
		     struct salted_scan **scan_r, struct error *err);
int salted_scan_next(struct salted_scan *scan, struct cell *cell_r, struct error *err);
void salted_scan_close(struct salted_scan **scan);
