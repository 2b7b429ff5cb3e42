/* One row of `check`, for callers that want data. The command itself writes text, which is much faster. */
#include "blocklist/queries/query.h"
#include "blocklist/verdict/verdict.h"

int query_check(const struct query *query, struct error *err)
{
	struct slice value = json_get_text(query->request, "query");
	AUTO(judge_destroy) struct judge *judge = NULL;
	AUTO(buf_free) struct buf line = { 0 };
	struct question question;
	struct verdict verdict;

	if (question_read(query->view, query_text(query, "as"), query_text(query, "for"), query_text(query, "list"),
			  &question, err) < 0 ||
	    judge_create(&judge, err) < 0)
		return -1;
	judge_values(judge, query->view, &question, &value, 1, &verdict);
	verdict_append_json(&line, value, &verdict);
	if (buf_check(&line, err) < 0 ||
	    query_give(query, json_loadb(line.data, line.len, JSON_ALLOW_NUL, NULL), err) < 0)
		return -1;
	return 1;
}
