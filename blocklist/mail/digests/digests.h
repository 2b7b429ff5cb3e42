/*
 * MD5 (RFC 1321), SHA-1 and SHA-256 (FIPS 180-4), written here because OpenSSL takes one text at a time and is slow to
 * start, and because a host in FIPS mode does not offer MD5. They name entries; they guard nothing.
 */
#pragma once

#include "store/common/key128.h"

enum digest_kind { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256, DIGEST_SHA512, DIGEST_KINDS };

struct key128 md5_one(struct slice text);

/* Any kind but SHA-512, of texts under 512 MiB, on a processor of that level. */
void digests_avx2(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r);
void digests_avx512(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r);
