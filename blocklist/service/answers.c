#include "blocklist/service/answers.h"

#include "blocklist/mail/scope.h"
#include "blocklist/service/requests.h"
#include "blocklist/state/audit/writer.h"

/* The asking host has checked the token, which may be too new to have come here. */
static int read_caller(const struct service *service, const json_t *question, struct caller *caller_r,
		       struct error *err)
{
	struct slice token = json_get_text(question, "token");
	struct entry scope;

	*caller_r = (struct caller){ json_get_string(question, "caller"), (unsigned)json_get_count(question, "rights"),
				     json_get_text(question, "for") };
	caller_r->rights &= RIGHT_READ | (caller_r->scope.len ? 0 : RIGHT_SITE | (token.len ? 0 : RIGHT_OWNER));
	if (!caller_r->name || !caller_r->scope.len == !(caller_r->rights & RIGHT_SITE) ||
	    (caller_r->scope.len &&
	     (scope_parse(caller_r->scope, &scope, err) < 0 || !slice_equal(entry_slice(&scope), caller_r->scope))))
		return error_code(err, EPROTO, "it does not say who asks");

	int revoked = token.len ? token_was_revoked(db_store(service->db), token, err) : 0;

	return revoked > 0 ? error_code(err, EPERM, "this token has been revoked") : revoked;
}

int answers_give(void *context, json_t *question, json_t **answer_r, struct error *err)
{
	struct service *service = context;
	const struct request_type *type = request_find(json_get_text(question, "request"), err);
	json_t *parameters = json_object_get(question, "parameters"), *reply;
	struct caller caller;

	if (!type || !type->hosts_may_ask || !json_is_object(parameters) || json_object_get(parameters, "fleet"))
		return error_code(
			err, EPROTO,
			"it is no request that one host may make of another, or it is from a newer bloomgate");
	if (read_caller(service, question, &caller, err) < 0)
		return -1;
	if (service->audit)
		audit_writer_drain(service->audit);
	if (request_call(service, caller, type, parameters, &reply, err) < 0)
		return -1;
	return (*answer_r = json_pack("{so}", "reply", reply)) ? 0 : error_no_memory(err);
}
