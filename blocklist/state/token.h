/* The tokens of the HTTP API. The store has only their hashes. */
#pragma once

#include "base/json.h"
#include "blocklist/mail/entry.h"
#include "store/store.h"

#define TOKEN_NAME_MAX 128
#define TOKEN_HASH_SIZE 32

struct token {
	char name[TOKEN_NAME_MAX + 1];
	char scope[ENTRY_MAX + 1]; /* empty for the whole site */
	bool writes, admin; /* the second only with the first, and with no scope */
	uint64_t created, expires; /* the second is 0 for never */
	unsigned char hash[TOKEN_HASH_SIZE];
};

/* What a client presents. */
struct token_secret {
	char text[64];
};

int token_make_secret(struct token_secret *secret_r, struct error *err);
void token_hash(struct slice secret, unsigned char hash_r[TOKEN_HASH_SIZE]);

/* In hex. */
struct token_hash_text {
	char text[2 * TOKEN_HASH_SIZE + 1];
};

struct token_hash_text token_hash_text(const unsigned char hash[TOKEN_HASH_SIZE]);
bool token_hash_parse(const char *text, unsigned char hash_r[TOKEN_HASH_SIZE]);
/* False if no token can have that name. */
bool token_set_name(struct token *token, struct slice name);

/* Returns 1 if the secret is that of a token which has not expired, 0 if not, -1 on error. */
int token_find(struct store *store, struct slice secret, uint64_t now, struct token *token_r, struct error *err);

/* Returns 0, or -1 on error. */
typedef int token_visitor(void *context, const struct token *token, struct error *err);
int token_each(struct store *store, token_visitor *visit, void *context, struct error *err);

/* Returns 1 unless it has been revoked, 0 if it has, -1 on error. */
int token_exists(struct store *store, const struct token *token, struct error *err);

int token_put(struct batch *batch, const struct token *token, struct error *err);
/* A full disk does not stop the batch. */
void token_delete(struct batch *batch, const struct token *token);

/* As `token list --json` prints it. NULL if memory runs out. */
json_t *token_json(const struct token *token);

/* The rest keep tokens and their shared records in step, within a turn to change. */
int token_share(struct store *store, struct batch *batch, const struct token *token, struct error *err);
/* Deletes it, here and on every host. */
int token_revoke(struct store *store, struct batch *batch, const struct token *token, uint64_t now, struct error *err);
/* The same on other hosts for every token of that name which was made up to then. */
int token_revoke_name(struct store *store, struct batch *batch, const char *name, uint64_t until, struct error *err);
int token_name_revoked_until(struct store *store, const char *name, uint64_t *until_r, struct error *err);
/* Returns 1, 0 or -1. */
int token_was_revoked(struct store *store, struct slice hash_text, struct error *err);

/* False if the record is invalid. A revoked token has only its hash. */
bool token_from_record(const json_t *record, struct token *token_r);
/* Carries out the records that are due. */
int tokens_follow_records(struct store *store, struct batch *batch, struct error *err);
/* Gives each token that was made outside a fleet its record, and each record its token. */
int tokens_match_records(struct store *store, struct batch *batch, struct error *err);
