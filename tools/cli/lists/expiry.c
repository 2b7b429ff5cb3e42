#include "tools/cli/lists/expiry.h"

#include "base/units.h"
#include "blocklist/operations/request.h"

int expiry_add(const struct cli *cli, json_t *request, struct error *err)
{
	const char *text = cli_value(cli, "expires");
	uint64_t number;

	if (!text)
		return 0;
	if (parse_duration(text, &number, err) == 0)
		return json_merge(request, json_pack("{sI}", "expires_in", (json_int_t)number), err);

	uint64_t now = env_now(env_system());

	if (parse_expiry(text, now, &number, err) < 0)
		return error_wrap(err, "--expires");
	/* A daemon from before the upgrade knows only the second key. */
	return json_merge(
		request,
		json_pack("{ss sI}", "expires", format_moment(number).text, "expires_in", (json_int_t)(number - now)),
		err);
}
