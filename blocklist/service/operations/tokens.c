/* Creates, revokes and lists tokens. */
#include <openssl/crypto.h>
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/mail/scope.h"
#include "blocklist/service/core/transaction.h"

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

static int read_token(const struct view *view, const struct request *request, struct token *token, struct error *err)
{
	struct slice name = request_text(request, "name");
	size_t len = 0;

	if (!consists_of(name, NAME_CHARACTERS) || !slice_copy(name, token->name, sizeof(token->name)))
		return error_code(err, EINVAL, "a token's name has 1 to %d letters, digits and any of . - _ @ +",
				  TOKEN_NAME_MAX);
	if (!OPENSSL_hexstr2buf_ex(token->hash, sizeof(token->hash), &len, request_string(request, "hash"), 0) ||
	    len != sizeof(token->hash))
		return error_code(err, EINVAL, "the token's hash is malformed");
	slice_copy(request_text(request, "for"), token->scope, sizeof(token->scope));
	token->admin = request_flag(request, "admin");
	if (token->admin && token->scope[0])
		return error_code(err, EINVAL, "--admin is for the whole site, so it cannot have --for");
	token->writes = token->admin || request_flag(request, "write");
	token->created = env_now(view->env);
	token->expires = request_number(request, "expires");
	return 0;
}

static int create(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	struct name_search search = { request_text(request, "name") };
	struct token token = { 0 };

	if (read_token(view, request, &token, err) < 0 || token_each(view->store, match_name, &search, err) < 0)
		return -1;
	if (search.found)
		return error_code(err, EEXIST, "there is already a token '%s'; revoke it first, or choose another name",
				  token.name);
	return token_put(&transaction->listing_batch.batch, &token, err) < 0
		       ? -1
		       : json_merge(request->reply, token_json(&token), err);
}

static int revoke_named(void *request, struct transaction *transaction, struct error *err)
{
	struct name_search search = { request_text(request, "name") };

	if (token_each(transaction->view->store, match_name, &search, err) < 0)
		return -1;
	if (!search.found)
		return error_code(err, ENOENT, "there is no token '%.*s' (`bloomgate token list` shows them)",
				  SLICE_ARGS(search.name));
	token_revoke(&transaction->listing_batch.batch, &search.token);
	return 0;
}

static int run_token_create(struct request *request, struct error *err)
{
	return transaction_alone(request, create, request, err);
}

static int run_token_revoke(struct request *request, struct error *err)
{
	return transaction_alone(request, revoke_named, request, err);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct token *)a)->name, ((const struct token *)b)->name);
}

static int run_tokens(struct request *request, struct error *err)
{
	AUTO(tokens_free) struct tokens tokens = { 0 };

	if (token_each(request->view->store, collect, &tokens, err) < 0)
		return -1;
	if (!tokens.count)
		return 0;
	qsort(tokens.items, tokens.count, sizeof(*tokens.items), compare_names);
	for (size_t i = 0; i < tokens.count; i++)
		if (request_give(request, token_json(&tokens.items[i]), err) < 0)
			return -1;
	return 1;
}

const struct request_type token_create_request = {
	"token-create",
	RIGHT_OWNER,
	COST_CHANGE,
	RESULT_OBJECT,
	PARAMETERS({ "name", TYPE_TEXT, .required = true }, { "hash", TYPE_TEXT, .required = true },
		   { "write", TYPE_FLAG }, { "admin", TYPE_FLAG }, { "for", TYPE_SCOPE }, { "expires", TYPE_EXPIRY }),
	run_token_create,
};

const struct request_type token_revoke_request = {
	"token-revoke",   RIGHT_OWNER, COST_CHANGE, RESULT_OBJECT, PARAMETERS({ "name", TYPE_TEXT, .required = true }),
	run_token_revoke,
};

const struct request_type tokens_request = {
	"tokens", RIGHT_OWNER, COST_SCAN, RESULT_ROWS, NULL, run_tokens,
};
