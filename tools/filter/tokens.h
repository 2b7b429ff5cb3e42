/* Finds the tokens of a text and gives each one's key. Saved filters depend on both: see docs/formats/filter.md. */
#pragma once

#include "store/common/key128.h"

/* They are stored: never renumber them. */
enum token_kind {
	TOKENS_WORDS = 1,
	TOKENS_ADDRESSES = 2,
	TOKENS_LINES = 3, /* without a final CR */
	TOKENS_SEEN = 4, /* the lines of `filter dedup`, byte for byte */
};

/* NULL is the default, words. */
int token_kind_parse(const char *name, enum token_kind *kind_r, struct error *err);
const char *token_kind_name(enum token_kind kind);

#define TOKEN_BATCH 1024

/* Gathers keys and hands them over a batch at a time. Start with zeros and set the first three fields. */
struct tokenizer {
	enum token_kind kind;
	void (*take)(void *context, const struct key128 *keys, const uint32_t *owners, size_t count);
	void *context;
	uint32_t owner;
	size_t count;
	struct key128 keys[TOKEN_BATCH];
	uint32_t owners[TOKEN_BATCH];
	struct buf padded, folded;
};

/* `owner` comes back beside each of the text's keys. */
int tokenizer_scan(struct tokenizer *tokenizer, struct slice text, uint32_t owner, struct error *err);
void tokenizer_flush(struct tokenizer *tokenizer);
void tokenizer_free(struct tokenizer *tokenizer);

/* For the scanners of each kind. */
int scan_words(struct tokenizer *tokenizer, struct slice text, struct error *err);
int scan_addresses(struct tokenizer *tokenizer, struct slice text, struct error *err);
/* Whether the character can be part of a word. */
bool is_word_character(uint32_t character);

static inline void tokenizer_put(struct tokenizer *tokenizer, struct key128 key)
{
	size_t at = tokenizer->count++;

	tokenizer->keys[at] = key;
	tokenizer->owners[at] = tokenizer->owner;
	if (at == TOKEN_BATCH - 1)
		tokenizer_flush(tokenizer);
}
