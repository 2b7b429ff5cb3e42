#include "milter/web/access.h"

#include "base/words.h"
#include "blocklist/address/scope.h"

#define OPEN_ROLES "envelope headers"

bool access_has_list(struct slice list)
{
	return slice_equal(list, slice_of("local")) || slice_equal(list, slice_of("allow"));
}

int access_check_route(const struct call *call, struct error *err)
{
	enum access access = call->route->access;

	if (access == ACCESS_NOBODY)
		return error_code(err, EPERM, "this route does not say who may call it");
	if (access == ACCESS_WRITE && !call->token.writes)
		return error_code(err, EPERM, "this token only reads");
	if (access == ACCESS_READ_SITE && call_is_scoped(call))
		return error_code(err, EPERM, "this token is only for %s, and this is about the whole site",
				  call->token.scope);
	return 0;
}

static bool covers(const char *scope, struct slice text)
{
	struct error ignored;
	struct entry inner;

	return text.len && scope_parse(text, &inner, &ignored) == 0 &&
	       scope_covers(slice_of(scope), entry_slice(&inner));
}

static bool is_regex(struct slice text)
{
	struct entry entry;

	/* Asked first, so that a stranger's expression is not even compiled. */
	if (slice_starts_with(trim_blanks(text), slice_of("/")))
		return true;
	return !entry_parse_for(text, role_type(ROLE_ENVELOPE)->kinds, &entry) && entry.kind == ENTRY_REGEX;
}

static int check_input(const struct call *call, struct error *err)
{
	struct slice scope = json_get_text(call->input, "for"), role = json_get_text(call->input, "as");
	struct entry parsed;

	if (strstr(call->route->path, "{list}") && !access_has_list(slice_of(call->part)))
		return error_code(err, EPERM, "this token has only the lists local and allow");
	if (json_object_get(call->input, "for") && scope.len && scope_parse(scope, &parsed, err) < 0)
		return -1;
	if (json_object_get(call->input, "for") && !covers(call->token.scope, scope))
		return error_code(err, EPERM, "this token is only for %s", call->token.scope);
	if (role.len && !is_one_of(role, OPEN_ROLES))
		return error_code(err, EPERM, "this token can ask only as envelope or headers");
	if (is_regex(json_get_text(call->input, "entry")))
		return error_code(err, EPERM, "this token cannot list a regular expression; use * and ? instead");
	if (json_object_get(call->input, "do"))
		return error_code(err, EPERM, "this token cannot give an entry an action of its own");
	return 0;
}

int access_confine(struct call *call, struct error *err)
{
	const char *keys = call->route->keys, *scope = call->token.scope;

	if (!call_is_scoped(call))
		return 0;
	if (check_input(call, err) < 0)
		return -1;
	/* A page shows all that is within the scope. Anything else is asked or done for the scope itself. */
	if (!is_one_of(slice_of("cursor"), keys) && is_one_of(slice_of("for"), keys) &&
	    !json_object_get(call->input, "for") && json_merge(call->input, json_pack("{ss}", "for", scope), err) < 0)
		return -1;
	if (slice_starts_with(slice_of(call->route->path), slice_of("/v1/changes")) &&
	    json_merge(call->input, json_pack("{ss}", "author", call->token.name), err) < 0)
		return -1;
	return json_merge(call->input, json_pack("{ss}", "within", scope), err);
}

/* A new object with those of the row's keys that are among the words. NULL if memory runs out. */
static json_t *pick(json_t *row, const char *words)
{
	json_t *picked = json_object(), *value;
	const char *key;

	json_object_foreach(row, key, value) {
		if (is_one_of(slice_of(key), words) && json_object_set(picked, key, value) < 0) {
			json_decref(picked);
			return NULL;
		}
	}
	return picked;
}

/* What follows names the keys that may be seen, so that a key which is added to `why` stays hidden. */

#define VERDICT_KEYS "action list entry for"
#define RECORD_KEYS \
	"reference time client client_name helo sender recipient action list entry for matched header_address " \
	"queue_id by_hand shadow"

static bool is_own(const char *scope, struct slice list, const json_t *item)
{
	return access_has_list(list) && covers(scope, json_get_text(item, "for"));
}

static json_t *redact_finding(const char *scope, struct slice list, json_t *row, const char *keys)
{
	json_t *seen = pick(row, keys), *listing = json_object_get(row, "listing");

	if (is_own(scope, list, listing))
		json_object_set(seen, "listing", listing);
	return seen;
}

static bool checks_senders(const json_t *row)
{
	return is_one_of(slice_of(json_string_value(json_array_get(json_object_get(row, "check"), 0))), OPEN_ROLES);
}

static int redact_lists(const char *scope, const json_t *rows, json_t *seen, struct error *err)
{
	json_t *row, *listing;
	size_t i, j;

	json_array_foreach(rows, i, row) {
		struct slice list = json_get_text(row, "list");
		AUTO(json_decrefp) json_t *history = json_array();

		json_array_foreach(json_object_get(row, "history"), j, listing) {
			if (is_own(scope, list, listing) && json_push(history, json_incref(listing), err) < 0)
				return -1;
		}
		if (!checks_senders(row) || (json_says(row, "state", "unlisted") && !json_array_size(history)))
			continue;

		json_t *finding = redact_finding(scope, list, row, VERDICT_KEYS " check state by_hand wrapped shadow");

		if (json_push(seen, finding, err) < 0 ||
		    json_merge(finding, json_pack("{sO}", "history", history), err) < 0)
			return -1;
	}
	return 0;
}

static int redact_records(const char *scope, const json_t *records, json_t *seen, struct error *err)
{
	json_t *record;
	size_t i;

	json_array_foreach(records, i, record) {
		if (covers(scope, json_get_text(record, "recipient")) &&
		    json_push(seen, pick(record, RECORD_KEYS), err) < 0)
			return -1;
	}
	return 0;
}

static int redact_explanation(const struct call *call, json_t *seen, struct error *err)
{
	const char *scope = call->token.scope;
	json_t *answer = call->output, *roles = json_object_get(answer, "as");
	json_t *deciding = json_object_get(roles, "envelope"), *headers = json_object_get(roles, "headers");

	if (headers && (json_says(call->input, "as", "headers") ||
			(!json_get_text(deciding, "list").len && json_get_text(headers, "list").len)))
		deciding = headers;
	if (!deciding)
		return error_code(err, EPERM, "this token can ask only about senders, and not about an IP address");
	if (json_merge(seen, pick(answer, "address shadow"), err) < 0 ||
	    json_merge(seen, pick(deciding, VERDICT_KEYS), err) < 0 ||
	    json_merge(seen,
		       json_pack("{so s[] s[] s[] s[]}", "as", pick(roles, OPEN_ROLES), "lists", "sent", "received",
				 "commands"),
		       err) < 0 ||
	    redact_lists(scope, json_object_get(answer, "lists"), json_object_get(seen, "lists"), err) < 0 ||
	    redact_records(scope, json_object_get(answer, "sent"), json_object_get(seen, "sent"), err) < 0)
		return -1;
	return redact_records(scope, json_object_get(answer, "received"), json_object_get(seen, "received"), err);
}

int access_redact_why(struct call *call, struct error *err)
{
	const char *scope = call->token.scope;
	json_t *record = json_object_get(call->output, "record");
	AUTO(json_decrefp) json_t *seen = json_object();

	/* One that is another's must look the same as one that never was. */
	if (record && !covers(scope, json_get_text(record, "recipient")))
		return error_code(err, ENOENT, "no mail to %s has that reference", scope);
	if (record && json_merge(seen,
				 json_pack("{so}", "record",
					   redact_finding(scope, json_get_text(record, "list"), record, RECORD_KEYS)),
				 err) < 0)
		return -1;
	/* The rest of any other record's explanation is about a client, an account or another's scope. */
	if ((!record || is_one_of(json_get_text(record, "matched"), OPEN_ROLES)) &&
	    redact_explanation(call, seen, err) < 0)
		return -1;
	json_decref(call->output);
	call->output = json_incref(seen);
	return 0;
}
