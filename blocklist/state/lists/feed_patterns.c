#include "blocklist/state/lists/feed_patterns.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/words.h"

#define CHUNK_BYTES (RUN_TEXT_MAX - 1)

/* No entry has a control character, so none has such a key. */
static int chunk_key(const struct feed_version *version, uint64_t number, struct key128 *key_r, struct error *err)
{
	char name[40];
	struct slice text = slice_make(name, (size_t)snprintf(name, sizeof(name), "\1patterns %" PRIu64, number));

	return digest_many(version->digest, &text, 1, key_r, err);
}

int feed_patterns_add(struct builder *builder, struct slice table, struct feed_version *version, struct error *err)
{
	char chunk[1 + CHUNK_BYTES] = { '\1' };
	struct key128 key;

	for (version->pattern_chunks = 0; table.len; version->pattern_chunks++) {
		size_t len = smaller(table.len, CHUNK_BYTES);
		struct slice text = slice_make(chunk, 1 + len);

		memcpy(chunk + 1, table.data, len);
		table = slice_skip(table, len);
		if (chunk_key(version, version->pattern_chunks, &key, err) < 0 ||
		    builder_add(builder, 0, &key, &text, 1, KEY_LISTED, err) < 0)
			return -1;
	}
	return 0;
}

int feed_patterns_read(const struct feed_version *version, struct bulk *bulk, struct buf *table, struct error *err)
{
	AUTO(buf_free) struct buf chunk = { 0 };
	struct key128 key;

	for (uint64_t number = 0; number < version->pattern_chunks; number++) {
		buf_clear(&chunk);
		if (chunk_key(version, number, &key, err) < 0 || bulk_get_text(bulk, key, &chunk, err) < 0 ||
		    buf_check(&chunk, err) < 0)
			return -1;
		/* `store repair` has given up its block. Later lines may depend on what it held, so they go too. */
		if (!chunk.len) {
			table->len -= after_last(buf_slice(table), '\n').len;
			break;
		}
		buf_append_slice(table, slice_skip(buf_slice(&chunk), 1));
	}
	return buf_check(table, err);
}
