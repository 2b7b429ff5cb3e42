#include "tools/filter/tokens.h"

#include "base/words.h"
#include "store/bloom/bloom.h"

static const char *const kind_names[] = {
	[TOKENS_WORDS] = "words",
	[TOKENS_ADDRESSES] = "addresses",
	[TOKENS_LINES] = "lines",
	[TOKENS_SEEN] = "seen lines",
};

int token_kind_parse(const char *name, enum token_kind *kind_r, struct error *err)
{
	for (*kind_r = TOKENS_WORDS; *kind_r <= TOKENS_LINES; (*kind_r)++)
		if (!name || strcmp(name, kind_names[*kind_r]) == 0)
			return 0;
	return error_set(err, "--tokens: '%s' is not a kind of token; give words, addresses or lines", name);
}

const char *token_kind_name(enum token_kind kind)
{
	return kind_names[kind];
}

int tokenizer_scan(struct tokenizer *tokenizer, struct slice text, uint32_t owner, struct error *err)
{
	tokenizer->owner = owner;
	if (tokenizer->kind == TOKENS_WORDS)
		return scan_words(tokenizer, text, err);
	if (tokenizer->kind == TOKENS_ADDRESSES)
		return scan_addresses(tokenizer, text, err);
	if (tokenizer->kind == TOKENS_LINES && text.len && text.data[text.len - 1] == '\r')
		text.len--;
	tokenizer_put(tokenizer, bloom_hash(tokenizer->kind == TOKENS_LINES ? without_byte_order_mark(text) : text));
	return 0;
}

void tokenizer_flush(struct tokenizer *tokenizer)
{
	tokenizer->take(tokenizer->context, tokenizer->keys, tokenizer->owners, tokenizer->count);
	tokenizer->count = 0;
}

void tokenizer_free(struct tokenizer *tokenizer)
{
	buf_free(&tokenizer->padded);
	buf_free(&tokenizer->folded);
}
