#include "blocklist/service/core/request.h"

#include <stdio.h>

#include "blocklist/service/core/receipt.h"

#define PAGE_ROWS 100
#define PAGE_ROWS_MAX 1000

int request_open(struct request *request, const struct request_type *type, json_t *given, struct error *err)
{
	struct db *db = request->service->db;

	request->type = type;
	request->given = json_incref(given);
	if (caller_check(&request->caller, type->needs, err) < 0 ||
	    parameters_read(type->parameters, &request->caller, given, env_now(db_env(db)), &request->parameters, err) <
		    0)
		return -1;
	if (request_text(request, "author").len + strlen(request->caller.name) + strlen(" ()") > LISTING_NAME_MAX &&
	    request_text(request, "author").len)
		return error_code(err, EINVAL, "the name of the author is over %d bytes", LISTING_NAME_MAX);
	/* A change that held a view would keep the old lists in memory while it waits its turn. */
	request->view = type->cost < COST_CHANGE ? db_view(db) : NULL;
	return request_answer(request, json_object(), err);
}

void request_close(struct request *request)
{
	json_decref(request->given);
	json_decref(request->parameters);
	json_decref(request->reply);
	request->given = request->parameters = request->reply = NULL;
	view_release(&request->view);
}

int request_give(const struct request *request, json_t *row, struct error *err)
{
	int result = row ? request->take(request->context, row, err) : error_no_memory(err);

	json_decref(row);
	return result;
}

int request_answer(struct request *request, json_t *reply, struct error *err)
{
	json_decref(request->reply);
	return (request->reply = reply) ? 0 : error_no_memory(err);
}

static int append_row(void *rows, json_t *row, struct error *err)
{
	return json_push(rows, json_incref(row), err);
}

static int collect_rows(struct request *request, struct error *err)
{
	if (request_answer(request, json_pack("{s[]}", "items"), err) < 0)
		return -1;
	request->take = append_row;
	request->context = json_object_get(request->reply, "items");
	return request->type->run(request, err);
}

static int collect_page(struct request *request, struct error *err)
{
	json_int_t limit = (json_int_t)smaller(request_number_or(request, "limit", PAGE_ROWS), PAGE_ROWS_MAX);

	if (!limit)
		return error_code(err, EINVAL, "'limit' must be a number from 1 to %d", PAGE_ROWS_MAX);
	if (json_merge(request->parameters, json_pack("{sI}", "limit", limit), err) < 0 ||
	    collect_rows(request, err) < 0 || buf_check(request->next, err) < 0)
		return -1;
	return json_merge(request->reply, json_pack("{so}", "next", json_text_or_null(buf_slice(request->next))), err);
}

static int run(struct request *request, struct error *err)
{
	return request->type->shape == RESULT_PAGES  ? collect_page(request, err)
	       : request->type->shape == RESULT_ROWS ? collect_rows(request, err)
						     : request->type->run(request, err);
}

int request_call(struct service *service, struct caller caller, const struct request_type *type, json_t *given,
		 json_t **reply_r, struct error *err)
{
	AUTO(buf_free) struct buf next = { 0 };
	AUTO(request_close) struct request request = { service, caller, .next = &next };
	int done = receipt_find(&request, err);

	if (done < 0 || (!done && (request_open(&request, type, given, err) < 0 || run(&request, err) < 0)))
		return -1;
	*reply_r = json_incref(request.reply);
	return 0;
}

struct user_name request_author(const struct request *request)
{
	struct slice name = slice_trim(request_text(request, "author"));
	struct user_name author;

	snprintf(author.text, sizeof(author.text), name.len ? "%.*s (%s)" : "%.*s%s", SLICE_ARGS(name),
		 request->caller.name);
	return author;
}
