#include "tools/import/survey.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/io.h"
#include "base/words.h"
#include "blocklist/mail/rule.h"
#include "tools/import/postconf.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/source.h"

#define SHOWN_MAX 100

struct reading {
	const struct list_config *list;
	const json_t *settings;
	struct survey *survey;
};

/* Whether those restrictions, or the classes among them, have one that permits, or a table that may. */
static bool permits(const json_t *settings, struct slice restrictions, int depth)
{
	char name[256];

	for (struct slice word; depth && postconf_next_word(&restrictions, &word);)
		if (slice_starts_with_word(word, "permit") || slice_is_word(after_last(word, '_'), "access") ||
		    (slice_copy(word, name, sizeof(name)) &&
		     permits(settings, json_get_text(settings, name), depth - 1)))
			return true;
	return false;
}

static const char *obstacle_in(const struct reading *reading, const struct feed_item *item)
{
	struct slice action = rule_item_line(item).rule;
	struct rule rule;

	rule_parse_as_postfix(action, &rule);
	if (rule.is_restriction && item->form == ITEM_PATTERN && rule_has_group(action))
		return "what the pattern matches would choose the restriction";
	if (rule.is_restriction && reading->list->reverse_name && permits(reading->settings, action, 8))
		return "its restrictions can permit mail, which Postfix forbids only to a table of unverified names";
	return NULL;
}

static int take_item(void *context, const struct feed_item *item, struct error *err)
{
	const struct reading *reading = context;
	struct survey *survey = reading->survey;
	const char *cause = item->skipped ? item->skipped : obstacle_in(reading, item);

	survey->entries += !cause && !item->uncounted && item->form != ITEM_TRAITS;
	if (cause && !item->inert && !survey->obstacle.len)
		buf_printf(&survey->obstacle, "a list cannot answer as its line %" PRIu64 " does: %s", item->line,
			   cause);
	if (!item->inert || survey->idle_count++ >= SURVEY_LINES_MAX)
		return 0;
	return json_push(survey->idle,
			 json_pack("{s:I, s:o, s:o}", "line", (json_int_t)item->line, "text",
				   json_text(slice_make(item->text.data, smaller(item->text.len, SHOWN_MAX))), "cause",
				   json_text(slice_of(cause))),
			 err);
}

static int read_table(int fd, struct reading *reading, struct error *err)
{
	const struct list_config *list = reading->list;
	const struct feed_options options = { .format = list->format,
					      .force = true,
					      .encoding = list->encoding,
					      .roles = list->roles,
					      .is_map = true,
					      .no_subdomains = !list->subdomains,
					      .by_name = true,
					      .is_table = true,
					      .null_key = list->postfix.null_key };
	const struct load_input input = { fd, list->source };
	AUTO(source_close) struct source *source = NULL;
	struct source_chunk scratch = { 0 };
	const struct source_chunk *chunk;
	int result = source_open(&input, 1, &options, 0, &source, err);

	while (result == 0 && (result = source_next(source, &scratch, &chunk, err)) > 0)
		result = feed_chunk_each(&chunk->chunk, take_item, reading, err);
	feed_chunk_free(&scratch.chunk);
	return result;
}

int survey_table(const struct list_config *list, const json_t *settings, struct survey *survey, struct error *err)
{
	int fd = (survey->idle = json_array()) ? io_open_input(list->source, err) : error_no_memory(err);
	int result = fd < 0 ? -1 : read_table(fd, &(struct reading){ list, settings, survey }, err);

	if (fd >= 0)
		close(fd);
	return result < 0 ? -1 : buf_check(&survey->obstacle, err);
}

void survey_free(struct survey *survey)
{
	json_decref(survey->idle);
	buf_free(&survey->obstacle);
	*survey = (struct survey){ 0 };
}
