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

/* Returns 1 if the secret is that of a token which has not expired, 0 if not, -1 on error. */
int token_find(struct store *store, struct slice secret, uint64_t now, struct token *token_r, struct error *err);

/* Returns 0, or -1 on error. */
typedef int token_visitor(void *context, const struct token *token, struct error *err);
int token_each(struct store *store, token_visitor *visit, void *context, struct error *err);

/* Returns 1 unless it has been revoked, 0 if it has, -1 on error. */
int token_exists(struct store *store, const struct token *token, struct error *err);

int token_put(struct batch *batch, const struct token *token, struct error *err);
/* A full disk does not stop the batch. */
void token_revoke(struct batch *batch, const struct token *token);

/* As `token list --json` prints it. NULL if memory runs out. */
json_t *token_json(const struct token *token);
