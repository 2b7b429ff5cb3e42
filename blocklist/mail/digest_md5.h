/*
 * MD5 (RFC 1321), written here because OpenSSL takes one text at a time and is slow to start, and because a host in
 * FIPS mode does not offer it. It names entries; it guards nothing.
 */
#pragma once

#include "store/common/key128.h"

struct key128 md5_one(struct slice text);
/* The same for each text; 16 at a time where there is AVX2. */
void md5_many(const struct slice *texts, size_t count, struct key128 *keys_r);
