/* The addresses that `erase --listings` took out of the fleet. Only their digests are remembered, and travel. */
#pragma once

#include "base/json.h"
#include "blocklist/mail/person.h"
#include "blocklist/state/db.h"
#include "blocklist/state/outbox.h"

#define ERASURE_DIGEST_LEN 32

struct erasure_digest {
	char text[ERASURE_DIGEST_LEN + 1];
};

int erasure_digest_of(struct slice text, struct erasure_digest *digest_r, struct error *err);

struct erasures {
	json_t *times; /* an object from each digest, in hex, to the time of its erasure */
	struct config *config;
};

/* The first starts with none, and the second with those that this host remembers. Free them after a failure too. */
int erasures_init(struct db *db, struct erasures *erasures_r, struct error *err);
int erasures_read(struct db *db, struct erasures *erasures_r, struct error *err);
void erasures_free(struct erasures *erasures);
int erasures_add(struct erasures *erasures, struct slice address, uint64_t time, struct error *err);

struct erasure {
	uint64_t time; /* 0 if there is none */
	char address[ENTRY_MAX + 1];
};

/* Finds the erased address that the text is, with or without a tag, if it was erased after `made`. */
int erasures_find(const struct erasures *erasures, struct slice text, uint64_t made, struct erasure *found_r,
		  struct error *err);
/* Returns 1 if the listing names an address that was erased after it was made, 0 if not, -1 on error. */
int erasures_cover(const struct erasures *erasures, const struct listing *listing, struct error *err);

/*
 * Take the person, or the addresses that were erased since it was made, out of a listing's texts. Return 1 if there
 * were any, and the listing then points into `bytes`; 0 if not; -1 on error.
 */
int listing_redact(const struct person *person, struct listing *listing, struct buf *bytes, struct error *err);
int erasures_redact(const struct erasures *erasures, struct listing *listing, struct buf *bytes, struct error *err);

/* Durable. */
int erasures_remember(struct store *store, const struct erasures *erasures, struct error *err);
/* Adds the deletion of those from before that time. */
int erasures_forget(struct store *store, uint64_t before, struct batch *batch, struct error *err);
