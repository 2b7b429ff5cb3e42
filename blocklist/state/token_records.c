/*
 * Tokens as shared records. That of a valid token is dated 1, so that the record which revokes it wins on every host. A
 * revoked name has a record too, for the tokens of that name which the revoking host had not heard of.
 */
#include "blocklist/mail/scope.h"
#include "blocklist/state/shared.h"
#include "blocklist/state/token.h"

#define VALID 1

static struct token_hash_text name_hash(const char *name)
{
	unsigned char hash[TOKEN_HASH_SIZE] = { 0 };

	token_hash(slice_of(name), hash);
	return token_hash_text(hash);
}

int token_share(struct store *store, struct batch *batch, const struct token *token, struct error *err)
{
	return shared_make(store, batch, SHARED_TOKEN, slice_of(token_hash_text(token->hash).text), VALID,
			   json_pack("{ss ss sb sb sI sI}", "name", token->name, "for", token->scope, "write",
				     token->writes, "admin", token->admin, "created", (json_int_t)token->created,
				     "expires", (json_int_t)token->expires),
			   err);
}

int token_revoke(struct store *store, struct batch *batch, const struct token *token, uint64_t now, struct error *err)
{
	token_delete(batch, token);
	return shared_make(store, batch, SHARED_TOKEN, slice_of(token_hash_text(token->hash).text),
			   larger(now, VALID + 1), json_object(), err);
}

int token_revoke_name(struct store *store, struct batch *batch, const char *name, uint64_t until, struct error *err)
{
	return shared_make(store, batch, SHARED_REVOKE, slice_of(name_hash(name).text), until, json_object(), err);
}

int token_name_revoked_until(struct store *store, const char *name, uint64_t *until_r, struct error *err)
{
	AUTO(json_decrefp) json_t *record = NULL;
	int found = shared_get(store, SHARED_REVOKE, slice_of(name_hash(name).text), &record, err);

	*until_r = json_get_count(record, "at");
	return found < 0 ? -1 : 0;
}

int token_was_revoked(struct store *store, struct slice hash_text, struct error *err)
{
	AUTO(json_decrefp) json_t *record = NULL;
	int found = shared_get(store, SHARED_TOKEN, hash_text, &record, err);

	return found <= 0 ? found : json_get_count(record, "at") != VALID;
}

bool token_from_record(const json_t *record, struct token *token_r)
{
	struct slice name = json_get_text(record, "name"), scope = json_get_text(record, "for");
	struct error ignored;
	struct entry spelt;

	*token_r = (struct token){ .writes = json_get_flag(record, "write"),
				   json_get_flag(record, "admin"),
				   json_get_count(record, "created"),
				   json_get_count(record, "expires") };
	if (!token_hash_parse(shared_name(record).data, token_r->hash) ||
	    !slice_equal(shared_name(record), slice_of(token_hash_text(token_r->hash).text)))
		return false;
	if (json_get_count(record, "at") != VALID)
		return true;
	return json_get_count(record, "clock") == VALID && token_set_name(token_r, name) &&
	       json_get_string(record, "for") && slice_copy(scope, token_r->scope, sizeof(token_r->scope)) &&
	       (!token_r->admin || (token_r->writes && !scope.len)) &&
	       (!scope.len || (scope_parse(scope, &spelt, &ignored) == 0 && slice_equal(entry_slice(&spelt), scope)));
}

struct following {
	struct store *store;
	struct batch *batch;
};

/* Returns 1 if it did. The token's own record then takes its name off the server. */
static int end_if_name_is_revoked(const struct following *following, const struct token *token, struct error *err)
{
	uint64_t until;

	if (token_name_revoked_until(following->store, token->name, &until, err) < 0)
		return -1;
	if (!until || token->created > until)
		return 0;
	return token_revoke(following->store, following->batch, token, until, err) < 0 ? -1 : 1;
}

static int check_name(void *following, const struct token *token, struct error *err)
{
	return end_if_name_is_revoked(following, token, err) < 0 ? -1 : 0;
}

static int follow_record(void *context, json_t *record, struct error *err)
{
	const struct following *following = context;
	struct token token;

	if (!token_from_record(record, &token))
		return 1;

	int exists = token_exists(following->store, &token, err);

	if (exists > 0 && !token.name[0])
		token_delete(following->batch, &token);

	int ended = exists < 0 ? -1 : token.name[0] ? end_if_name_is_revoked(following, &token, err) : 1;

	return ended < 0 || (!ended && !exists && token_put(following->batch, &token, err) < 0) ? -1 : 1;
}

static int take_mark(void *context, json_t *record, struct error *err)
{
	return 1;
}

int tokens_follow_records(struct store *store, struct batch *batch, struct error *err)
{
	struct following following = { store, batch };
	uint32_t before = batch->count;

	if (shared_each(store, ROW_DUE, SHARED_REVOKE, take_mark, NULL, batch, err) < 0 ||
	    (batch->count > before && token_each(store, check_name, &following, err) < 0))
		return -1;
	return shared_each(store, ROW_DUE, SHARED_TOKEN, follow_record, &following, batch, err);
}

static int share_if_lacking(void *context, const struct token *token, struct error *err)
{
	const struct following *following = context;
	AUTO(json_decrefp) json_t *record = NULL;
	int found =
		shared_get(following->store, SHARED_TOKEN, slice_of(token_hash_text(token->hash).text), &record, err);

	if (found == 0)
		found = end_if_name_is_revoked(following, token, err);
	return found ? -(found < 0) : token_share(following->store, following->batch, token, err);
}

static int follow_and_keep(void *following, json_t *record, struct error *err)
{
	return follow_record(following, record, err) < 0 ? -1 : 0;
}

int tokens_match_records(struct store *store, struct batch *batch, struct error *err)
{
	struct following following = { store, batch };

	return token_each(store, share_if_lacking, &following, err) < 0
		       ? -1
		       : shared_each(store, ROW_SHARED, SHARED_TOKEN, follow_and_keep, &following, NULL, err);
}
