/* What is known of a list's feed: the note that the manifest keeps beside its runs. See docs/formats/feed-note.md. */
#pragma once

#include "base/json.h"
#include "blocklist/config/config.h"
#include "blocklist/state/lists/backend.h"

#define FEED_HISTORY_MAX 50
#define FEED_SOURCE_MAX 512

struct feed_version {
	enum backend_kind backend;
	enum digest_kind digest;
	double rate;
	unsigned kinds; /* of enum entry_kind */
	uint64_t entries; /* exactly, exceptions included */
	uint64_t loaded_at;
	char checksum[33]; /* in hex, of the inputs that made it; equal on hosts that loaded the same */
	char content[33]; /* in hex, of the entries of its last full load, in whatever order and format they came */
	uint64_t id; /* tells it from every other version; 0 for no feed, as after the undo of a first load */
	struct prefixes prefixes; /* of its networks */
	uint64_t pattern_chunks; /* see feed_patterns.h */
	enum choice text; /* what `load --text` said */
	bool has_text; /* every entry has its text */
	bool has_rules; /* a text may end in a tab and the entry's rule */
	bool is_postfix; /* it came from one of Postfix's tables, and is asked as Postfix would */
	bool suffix_free; /* it is known to hold no whole suffix, such as .de */
	bool undone; /* it is kept only so that a rollback can be undone, and no rollback leads to it */
};

struct feed_note {
	bool allows; /* whether it was loaded as an allow list */
	struct feed_version current;
	struct feed_version previous[PREVIOUS_VERSIONS_MAX]; /* in the store's order, as far as the store has them */
	size_t previous_count;
	char rolled_back[33]; /* the `content` of the last full load that was undone, or empty */
	json_t *history; /* the latest changes, oldest first */
	json_t *update; /* an object that `update` keeps for itself. A full load that brings none empties it. */
};

/* EBADMSG is damage, and EPROTONOSUPPORT a note from the future. On success `history` and `update` are not NULL. */
int feed_note_decode(struct slice bytes, struct feed_note *note_r, struct error *err);
void feed_note_encode(struct buf *out, const struct feed_note *note);
/* The copy shares `history` and `update`. */
void feed_note_copy(const struct feed_note *note, struct feed_note *copy_r);
/* Harmless on a zeroed struct. */
void feed_note_free(struct feed_note *note);

/* A version as the note and the "feed" operation spell it. The first gives NULL if memory runs out. */
json_t *feed_version_to_json(const struct feed_version *version);
int feed_version_from_json(json_t *object, struct feed_version *version_r, struct error *err);
