/* From the hits that a judge has gathered to a verdict, with and without proof of the sender. */
#include "blocklist/verdict/judge_state.h"

/* ACTION_MAP stands for a failed lookup. */
static enum action fate_of(const struct verdict *verdict)
{
	return verdict_in_doubt(verdict)         ? ACTION_MAP
	       : verdict->action == ACTION_ALLOW ? ACTION_ACCEPT
						 : verdict->action;
}

void judge_part(struct judge *judge, enum part part, struct verdict *verdict_r, struct buf *headers)
{
	struct weighing *weighing = &judge->weighing;
	struct verdict otherwise;

	if (judge->out_of_memory) {
		error_fill(&judge->lookup.failure, ENOMEM, "out of memory");
		*verdict_r = (struct verdict){ .failed_action = ACTION_REJECT, .failure = weighing->failure };
		return;
	}
	weighing->part = part;
	weighing->headers = headers;
	weighing->proved = judge->needs_no_proof || judge->spf == SPF_UNASKED || judge->spf == SPF_PASS;
	precedence_decide(weighing, verdict_r);
	weighing->headers = NULL;
	if (!weighing->proof_counts || judge->needs_no_proof)
		return;
	weighing->proved = !weighing->proved;
	precedence_decide(weighing, &otherwise);
	verdict_r->turns_on_proof = fate_of(verdict_r) != fate_of(&otherwise);
	verdict_r->awaits_proof = verdict_r->turns_on_proof && judge->spf == SPF_TEMPERROR &&
				  verdict_r->action >= ACTION_QUARANTINE && verdict_r->action != ACTION_ALLOW;
	if (verdict_r->awaits_proof)
		verdict_r->action = ACTION_TEMPFAIL;
}

void judge_prove(struct judge *judge, enum spf_result spf, struct verdict *verdict_r)
{
	judge->spf = spf;
	judge_part(judge, PART_WHOLE, verdict_r, NULL);
}

enum lift judge_conflict(struct judge *judge, struct verdict *block_r, struct verdict *allow_r)
{
	judge->weighing.part = PART_WHOLE;
	judge->weighing.proved = false;

	const struct hit *block = judge->out_of_memory ? NULL : precedence_decide(&judge->weighing, block_r);

	*allow_r = (struct verdict){ ACTION_ACCEPT };
	if (!block || !block->allow)
		return LIFT_NO_ALLOW;
	precedence_take(&judge->weighing, block->allow, allow_r);
	return block->lift;
}

bool judge_minds_recipient(const struct judge *judge)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; i < judge->hits.len / sizeof(*hits); i++)
		if (role_is(hits[i].role, TRAIT_BORROWED) && !hits[i].failed)
			return true;
	return judge->weighing.proof_counts;
}

bool judge_find_ok(const struct judge *judge, struct verdict *verdict_r)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; !judge->out_of_memory && i < judge->hits.len / sizeof(*hits); i++) {
		if (hits[i].is_ok) {
			precedence_take(&judge->weighing, &hits[i], verdict_r);
			return true;
		}
	}
	return false;
}

void judge_each_hit(const struct judge *judge, hit_visitor *visit, void *context)
{
	const struct hit *hits = (const struct hit *)judge->hits.data;

	for (size_t i = 0; !judge->out_of_memory && i < judge->hits.len / sizeof(*hits); i++)
		if (!hits[i].failed)
			visit(context, hits[i].list->settings.name, span_in(&judge->texts, hits[i].listed_for),
			      span_in(&judge->texts, hits[i].entry));
}

void judge_other_headers(const struct judge *judge, struct slice from, struct slice deciding,
			 struct slice others_r[OTHER_HEADERS_MAX])
{
	const struct hit *hits = (const struct hit *)judge->hits.data;
	size_t count = 0;

	others_r[0] = others_r[1] = slice_of("");
	for (size_t i = 0; !judge->out_of_memory && count < OTHER_HEADERS_MAX && i < judge->hits.len / sizeof(*hits);
	     i++)
		if (role_is(hits[i].role, TRAIT_IN_HEADER) && !hits[i].failed && hits[i].action != ACTION_ACCEPT &&
		    hits[i].action != ACTION_ALLOW && !slice_equal(hits[i].value, from) &&
		    !slice_equal(hits[i].value, deciding) && !slice_equal(hits[i].value, others_r[0]))
			others_r[count++] = hits[i].value;
}
