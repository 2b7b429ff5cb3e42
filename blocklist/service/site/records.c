/*
 * The merged audit trail. A record's place is the same on every host, so each is asked for a page from one cursor. Only
 * the rows before the first place at which some host has stopped are sure to be next.
 */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/site/ask.h"
#include "blocklist/service/site/merge.h"
#include "blocklist/service/site/packed.h"

struct row {
	struct audit_place place;
	struct audit_record record;
	const char *host;
};

struct merge {
	struct request *request;
	const struct request_type *type;
	struct site site;
	struct arena arena; /* for one page */
	struct row *rows;
	size_t count, capacity;
	struct audit_place next; /* empty after the last page */
	uint64_t left;
};

static void merge_free(struct merge *merge)
{
	site_close(&merge->site);
	arena_free(&merge->arena);
	free(merge->rows);
}

static int newest_first(const void *a, const void *b)
{
	return strcmp(((const struct row *)b)->place.text, ((const struct row *)a)->place.text);
}

/* Returns 0 if the page is malformed. */
static int take_page(struct merge *merge, const struct survey_host *host, struct error *err)
{
	const char *from = json_get_string(merge->site.parameters, "cursor"),
		   *next = json_get_string(host->answer, "next");
	struct audit_record record;
	const json_t *row;
	size_t i;

	if (next && (strlen(next) + 1 != sizeof(merge->next.text) || !consists_of(slice_of(next), "0123456789abcdef") ||
		     (from && strcmp(next, from) >= 0)))
		return 0;
	json_array_foreach(json_object_get(host->answer, "items"), i, row) {
		if (!packed_record_read(row, merge->request->caller.scope, &merge->arena, &record))
			return arena_check(&merge->arena, err);
		if (array_reserve(&merge->rows, &merge->capacity, merge->count + 1, sizeof(*merge->rows), err) < 0)
			return -1;
		merge->rows[merge->count++] = (struct row){ audit_place_of(record.id), record, host->name };
	}
	if (next && strcmp(next, merge->next.text) > 0)
		slice_copy(slice_of(next), merge->next.text, sizeof(merge->next.text));
	return 1;
}

static int gather_page(struct merge *merge, const char *cursor, struct error *err)
{
	struct site *site = &merge->site;

	if (json_merge(site->parameters, json_pack("{ss* sI}", "cursor", cursor, "limit", (json_int_t)merge->left),
		       err) < 0)
		return -1;
	arena_free(&merge->arena);
	merge->count = 0;
	merge->next.text[0] = '\0';
	if (site_ask(site, merge->type, err) < 0)
		return -1;
	for (struct survey_host *host = site->survey.hosts; host < site->survey.hosts + site->survey.count; host++) {
		size_t before = merge->count;
		int taken = take_page(merge, host, err);

		if (taken < 0 || json_object_set_new(site->cursors, host_id_format(host->id).text, json_null()) < 0)
			return taken < 0 ? -1 : error_no_memory(err);
		if (taken)
			continue;
		merge->count = before;
		survey_skip(&site->survey, host, "it is no page of verdicts");
	}
	if (merge->count)
		qsort(merge->rows, merge->count, sizeof(*merge->rows), newest_first);
	return 0;
}

static json_t *row_json(const struct row *row, bool confined)
{
	return json_with(audit_record_json(&row->record, confined), json_pack("{ss}", "host", row->host));
}

static int give_page(struct merge *merge, struct error *err)
{
	for (size_t i = 0; i < merge->count && strcmp(merge->rows[i].place.text, merge->next.text) > 0; i++) {
		/* A host that was restored from another's backup has its records too. */
		if (i && newest_first(&merge->rows[i], &merge->rows[i - 1]) == 0)
			continue;
		if (!merge->left) {
			merge->next = merge->rows[i].place;
			break;
		}
		merge->left--;
		if (request_give(merge->request, row_json(&merge->rows[i], merge->request->caller.scope.len), err) < 0)
			return -1;
	}
	return 0;
}

int site_merge_records(struct request *request, const struct request_type *type, struct error *err)
{
	const uint64_t limit = request_number_or(request, "limit", INT64_MAX);
	AUTO(merge_free) struct merge merge = { request, type, .left = limit };

	if (site_open(&merge.site, request, request->given, err) < 0)
		return -1;
	for (const char *cursor = request_string(request, "cursor"); merge.left; cursor = merge.next.text) {
		if (gather_page(&merge, cursor, err) < 0 || give_page(&merge, err) < 0)
			return -1;
		if (request->next)
			buf_append_string(request->next, merge.next.text);
		if (request->next || !merge.next.text[0])
			break;
	}
	return site_note_missing(&merge.site.survey, request->reply, err) < 0 ? -1 : merge.left < limit;
}
