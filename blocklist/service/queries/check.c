/* One row of `check`. The command and the control socket open this request too, and then judge in batches. */
#include "blocklist/service/queries/check.h"

int question_of(const struct request *request, struct question *question_r, struct error *err)
{
	const char *name = request_string(request, "list");
	const struct list *only = name ? view_require(request->view, name, err) : NULL;
	unsigned roles = only ? only->settings.roles : ROLE_ENVELOPE;

	*question_r = (struct question){ request_number_or(request, "as", roles & -roles), request_text(request, "for"),
					 only, only != NULL };
	return name && !only ? -1 : 0;
}

static int run_check(struct request *request, struct error *err)
{
	struct slice value = request_text(request, "address");
	AUTO(judge_destroy) struct judge *judge = NULL;
	AUTO(buf_free) struct buf line = { 0 };
	struct question question;
	struct verdict verdict;

	if (!value.len)
		return error_code(err, EINVAL, "'address' is needed");
	if (question_of(request, &question, err) < 0 || judge_create(&judge, err) < 0)
		return -1;
	judge_values(judge, request->view, &question, &value, 1, &verdict);
	/* The cause names files and lists, which are the site's business. */
	if (verdict.failure && request->caller.scope.len)
		verdict.failure = "a lookup failed";
	verdict_append_json(&line, value, &verdict);
	if (buf_check(&line, err) < 0)
		return -1;
	return request_answer(request, json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL), err) < 0 ? -1 : 1;
}

const struct request_type check_request = {
	"check",
	RIGHT_READ,
	COST_LOOKUP,
	RESULT_OBJECT,
	PARAMETERS({ "address" }, { "as", TYPE_ROLE }, { "for", TYPE_PARTY }, { "list", .needs = RIGHT_OWNER }),
	run_check,
};
