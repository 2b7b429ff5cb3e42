/* A feed's keys: the first 128 bits of a digest of each entry. Safe from many threads. */
#pragma once

#include "base/cpu.h"
#include "blocklist/mail/digests/digests.h"

const char *digest_name(enum digest_kind kind);
int digest_from_name(struct slice name, enum digest_kind *kind_r, struct error *err);

/* Many texts are worked on at once, so hand over hundreds where there are. Each is under 512 MiB. */
int digest_many(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r,
		struct error *err);
/* The same, as a processor of that level does it. */
int digest_many_at(enum cpu_level level, enum digest_kind kind, const struct slice *texts, size_t count,
		   struct key128 *keys_r, struct error *err);

/* Whether the text is a digest as publishers write them: hex of either case, or base32 for SHA-256. */
bool digest_parse(struct slice text, enum digest_kind *kind_r, struct key128 *key_r);
