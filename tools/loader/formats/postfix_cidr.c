/* Postfix's cidr tables. The first line that matches counts, so what earlier lines cover is left out of later ones. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/mail/role.h"
#include "tools/loader/content/rule_items.h"
#include "tools/loader/formats/postfix_lines.h"
#include "tools/loader/formats/postfix_network.h"
#include "tools/loader/formats/seen_keys.h"

#define DEPTH_MAX 32

struct cidr_table {
	struct logical_line line;
	struct seen_keys seen;
	struct prefixes prefixes; /* of those seen */
	struct buf regions[DEPTH_MAX + 1]; /* what the open conditions leave */
	size_t depth;
	struct buf parts;
};

static int cidr_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct cidr_table *table = parse->state;

	if (!chosen)
		return 0;
	if (!role_is(parse->options->roles, TRAIT_IP) && !parse->options->is_table)
		return error_set(parse->sink.err,
				 "a cidr table holds networks, so it needs a list that checks the client");
	region_everything(&table->regions[0]);
	return buf_check(&table->regions[0], parse->sink.err) < 0 ? -1 : 1;
}

static bool is_covered(const struct cidr_table *table, const struct network *network)
{
	for (unsigned prefix = 0; prefix <= network->prefix; prefix++) {
		if (!prefixes_have(&table->prefixes, network, prefix))
			continue;
		struct network wide = network_widen(*network, prefix);

		if (network_contains(&wide, network) && seen_keys_has(&table->seen, slice_make(&wide, sizeof(wide))))
			return true;
	}
	return false;
}

static int emit_parts(struct cidr_table *table, struct slice line, struct slice action, struct sink *sink)
{
	bool emitted = false;
	struct entry entry;

	for (size_t i = 0; i < region_count(&table->parts); i++) {
		const struct network *part = region_at(&table->parts, i);

		if (is_covered(table, part))
			continue;
		entry_set(&entry, ENTRY_NETWORK, slice_of(network_text(part).text));
		prefixes_add(&table->prefixes, &entry);
		if (seen_keys_add(&table->seen, slice_make(part, sizeof(*part)), sink->err) < 0 ||
		    sink_rule(sink, entry_slice(&entry), action, !emitted) < 0)
			return -1;
		emitted = true;
	}
	if (emitted)
		return 0;
	return sink_inert(sink, line,
			  table->parts.len ? "an earlier line covers it"
					   : "the `if` around it leaves none of its addresses");
}

/* Fills `out` with what the network at the front of `rest` leaves of the present region. Returns NULL or a cause. */
static const char *take_condition(const struct cidr_table *table, struct slice *rest, struct buf *out)
{
	bool inside = take_negations(rest);
	struct network network;
	const char *cause = postfix_network_parse(take_word(rest), &network);

	*rest = slice_trim(*rest);
	buf_clear(out);
	if (!cause)
		region_restrict(&table->regions[table->depth], &network, inside, out);
	return cause;
}

static int take_if(struct cidr_table *table, struct slice line, struct slice rest, struct sink *sink)
{
	if (table->depth == DEPTH_MAX)
		return error_set(sink->err, "more than %d `if` blocks lie within one another", DEPTH_MAX);
	struct buf *region = &table->regions[table->depth + 1];
	const char *cause = take_condition(table, &rest, region);

	if (cause || rest.len)
		return sink_inert(sink, line, cause ? cause : "there is more after the network of this `if`");
	table->depth++;
	return buf_check(region, sink->err);
}

static int take_line_of_table(struct parse *parse, struct slice line, struct sink *sink)
{
	struct cidr_table *table = parse->state;
	struct slice rest = line;

	if (take_keyword(&rest, "if"))
		return take_if(table, line, rest, sink);
	if (take_keyword(&rest, "endif")) {
		if (!table->depth || rest.len)
			return sink_inert(sink, line, rest.len ? "there is more after this `endif`" : "it has no `if`");
		table->depth--;
		return 0;
	}
	const char *cause = take_condition(table, &rest, &table->parts);

	if (cause || !rest.len)
		return sink_inert(sink, line, cause ? cause : "it has no action");
	return buf_check(&table->parts, sink->err) < 0 ? -1 : emit_parts(table, line, rest, sink);
}

static int cidr_line(struct parse *parse, struct slice raw)
{
	return logical_line_add(&((struct cidr_table *)parse->state)->line, parse, raw, take_line_of_table);
}

static int cidr_finish(struct parse *parse)
{
	return logical_line_end(&((struct cidr_table *)parse->state)->line, parse, take_line_of_table);
}

static void cidr_close(struct parse *parse)
{
	struct cidr_table *table = parse->state;

	for (size_t i = 0; i < COUNT_OF(table->regions); i++)
		buf_free(&table->regions[i]);
	buf_free(&table->line.text);
	buf_free(&table->parts);
	seen_keys_free(&table->seen);
}

const struct format format_cidr = {
	sizeof(struct cidr_table), cidr_open, .line = cidr_line, .finish = cidr_finish, .close = cidr_close,
};
