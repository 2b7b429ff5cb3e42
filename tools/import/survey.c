#include "tools/import/survey.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/io.h"
#include "base/words.h"
#include "blocklist/mail/role.h"
#include "blocklist/mail/rule.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/source.h"

#define SHOWN_MAX 100

static const struct verb {
	const char *words;
	unsigned powers;
	bool needs_postfix;
} verbs[] = {
	{ "ok permit relay", CAN_PERMIT },
	{ "dunno warn info", 0 },
	{ "reject defer", CAN_STOP },
	{ "discard", CAN_STOP | CAN_DISCARD },
	{ "hold prepend", CAN_ALTER },
	{ "filter redirect bcc", CAN_ALTER, true },
	{ "defer_if_permit defer_if_reject", CAN_STOP, true },
};

struct reading {
	const struct surveyed *table;
	struct survey *survey;
};

/* NULL for a restriction. */
static const struct verb *find_verb(struct slice action)
{
	struct slice rest = action, word = take_word(&rest);

	if (is_number(action))
		word = slice_of("ok");
	else if (word.len == 3 && is_number(word) && ascii_is_among(word.data[0], "45"))
		word = slice_of("reject");
	for (size_t i = 0; i < COUNT_OF(verbs); i++)
		if (is_one_of(word, verbs[i].words))
			return &verbs[i];
	return NULL;
}

int survey_action(struct slice action, struct survey *survey, struct error *err)
{
	const struct verb *verb = find_verb(action);
	struct slice rest = action, word = take_word(&rest);

	survey->has_reject |= slice_is_word(word, "reject");
	survey->has_defer |= slice_is_word(word, "defer");
	if (verb) {
		survey->powers |= verb->powers;
		return 0;
	}
	if (!survey->restrictions)
		survey->restrictions = json_object();
	if (json_object_setn_new_nocheck(survey->restrictions, action.data, action.len, json_true()) < 0)
		return error_no_memory(err);
	return 0;
}

static struct slice cut(struct slice text)
{
	return slice_make(text.data, smaller(text.len, SHOWN_MAX));
}

static int take_action(const struct reading *reading, uint64_t line, struct slice action, struct error *err)
{
	struct buf *obstacle = &reading->survey->obstacle;
	const struct verb *verb = find_verb(action);
	struct slice rest = action, word = cut(take_word(&rest));
	struct rule rule;
	const char *cause = rule_parse(action, &rule);

	if (obstacle->len)
		return survey_action(action, reading->survey, err);
	if (!verb)
		buf_printf(obstacle,
			   "line %" PRIu64 " has the action `%.*s`, a restriction or class that only Postfix can apply",
			   line, SLICE_ARGS(word));
	else if (verb->needs_postfix)
		buf_printf(obstacle, "line %" PRIu64 " has the action %.*s, which a milter cannot take", line,
			   SLICE_ARGS(word));
	else if ((verb->powers & CAN_DISCARD) && role_is(reading->table->role, TRAIT_RECIPIENT))
		buf_printf(obstacle,
			   "line %" PRIu64 " has DISCARD, which in Postfix drops the mail for the other recipients too",
			   line);
	else if (cause)
		buf_printf(obstacle, "line %" PRIu64 " cannot be loaded: %s", line, cause);
	return survey_action(action, reading->survey, err);
}

static int take_item(void *context, const struct feed_item *item, struct error *err)
{
	const struct reading *reading = context;
	struct survey *survey = reading->survey;

	if (!item->skipped) {
		struct pattern_line rule = rule_item_line(item);

		/* Postfix folds the case of an address too, but not of a name. */
		if (role_is(reading->table->role, TRAIT_HOST) && !survey->obstacle.len &&
		    memmem(rule.regex.data, rule.regex.len, "(?-i", 4))
			buf_printf(&survey->obstacle,
				   "line %" PRIu64 " minds the case of a name, which a list does not see", item->line);
		return rule.op == PATTERN_MATCH || rule.op == PATTERN_MISMATCH
			       ? take_action(reading, item->line, rule.rule, err)
			       : 0;
	}
	if (!item->inert) {
		survey->powers = CAN_DO_ANYTHING;
		if (!survey->obstacle.len)
			buf_printf(&survey->obstacle, "line %" PRIu64 " cannot be loaded: %s", item->line,
				   item->skipped);
		return 0;
	}
	if (survey->idle_count++ >= SURVEY_LINES_MAX)
		return 0;
	return json_push(survey->idle,
			 json_pack("{s:I, s:o, s:o}", "line", (json_int_t)item->line, "text",
				   json_text(cut(item->text)), "cause", json_text(slice_of(item->skipped))),
			 err);
}

static int read_table(int fd, struct reading *reading, struct error *err)
{
	const struct surveyed *table = reading->table;
	const struct feed_options options = { .format = table->format,
					      .force = true,
					      .roles = table->role,
					      .is_map = true,
					      .no_subdomains = table->no_subdomains };
	const struct load_input input = { fd, table->path };
	AUTO(source_close) struct source *source = NULL;
	struct source_chunk scratch = { 0 };
	const struct source_chunk *chunk;
	int result = source_open(&input, 1, &options, 0, &source, err);

	while (result == 0 && (result = source_next(source, &scratch, &chunk, err)) > 0)
		result = feed_chunk_each(&chunk->chunk, take_item, reading, err);
	feed_chunk_free(&scratch.chunk);
	return result;
}

int survey_table(const struct surveyed *table, struct survey *survey, struct error *err)
{
	struct error failure;

	if (!(survey->idle = json_array()))
		return error_no_memory(err);
	int fd = io_open_input(table->path, &failure);

	if (fd < 0 || read_table(fd, &(struct reading){ table, survey }, &failure) < 0) {
		survey->powers = CAN_DO_ANYTHING;
		buf_clear(&survey->obstacle);
		buf_printf(&survey->obstacle, "its text cannot be read: %s", failure.text);
	}
	if (fd >= 0)
		close(fd);
	return buf_check(&survey->obstacle, err);
}

void survey_free(struct survey *survey)
{
	json_decref(survey->restrictions);
	json_decref(survey->idle);
	buf_free(&survey->obstacle);
	*survey = (struct survey){ 0 };
}
