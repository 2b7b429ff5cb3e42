#include "blocklist/service/core/caller.h"

#include "blocklist/mail/scope.h"

struct caller caller_of_token(const struct token *token)
{
	return (struct caller){ token->name,
				RIGHT_READ | (token->writes ? RIGHT_WRITE : 0) | (token->admin ? RIGHT_ADMIN : 0) |
					(token->scope[0] ? 0 : RIGHT_SITE),
				slice_of(token->scope), token };
}

int caller_check(const struct caller *caller, unsigned needs, struct error *err)
{
	unsigned lacking = needs & ~caller->rights;

	if (!needs || (lacking & (RIGHT_OWNER | RIGHT_READ)))
		return error_code(err, EPERM, "no token may make this request");
	if (lacking & RIGHT_WRITE)
		return error_code(err, EPERM, "this token only reads");
	if (lacking == RIGHT_ADMIN)
		return error_code(err, EPERM, "only an administrator's token may do this");
	if (lacking)
		return error_code(err, EPERM, "this token is only for %.*s, and this is about the whole site",
				  SLICE_ARGS(caller->scope));
	return 0;
}

bool caller_covers(const struct caller *caller, struct slice party)
{
	return !caller->scope.len || scope_holds(caller->scope, party);
}

bool caller_has_list(const struct caller *caller, struct slice list)
{
	return !caller->scope.len || list_is_local_or_allow(list);
}
