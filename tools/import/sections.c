#include "tools/import/sections.h"

#include "base/words.h"

/* Followed by the setting, the list's name or NO_LIST, and the restriction. */
#define PLACE_MARK "#|"
#define NO_LIST "-"
#define LINE_WIDTH 100

static void write_word(struct buf *out, size_t *line_start, struct slice word)
{
	if (out->len - *line_start + word.len >= LINE_WIDTH) {
		buf_append_string(out, "\n   ");
		*line_start = out->len;
	}
	buf_printf(out, " %.*s", SLICE_ARGS(word));
}

static bool is_first_to_exempt(const struct plan *plan, const struct restrictions *list,
			       const struct smtpd_service *service)
{
	for (const struct smtpd_service *earlier = plan->site.services; earlier < service; earlier++)
		if (earlier->port == service->port)
			return false;
	return service->port && !plan_port_uses(plan, list, service->port);
}

static void write_exemptions(const struct plan *plan, const struct restrictions *list, const struct restriction *table,
			     struct buf *out)
{
	size_t line_start = out->len;

	buf_append_string(out, "exempt = local");
	if (plan_follows(list, table, "permit_sasl_authenticated"))
		write_word(out, &line_start, slice_of("authenticated"));
	for (size_t i = 0; i < plan->site.service_count; i++)
		if (is_first_to_exempt(plan, list, &plan->site.services[i]))
			buf_printf(out, " port:%u", plan->site.services[i].port);
	if (plan_follows(list, table, "permit_mynetworks"))
		for (struct slice rest = buf_slice(&plan->site.networks), word; slice_next_word(&rest, " ", &word);)
			write_word(out, &line_start, word);
	buf_append_char(out, '\n');
}

static void write_section(const struct plan *plan, const struct restrictions *list, const struct restriction *table,
			  const char *after, struct buf *out)
{
	buf_printf(out, "\n[list %s]\ncheck = %s\naction = map\n", table->list, role_type(table->table.role)->name);
	/* Without a section the list would go on acting, since it remembers its action. */
	if (!restriction_moves(table)) {
		buf_append_string(out, "# Its table is left to Postfix now.\nshadow = yes\n");
		return;
	}
	buf_printf(out, "source = %s\nformat = %s\nforce = yes\nallow-wide = yes\n", table->table.path,
		   table->table.format);
	if (table->table.no_subdomains)
		buf_append_string(out, "subdomains = no\n");
	if (after)
		buf_printf(out, "after = %s\n", after);
	write_exemptions(plan, list, table, out);
}

static void write_list(const struct plan *plan, const struct restrictions *list, struct buf *out)
{
	const struct restriction *end = list->items + list->count, *item = list->items;
	const char *after = NULL;

	while (item < end && !item->list[0])
		item++;
	if (item == end)
		return;
	buf_append_char(out, '\n');
	for (item = list->items; item < end; item++)
		buf_printf(out, PLACE_MARK " %s %s %s\n", list->setting, item->list[0] ? item->list : NO_LIST,
			   item->typed);
	for (item = list->items; item < end; item++) {
		if (item->list[0])
			write_section(plan, list, item, after, out);
		if (restriction_moves(item))
			after = item->list;
	}
}

void sections_write(const struct plan *plan, struct buf *out)
{
	buf_printf(out,
		   "# `bloomgate import postfix` writes this file anew each time that it runs.\n"
		   "# The lines that start with " PLACE_MARK " tell it where each table stood in main.cf.\n\n"
		   "[milter]\nrecipient-delimiter = %.*s\n",
		   SLICE_ARGS(site_setting(&plan->site, "recipient_delimiter")));
	for (size_t i = 0; i < PLAN_STAGES; i++)
		write_list(plan, &plan->lists[i], out);
}

static bool is_same(const struct restriction *a, const struct restriction *b)
{
	return restriction_is(a, b->name) && slice_equal(slice_of(a->argument), slice_of(b->argument));
}

/* The last restriction of the list is a recalled one. Returns the place after it, or `from` if it has gone. */
static size_t place_recalled(struct restrictions *list, size_t from, const char *name)
{
	size_t last = list->count - 1, place = from;

	while (place < last && !is_same(&list->items[place], &list->items[last]))
		place++;
	if (place == last && *name) {
		list->items[last].was_removed = true;
		restrictions_move_last(list, place = from);
	} else {
		restrictions_drop_last(list);
		if (place == last)
			return from;
	}
	slice_copy(slice_of(name), list->items[place].list, sizeof(list->items[place].list));
	return place + 1;
}

static int recall_list(const char *dir, struct restrictions *list, struct slice text, const struct config *config,
		       struct error *err)
{
	size_t from = 0;

	for (struct slice line; take_line(&text, &line);) {
		char name[LIST_NAME_MAX + 1];
		size_t count = list->count;

		if (!slice_is_word(take_word(&line), PLACE_MARK) || !slice_is_word(take_word(&line), list->setting))
			continue;
		slice_copy(take_word(&line), name, sizeof(name));
		if (restrictions_parse(list, dir, line, err) < 0)
			return -1;
		while (list->count > count + 1)
			restrictions_drop_last(list);
		if (list->count == count)
			continue;
		bool has_list = config_find_list(config, name) && restriction_is_table(&list->items[count]);

		from = place_recalled(list, from, has_list ? name : "");
	}
	return 0;
}

int sections_recall(struct plan *plan, struct slice text, const struct config *config, struct error *err)
{
	for (size_t i = 0; i < PLAN_STAGES; i++)
		if (recall_list(plan->site.dir, &plan->lists[i], text, config, err) < 0)
			return -1;
	return 0;
}
