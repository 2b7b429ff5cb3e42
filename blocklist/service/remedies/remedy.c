#include "blocklist/service/remedies/remedy.h"

#include <stdlib.h>

static void remedy_free(struct remedy *remedy)
{
	arena_free(&remedy->arena);
	free(remedy->steps);
}

static int check_widths(const struct remedy *remedy, struct transaction *transaction, const char **wide_r,
			struct error *err)
{
	for (const struct listing *step = remedy->steps; step < remedy->steps + remedy->step_count; step++) {
		struct entry entry;
		const char *wide;

		if (listing_parse_for(step->entry, step->roles, &entry, err) < 0 ||
		    transaction_check_width(transaction, &remedy->request->caller, step, &entry, &wide, err) < 0)
			return -1;
		*wide_r = *wide_r ? *wide_r : wide;
	}
	return 0;
}

static int put_step(struct transaction *transaction, const struct change_record *change, struct listing step,
		    struct error *err)
{
	const struct list list = view_find_or_default(transaction->view, step.list.data);
	AUTO(buf_free) struct buf covered = { 0 };
	struct listing last;
	int found = listing_batch_last(&transaction->listing_batch, &step, &last, err);

	if (found > 0 && step.expires && list_suits(&list, &last))
		listing_cover(&covered, last, step.expires);
	step.covered = buf_slice(&covered);
	if (found < 0 || buf_check(&covered, err) < 0 ||
	    listing_batch_validate(&transaction->listing_batch, &step, err) < 0)
		return -1;
	return transaction_put(transaction, change, step, found ? &last : NULL, err);
}

static json_t *reply_json(const struct remedy *remedy, const char *message, const char *wide, uint64_t id)
{
	json_t *changes = json_array();

	for (const struct listing *step = remedy->steps; step < remedy->steps + remedy->step_count; step++)
		changes = json_then(changes, json_pack("{ss so so so}", "verb", listing_verb_name(step->verb), "list",
						       json_text(step->list), "entry", json_text(step->entry), "for",
						       json_text_or_null(step->scope)));
	return json_pack("{sb sb ss so so so so so? so s[] sn ss?}", "done", true, "dry_run",
			 request_flag(remedy->request, "dry_run"), "action", action_name(remedy->worst.verdict.action),
			 "subject", json_text_or_null(remedy->target.entry), "for",
			 json_text_or_null(remedy->target.scope), "expires", json_moment(remedy->model.expires),
			 "changes", changes, "change", id ? json_integer((json_int_t)id) : NULL, "message",
			 json_text(slice_of(message)), "notes", "suggests", "wide", wide);
}

/* The request itself succeeds, so that the reply can say what is in the way. */
static int refuse(struct remedy *remedy, const struct view *view, const char *message, const char *needs,
		  const char *wide, struct error *err)
{
	const struct verdict *obstacle = &remedy->obstacle.verdict;

	if (remedy_give_up(remedy, view, err) < 0)
		return -1;
	return json_merge(
		remedy->request->reply,
		json_with(reply_json(remedy, message, wide, 0),
			  json_pack("{sb ss? so?}", "done", false, "needs", needs, "obstacle",
				    remedy->obstacle.probe && obstacle->list ? verdict_json(obstacle) : NULL)),
		err);
}

/* Another host of the fleet may have forgotten the entry while this one was cut off. */
static int repeat_block(const struct remedy *remedy, struct transaction *transaction, struct error *err)
{
	const struct listing wanted = { .list = slice_of(remedy_block_list(remedy)),
					.entry = remedy->target.entry,
					.scope = remedy->target.scope };
	struct listing last;
	int found = listing_batch_last(&transaction->listing_batch, &wanted, &last, err);

	return found > 0 && last.verb == LISTING_ADD ? transaction_repeat(transaction, &last, err) : -(found < 0);
}

static int carry_out(struct remedy *remedy, struct transaction *transaction, const struct change_record *change,
		     const char *wide, struct error *err)
{
	uint64_t id;

	for (size_t i = 0; i < remedy->step_count; i++)
		if (put_step(transaction, change, remedy->steps[i], err) < 0)
			return -1;
	if (remedy->blocks && !remedy->step_count && transaction->view->config->fleet_url && !transaction->is_dry_run &&
	    repeat_block(remedy, transaction, err) < 0)
		return -1;
	if (transaction_end(transaction, &id, err) < 0)
		return -1;
	remedy->header_in_doubt &= remedy->target.lacks_header && !remedy->target.is_domain;
	return json_merge(
		remedy->request->reply,
		json_with(reply_json(remedy, remedy_explain_result(remedy), wide, transaction->is_dry_run ? 0 : id),
			  json_pack("{so ss?}", "notes", remedy_notes(remedy), "suggests",
				    remedy->header_in_doubt ? "domain" : NULL)),
		err);
}

/* A change is known by its first entry. */
static void put_subject_first(struct remedy *remedy)
{
	for (size_t i = 0; i < remedy->step_count; i++) {
		const struct listing step = remedy->steps[i];

		if (slice_equal(step.entry, remedy->target.entry)) {
			remedy->steps[i] = remedy->steps[0];
			remedy->steps[0] = step;
			return;
		}
	}
}

static int plan(void *context, struct transaction *transaction, struct error *err)
{
	struct remedy *remedy = context;
	const struct request *request = remedy->request;
	const struct view *view = transaction->view;
	const struct user_name author = request_author(request);
	struct change_record change = transaction_begin(transaction, request->type->name, slice_of(author.text),
							request_text(request, "reason"));
	const char *wide = NULL, *needs = NULL, *objection = NULL;

	transaction->is_dry_run = request_flag(request, "dry_run");
	change.scope = remedy->target.scope;
	remedy->step_count = 0;
	remedy->model = (struct listing){ .allow_wide = request_flag(request, "allow_wide"),
					  .clock = change.time,
					  .expires = request_number(request, "expires"),
					  .author = change.author,
					  .reason = change.reason };
	if (remedy_plan(remedy, view, err) < 0 ||
	    (!remedy->obstacle.probe && check_widths(remedy, transaction, &wide, err) < 0))
		return -1;
	put_subject_first(remedy);
	if (remedy->blocks)
		objection = remedy_objection(remedy, view, wide, &needs);
	if (remedy->obstacle.probe && (!objection || needs)) {
		needs = NULL;
		objection = remedy_explain_obstacle(remedy, view, &needs);
	}
	return objection ? refuse(remedy, view, objection, needs, wide, err)
			 : carry_out(remedy, transaction, &change, wide, err);
}

static int run(struct request *request, bool blocks, struct error *err)
{
	AUTO(remedy_free) struct remedy remedy = { request, blocks };

	if (request_flag(request, "allow_wide") && scope_level(request_text(request, "for")) != LEVEL_MAILBOX &&
	    caller_check(&request->caller, RIGHT_ADMIN, err) < 0)
		return -1;
	return remedy_read_target(&remedy, err) < 0 ? -1 : transaction_alone(request, plan, &remedy, err);
}

static int run_let_through(struct request *request, struct error *err)
{
	return run(request, false, err);
}

static int run_block(struct request *request, struct error *err)
{
	return run(request, true, err);
}

static const struct parameter parameters[] = {
	{ "query", .required = true },
	{ "for", TYPE_SCOPE },
	{ "domain", TYPE_FLAG },
	{ "reason", TYPE_REASON },
	{ "expires", TYPE_EXPIRY },
	{ "allow_wide", TYPE_FLAG },
	{ "dry_run", TYPE_FLAG },
	{ "author", .needs = RIGHT_OWNER },
	{ 0 },
};

const struct request_type let_through_request = {
	"let-through", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_let_through,
};

const struct request_type block_request = {
	"block", RIGHT_WRITE, COST_CHANGE, RESULT_OBJECT, parameters, run_block,
};
