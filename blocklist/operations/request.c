#include "blocklist/operations/request.h"

#include <stdio.h>

int parse_expiry(const char *text, uint64_t now, uint64_t *moment_r, struct error *err)
{
	uint64_t lifetime;

	if (parse_duration(text, &lifetime, err) == 0)
		*moment_r = now + lifetime;
	else if (!strchr(text, '-') || parse_moment(text, now, moment_r, err) < 0)
		return error_code(
			err, EINVAL,
			"'%.60s' is no time of expiry; give a number with s, m, h, d or w, up to 100 years, or a "
			"date such as 2030-01-15",
			text);
	return *moment_r > now ? 0 : error_code(err, EINVAL, "'%.60s' is not in the future", text);
}

int request_expiry(const json_t *request, uint64_t now, uint64_t *moment_r, struct error *err)
{
	const json_t *lifetime = json_object_get(request, "expires_in");
	struct slice text = json_get_text(request, "expires");

	if (text.len)
		return parse_expiry(text.data, now, moment_r, err);
	if (lifetime && json_integer_value(lifetime) <= 0)
		return error_code(err, EINVAL, "the time until it expires must be above zero");
	*moment_r = lifetime ? now + (uint64_t)json_integer_value(lifetime) : 0;
	return 0;
}

int request_author(const struct operation_context *context, const json_t *request, struct author *author_r,
		   struct error *err)
{
	struct slice name = slice_trim(json_get_text(request, "on_behalf_of"));

	if (!name.len)
		slice_copy(slice_of(context->author), author_r->text, sizeof(author_r->text));
	else if (snprintf(author_r->text, sizeof(author_r->text), "%.*s (%s)", SLICE_ARGS(name), context->author) >
		 LISTING_NAME_MAX)
		return error_code(err, EINVAL, "the name of the author is over %d bytes", LISTING_NAME_MAX);
	return 0;
}
