#include "store/rowkey.h"

#include <openssl/evp.h>
#include <stdlib.h>

struct rowkey_hasher {
	EVP_MD *algorithm;
	EVP_MD_CTX *context;
};

struct bucket {
	struct scan *scan; /* NULL once it has ended */
	struct cell head;
	bool head_taken;
};

struct salted_scan {
	size_t count;
	struct bucket buckets[];
};

int rowkey_hasher_create(enum rowkey_hash hash, struct rowkey_hasher **hasher_r, struct error *err)
{
	const char *name = hash == ROWKEY_MD5 ? "MD5" : "SHA1";
	struct rowkey_hasher *hasher = calloc(1, sizeof(*hasher));

	if (!hasher)
		return error_no_memory(err);
	/* These protect nothing, so a FIPS policy need not apply. */
	hasher->algorithm = EVP_MD_fetch(NULL, name, "-fips");
	hasher->context = EVP_MD_CTX_new();
	if (!hasher->algorithm || !hasher->context) {
		rowkey_hasher_destroy(&hasher);
		return error_set(err, "OpenSSL does not offer %s; enable its default provider", name);
	}
	*hasher_r = hasher;
	return 0;
}

void rowkey_hasher_destroy(struct rowkey_hasher **hasher)
{
	if (!*hasher)
		return;
	EVP_MD_CTX_free((*hasher)->context);
	EVP_MD_free((*hasher)->algorithm);
	free(*hasher);
	*hasher = NULL;
}

/* Returns the digest's length, or 0. */
static unsigned hash_text(struct rowkey_hasher *hasher, struct slice text, uint8_t digest_r[EVP_MAX_MD_SIZE])
{
	unsigned len;

	if (!EVP_DigestInit_ex2(hasher->context, hasher->algorithm, NULL) ||
	    !EVP_DigestUpdate(hasher->context, text.data, text.len) ||
	    !EVP_DigestFinal_ex(hasher->context, digest_r, &len))
		return 0;
	return len;
}

void rowkey_append_hashed(struct buf *key, struct rowkey_hasher *hasher, struct slice text)
{
	uint8_t digest[EVP_MAX_MD_SIZE];
	unsigned len = hash_text(hasher, text, digest);

	key->failed |= !len;
	buf_append(key, digest, len);
}

void rowkey_append_salted(struct buf *key, struct rowkey_hasher *hasher, uint8_t buckets, struct slice rest)
{
	uint8_t digest[EVP_MAX_MD_SIZE] = { 0 };

	key->failed |= !hash_text(hasher, rest, digest);
	encode_u8(key, (uint8_t)(load_be32(digest) % buckets));
	buf_append_slice(key, rest);
}

void rowkey_save_reversed_time(void *to, uint64_t time)
{
	save_be64(to, UINT64_MAX - time);
}

static struct slice salt_bound(struct buf *scratch, uint8_t salt, struct slice bound)
{
	encode_u8(scratch, salt);
	buf_append_slice(scratch, bound);
	return buf_slice(scratch);
}

static int open_bucket(struct snapshot *snapshot, unsigned family, uint8_t salt, struct scan_range range,
		       struct bucket *bucket, struct error *err)
{
	AUTO(buf_free) struct buf start = { 0 }, end = { 0 }, prefix = { 0 };

	range.start = salt_bound(&start, salt, range.start);
	range.prefix = salt_bound(&prefix, salt, range.prefix);
	if (range.end.len)
		range.end = salt_bound(&end, salt, range.end);
	range.salted = true;
	bucket->head_taken = true;

	return start.failed || end.failed || prefix.failed ? error_no_memory(err)
							   : scan_open(snapshot, family, &range, &bucket->scan, err);
}

int salted_scan_open(struct snapshot *snapshot, unsigned family, uint8_t buckets, const struct scan_range *range,
		     struct salted_scan **scan_r, struct error *err)
{
	struct salted_scan *scan = calloc(1, sizeof(*scan) + buckets * sizeof(scan->buckets[0]));

	if (!scan)
		return error_no_memory(err);
	for (; scan->count < buckets; scan->count++) {
		if (open_bucket(snapshot, family, (uint8_t)scan->count, *range, &scan->buckets[scan->count], err) < 0) {
			salted_scan_close(&scan);
			return -1;
		}
	}
	*scan_r = scan;
	return 0;
}

static int advance(struct bucket *bucket, struct error *err)
{
	int found = scan_next(bucket->scan, &bucket->head, err);

	if (found < 0)
		return -1;
	bucket->head_taken = false;
	if (found)
		bucket->head.key = slice_skip(bucket->head.key, 1);
	else
		scan_close(&bucket->scan);
	return 0;
}

int salted_scan_next(struct salted_scan *scan, struct cell *cell_r, struct error *err)
{
	struct bucket *least = NULL;

	for (struct bucket *bucket = scan->buckets; bucket < scan->buckets + scan->count; bucket++) {
		if (bucket->head_taken && advance(bucket, err) < 0)
			return -1;
		if (bucket->scan && (!least || slice_compare(bucket->head.key, least->head.key) < 0))
			least = bucket;
	}
	if (!least)
		return 0;
	least->head_taken = true;
	*cell_r = least->head;
	return 1;
}

void salted_scan_close(struct salted_scan **scan)
{
	if (!*scan)
		return;
	for (size_t i = 0; i < (*scan)->count; i++)
		if ((*scan)->buckets[i].scan)
			scan_close(&(*scan)->buckets[i].scan);
	free(*scan);
	*scan = NULL;
}
