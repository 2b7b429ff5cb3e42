#include "blocklist/state/token.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/coding.h"
#include "base/text.h"
#include "base/words.h"
#include "blocklist/state/lists/cells.h"

#define TOKEN_VERSION 1
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_@+"
#define SECRET_PREFIX "bg_"
#define SECRET_BYTES 24
/* This much of the hash is the key. The time of a search can tell nothing of the rest. */
#define KEY_SIZE 12

int token_make_secret(struct token_secret *secret_r, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	char bytes[SECRET_BYTES];

	if (getentropy(bytes, sizeof(bytes)) < 0)
		return error_sys(err, errno, "cannot get random bytes");
	buf_append_string(&text, SECRET_PREFIX);
	text_hex(&text, slice_make(bytes, sizeof(bytes)));
	slice_copy(buf_slice(&text), secret_r->text, sizeof(secret_r->text));
	return buf_check(&text, err);
}

void token_hash(struct slice secret, unsigned char hash_r[TOKEN_HASH_SIZE])
{
	SHA256((const unsigned char *)secret.data, secret.len, hash_r);
}

struct token_hash_text token_hash_text(const unsigned char hash[TOKEN_HASH_SIZE])
{
	struct token_hash_text hex;

	for (size_t i = 0; i < TOKEN_HASH_SIZE; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", hash[i]);
	return hex;
}

bool token_hash_parse(const char *text, unsigned char hash_r[TOKEN_HASH_SIZE])
{
	size_t len = 0;

	return OPENSSL_hexstr2buf_ex(hash_r, TOKEN_HASH_SIZE, &len, text, 0) && len == TOKEN_HASH_SIZE;
}

bool token_set_name(struct token *token, struct slice name)
{
	return consists_of(name, NAME_CHARACTERS) && slice_copy(name, token->name, sizeof(token->name));
}

static int decode(struct slice bytes, struct token *token_r, struct error *err)
{
	struct decoder in = { bytes };
	uint8_t version = decode_u8(&in);
	struct slice hash = decode_bytes(&in, TOKEN_HASH_SIZE);

	if (version > TOKEN_VERSION)
		return error_set(err, "a token has format %u, from a newer bloomgate; upgrade this one", version);

	uint8_t rights = decode_u8(&in);

	token_r->writes = rights > 0;
	token_r->admin = rights == 2;
	token_r->created = decode_le64(&in);
	token_r->expires = decode_le64(&in);
	if (!slice_copy(decode_slice(&in), token_r->name, sizeof(token_r->name)) ||
	    !slice_copy(decode_slice(&in), token_r->scope, sizeof(token_r->scope)) || in.failed || !version)
		return error_code(err, EBADMSG, "a token is damaged; run bloomgate store repair");
	memcpy(token_r->hash, hash.data, TOKEN_HASH_SIZE);
	return 0;
}

int token_find(struct store *store, struct slice secret, uint64_t now, struct token *token_r, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };
	unsigned char hash[TOKEN_HASH_SIZE] = { 0 };

	token_hash(secret, hash);

	int found = store_get(store, FAMILY_TOKENS, slice_make(hash, KEY_SIZE), &value, err);

	if (found <= 0)
		return found;
	if (decode(buf_slice(&value), token_r, err) < 0)
		return -1;
	return CRYPTO_memcmp(hash, token_r->hash, sizeof(hash)) == 0 && (!token_r->expires || now < token_r->expires);
}

struct token_walk {
	token_visitor *visit;
	void *context;
};

static int visit_cell(void *context, const struct cell *cell, struct error *err)
{
	const struct token_walk *walk = context;
	struct token token;

	return decode(cell->value, &token, err) < 0 || walk->visit(walk->context, &token, err) < 0 ? -1 : 1;
}

int token_each(struct store *store, token_visitor *visit, void *context, struct error *err)
{
	return cells_each(store, FAMILY_TOKENS, &(struct scan_range){ 0 }, visit_cell,
			  &(struct token_walk){ visit, context }, err);
}

int token_exists(struct store *store, const struct token *token, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };

	return store_get(store, FAMILY_TOKENS, slice_make(token->hash, KEY_SIZE), &value, err);
}

int token_put(struct batch *batch, const struct token *token, struct error *err)
{
	AUTO(buf_free) struct buf value = { 0 };

	encode_u8(&value, TOKEN_VERSION);
	buf_append(&value, token->hash, sizeof(token->hash));
	encode_u8(&value, token->admin ? 2 : token->writes);
	encode_le64(&value, token->created);
	encode_le64(&value, token->expires);
	encode_slice(&value, slice_of(token->name));
	encode_slice(&value, slice_of(token->scope));
	batch_put(batch, FAMILY_TOKENS, slice_make(token->hash, KEY_SIZE), buf_slice(&value));
	return buf_check(&value, err);
}

void token_delete(struct batch *batch, const struct token *token)
{
	batch->use_reserve = true;
	batch_delete(batch, FAMILY_TOKENS, slice_make(token->hash, KEY_SIZE));
}

json_t *token_json(const struct token *token)
{
	return json_pack("{ss sb sb ss? so so}", "name", token->name, "write", token->writes, "admin", token->admin,
			 "for", token->scope[0] ? token->scope : NULL, "created", json_moment(token->created),
			 "expires", json_moment(token->expires));
}
