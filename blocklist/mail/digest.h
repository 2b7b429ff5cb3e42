/* A feed's keys: the first 128 bits of a digest of each entry. Safe from many threads. */
#pragma once

#include "store/common/key128.h"

enum digest_kind { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256, DIGEST_SHA512, DIGEST_KINDS };

const char *digest_name(enum digest_kind kind);
int digest_from_name(struct slice name, enum digest_kind *kind_r, struct error *err);

/* MD5 is worked on many texts at once, so hand over hundreds where there are. */
int digest_many(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r,
		struct error *err);

/* Whether the text is a digest as publishers write them: hex of either case, or base32 for SHA-256. */
bool digest_parse(struct slice text, enum digest_kind *kind_r, struct key128 *key_r);
