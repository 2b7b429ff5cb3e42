/* What is known of a list's feed: the note that the manifest keeps beside its runs. */
#pragma once

#include "base/json.h"
#include "blocklist/address/digest.h"

enum backend_kind { BACKEND_BLOOM, BACKEND_MD5, BACKEND_EXACT, BACKEND_KINDS };

struct feed_version {
	enum backend_kind backend;
	enum digest_kind digest;
	double rate;
	unsigned kinds; /* of enum entry_kind */
	uint64_t entries; /* exactly, exceptions included */
	uint64_t loaded_at;
	char checksum[33]; /* in hex, of the inputs that made it; equal on hosts that loaded the same */
};

struct feed_note {
	bool allows; /* whether it was loaded as an allow list */
	struct feed_version current;
	struct feed_version previous; /* meaningful while the store has that version */
	/*
	 * The latest loads, oldest first. Each has `time`, `step` (load, append, delete or rollback), `source`,
	 * `author`, `entries` and `checksum`.
	 */
	json_t *history;
	json_t *update; /* an object that `update` keeps for itself: validators, and content to skip */
};

int feed_note_decode(struct slice bytes, struct feed_note *note_r, struct error *err);
void feed_note_encode(struct buf *out, const struct feed_note *note);
/* Harmless on a zeroed struct. */
void feed_note_free(struct feed_note *note);
