#include "blocklist/service/queries/hits.h"

#include "base/text.h"
#include "blocklist/service/queries/page.h"
#include "blocklist/service/site/ask.h"

static int give_count(void *context, struct slice name, struct hit_count count, struct error *err)
{
	struct page *page = context;
	int more = page_reach(page, name, true, err);

	if (more <= 0)
		return more;
	buf_clear(&page->scratch);
	text_hex(&page->scratch, name);
	return buf_check(&page->scratch, err) < 0 ||
			       request_give(page->request,
					    json_pack("{ss sI sI}", "name", buf_string(&page->scratch), "count",
						      (json_int_t)count.count, "last", (json_int_t)count.last),
					    err) < 0
		       ? -1
		       : 1;
}

static int run_hits(struct request *request, struct error *err)
{
	AUTO(page_free) struct page page = { 0 };

	hits_drain(request->service->hits);
	if (page_open(&page, request, err) < 0 || hits_each(request->view->store, request_string(request, "list"),
							    buf_slice(&page.from), give_count, &page, err) < 0)
		return -1;
	return page.any;
}

const struct request_type hits_request = {
	"hits",
	RIGHT_OWNER,
	COST_SCAN,
	RESULT_PAGES,
	PARAMETERS({ "list", TYPE_LIST, .required = true }, PAGE_PARAMETERS),
	run_hits,
	.hosts_may_ask = true,
};

static int add_rows(json_t *hits, const json_t *rows, struct error *err)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const char *name = json_get_text(row, "name").data;
		const json_t *old = json_object_get(hits, name);
		uint64_t count = json_get_count(old, "count") + json_get_count(row, "count");
		uint64_t last = larger(json_get_count(old, "last"), json_get_count(row, "last"));

		if (json_object_set_new(hits, name,
					json_pack("{sI sI}", "count", (json_int_t)count, "last", (json_int_t)last)) < 0)
			return error_no_memory(err);
	}
	return 0;
}

int other_hits_fetch(const struct request *request, json_t **hits_r, struct error *err)
{
	AUTO(json_decrefp)
	json_t *given = json_pack("{ss si}", "list", request_string(request, "list"), "limit", INT_MAX);
	AUTO(site_close) struct site site = { 0 };

	*hits_r = json_object();
	if (site_open(&site, request, given, err) < 0)
		return -1;
	json_object_del(site.cursors, host_id_format(site.survey.hosts[0].id).text);
	while (json_object_size(site.cursors)) {
		if (site_ask(&site, &hits_request, err) < 0)
			return -1;
		for (size_t i = 0; i < site.survey.count; i++)
			if (add_rows(*hits_r, json_object_get(site.survey.hosts[i].answer, "items"), err) < 0)
				return -1;
	}
	return site_note_missing(&site.survey, request->reply, err);
}

void other_hits_add(const json_t *hits, struct slice scope, struct slice entry, struct hit_count *count)
{
	const json_t *other = json_object_size(hits) ? json_object_get(hits, hits_name(scope, entry).text) : NULL;

	count->count += json_get_count(other, "count");
	count->last = larger(count->last, json_get_count(other, "last"));
}
