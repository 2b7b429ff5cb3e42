/* Creates, revokes and lists tokens. */
#include <stdlib.h>

#include "blocklist/mail/scope.h"
#include "blocklist/service/core/transaction.h"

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
	struct transaction *transaction; /* if not NULL, the tokens are revoked in it */
	uint64_t count, newest;
};

static int match_name(void *context, const struct token *token, struct error *err)
{
	struct name_search *search = context;
	struct transaction *transaction = search->transaction;

	if (!slice_equal(search->name, slice_of(token->name)))
		return 0;
	search->count++;
	search->newest = larger(search->newest, token->created);
	return transaction ? token_revoke(transaction->view->store, &transaction->listing_batch.batch, token,
					  env_now(transaction->view->env), err)
			   : 0;
}

static int read_token(const struct request *request, struct token *token, struct error *err)
{
	if (!token_set_name(token, request_text(request, "name")))
		return error_code(err, EINVAL, "a token's name has 1 to %d letters, digits and any of . - _ @ +",
				  TOKEN_NAME_MAX);
	if (!token_hash_parse(request_string(request, "hash"), token->hash))
		return error_code(err, EINVAL, "the token's hash is malformed");
	slice_copy(request_text(request, "for"), token->scope, sizeof(token->scope));
	token->admin = request_flag(request, "admin");
	if (token->admin && token->scope[0])
		return error_code(err, EINVAL, "--admin is for the whole site, so it cannot have --for");
	token->writes = token->admin || request_flag(request, "write");
	token->expires = request_number(request, "expires");
	return 0;
}

static int create(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	struct name_search search = { request_text(request, "name") };
	struct batch *batch = &transaction->listing_batch.batch;
	struct token token = { 0 };

	if (read_token(request, &token, err) < 0 || token_each(view->store, match_name, &search, err) < 0)
		return -1;
	if (search.count)
		return error_code(err, EEXIST, "there is already a token '%s'; revoke it first, or choose another name",
				  token.name);
	/* It must count as made after the last of its name was revoked, whatever that host's clock said. */
	if (token_name_revoked_until(view->store, token.name, &token.created, err) < 0)
		return -1;
	token.created = larger(token.created + 1, env_now(view->env));
	if (token_put(batch, &token, err) < 0 ||
	    (view->config->fleet_url && token_share(view->store, batch, &token, err) < 0))
		return -1;
	return json_merge(request->reply, token_json(&token), err);
}

static int revoke_named(void *context, struct transaction *transaction, struct error *err)
{
	const struct request *request = context;
	const struct view *view = transaction->view;
	struct name_search search = { request_text(request, "name"), transaction };

	if (token_each(view->store, match_name, &search, err) < 0)
		return -1;
	if (!search.count)
		return error_code(err, ENOENT, "there is no token '%.*s' (`bloomgate token list` shows them)",
				  SLICE_ARGS(search.name));
	if (view->config->fleet_url &&
	    token_revoke_name(view->store, &transaction->listing_batch.batch, search.name.data,
			      larger(env_now(view->env), search.newest), err) < 0)
		return -1;
	return json_merge(request->reply, json_pack("{sI}", "tokens", (json_int_t)search.count), err);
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
