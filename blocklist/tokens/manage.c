/* Creates, revokes and lists tokens. */
#include <openssl/crypto.h>
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/address/scope.h"
#include "blocklist/tokens/token.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_@+"

struct tokens {
	struct token *items;
	size_t count, capacity;
};

static void tokens_free(struct tokens *tokens)
{
	free(tokens->items);
}

static int collect(void *context, const struct token *token, struct error *err)
{
	struct tokens *tokens = context;

	if (array_reserve(&tokens->items, &tokens->capacity, tokens->count + 1, sizeof(*token), err) < 0)
		return -1;
	tokens->items[tokens->count++] = *token;
	return 0;
}

struct name_search {
	struct slice name;
	struct token token;
	bool found;
};

static int match_name(void *context, const struct token *token, struct error *err)
{
	struct name_search *search = context;

	if (slice_equal(search->name, slice_of(token->name))) {
		search->token = *token;
		search->found = true;
	}
	return 0;
}

static int read_token(const struct view *view, const json_t *request, struct token *token, struct error *err)
{
	struct slice name = json_get_text(request, "name");
	const json_t *expires_in = json_object_get(request, "expires_in");
	struct entry scope = { 0 };
	size_t len = 0;

	if (!consists_of(name, NAME_CHARACTERS) || !slice_copy(name, token->name, sizeof(token->name)))
		return error_code(err, EINVAL, "a token's name has 1 to %d letters, digits and any of . - _ @ +",
				  TOKEN_NAME_MAX);
	if (!OPENSSL_hexstr2buf_ex(token->hash, sizeof(token->hash), &len, json_get_text(request, "hash").data, 0) ||
	    len != sizeof(token->hash))
		return error_code(err, EINVAL, "the token's hash is malformed");
	if (expires_in && json_integer_value(expires_in) <= 0)
		return error_code(err, EINVAL, "the time until it expires must be above zero");
	if (json_object_get(request, "for") && scope_parse(json_get_text(request, "for"), &scope, err) < 0)
		return -1;
	slice_copy(entry_slice(&scope), token->scope, sizeof(token->scope));
	token->writes = json_get_flag(request, "write");
	token->created = env_now(view->env);
	token->expires = expires_in ? token->created + json_get_count(request, "expires_in") : 0;
	return 0;
}

static int create(const struct view *view, const json_t *request, json_t *reply, struct error *err)
{
	struct name_search search = { json_get_text(request, "name") };
	struct token token = { 0 };

	if (read_token(view, request, &token, err) < 0 || token_each(view->store, match_name, &search, err) < 0)
		return -1;
	/* The same hash is the same request, put again after the daemon went away. */
	if (search.found && memcmp(search.token.hash, token.hash, sizeof(token.hash)) != 0)
		return error_code(err, EEXIST, "there is already a token '%s'; revoke it first, or choose another name",
				  token.name);
	return token_save(view->store, &token, err) < 0 ? -1 : json_merge(reply, token_json(&token), err);
}

static int revoke_named(const struct view *view, const json_t *request, struct error *err)
{
	struct name_search search = { json_get_text(request, "name") };

	if (token_each(view->store, match_name, &search, err) < 0)
		return -1;
	if (!search.found)
		return error_code(err, ENOENT, "there is no token '%.*s' (`bloomgate token list` shows them)",
				  SLICE_ARGS(search.name));
	return token_delete(view->store, &search.token, err);
}

int operation_token_create(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct view *view = db_begin_change(context->db);

	return db_end_change(context->db, &view, create(view, request, reply, err), err);
}

int operation_token_revoke(const struct operation_context *context, json_t *request, json_t *reply, struct error *err)
{
	struct view *view = db_begin_change(context->db);

	return db_end_change(context->db, &view, revoke_named(view, request, err), err);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct token *)a)->name, ((const struct token *)b)->name);
}

int query_tokens(const struct query *query, struct error *err)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };

	if (token_each(query->view->store, collect, &tokens, err) < 0)
		return -1;
	if (!tokens.count)
		return 0;
	qsort(tokens.items, tokens.count, sizeof(*tokens.items), compare_names);
	for (size_t i = 0; i < tokens.count; i++)
		if (query_give(query, token_json(&tokens.items[i]), err) < 0)
			return -1;
	return 1;
}
