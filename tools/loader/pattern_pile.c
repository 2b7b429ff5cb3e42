#include "tools/loader/pattern_pile.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/units.h"
#include "tools/loader/formats/seen_keys.h"

/* Far more than a list can have, but duplicates are not known until the end. */
#define PILE_BYTES_MAX (64 * MIB)

struct piled_pattern {
	struct pattern_place place;
	size_t start, len; /* in the pile's bytes */
};

/* A line outside any `if`, or a whole block. */
struct unit {
	struct slice bytes;
	struct slice identity; /* what it matches */
	uint64_t patterns;
};

static int refuse_size(struct error *err)
{
	return error_code(err, E2BIG, "a list can have %s patterns, of %s in all; share them among several lists",
			  format_count(PATTERNS_MAX).text, format_size(PATTERNS_BYTES_MAX).text);
}

int patterns_check_size(struct slice table, struct error *err)
{
	uint64_t count = 0, bytes = 0;

	for (struct pattern_line line; pattern_line_take(&table, &line); bytes += line.shown.len)
		count += line.op != PATTERN_ENDIF;
	return count > PATTERNS_MAX || bytes > PATTERNS_BYTES_MAX ? refuse_size(err) : 0;
}

int pattern_pile_add(struct pattern_pile *pile, struct pattern_place place, const struct pattern_line *line,
		     struct error *err)
{
	pthread_mutex_lock(&pile->mutex);
	size_t start = pile->bytes.len;
	int result = array_reserve(&pile->lines, &pile->line_capacity, pile->line_count + 1, sizeof(*pile->lines), err);

	pattern_line_append(&pile->bytes, line);
	if (result == 0)
		pile->lines[pile->line_count++] = (struct piled_pattern){ place, start, pile->bytes.len - start };
	if (pile->bytes.len > PILE_BYTES_MAX || pile->line_count > 4 * (size_t)PATTERNS_MAX)
		result = refuse_size(err);
	pthread_mutex_unlock(&pile->mutex);
	return result;
}

static int compare_places(const void *a, const void *b)
{
	const struct piled_pattern *first = a, *second = b;

	if (first->place.input != second->place.input)
		return first->place.input < second->place.input ? -1 : 1;
	if (first->place.line != second->place.line)
		return first->place.line < second->place.line ? -1 : 1;
	return (first->start > second->start) - (first->start < second->start);
}

static size_t depth_after(size_t depth, enum pattern_op op)
{
	return op == PATTERN_IF || op == PATTERN_UNLESS ? depth + 1 : depth - (depth && op == PATTERN_ENDIF);
}

int pattern_pile_finish(struct pattern_pile *pile, struct error *err)
{
	AUTO(seen_keys_free) struct seen_keys seen = { 0 };
	size_t depth = 0;

	if (buf_check(&pile->bytes, err) < 0)
		return -1;
	if (pile->line_count)
		qsort(pile->lines, pile->line_count, sizeof(*pile->lines), compare_places);
	for (size_t i = 0; i < pile->line_count; i++) {
		struct slice bytes = slice_make(pile->bytes.data + pile->lines[i].start, pile->lines[i].len),
			     rest = bytes;
		struct pattern_line line = { 0 };

		pattern_line_take(&rest, &line);
		depth = depth_after(depth, line.op);
		int is_new = !depth && line.op == PATTERN_MATCH ? seen_keys_add(&seen, line.regex, err) : 1;

		if (is_new < 0)
			return -1;
		if (is_new) {
			buf_append_slice(&pile->table, bytes);
			pile->entries += pile->lines[i].place.counted;
		}
	}
	return buf_check(&pile->table, err);
}

void pattern_pile_free(struct pattern_pile *pile)
{
	free(pile->lines);
	buf_free(&pile->bytes);
	buf_free(&pile->table);
	*pile = (struct pattern_pile){ 0 };
}

static bool take_unit(struct slice *rest, struct unit *unit_r)
{
	struct pattern_line line = { 0 };
	size_t depth = 0;

	*unit_r = (struct unit){ *rest };
	do {
		if (!pattern_line_take(rest, &line))
			return false;
		depth = depth_after(depth, line.op);
		unit_r->patterns += line.op == PATTERN_MATCH || line.op == PATTERN_MISMATCH;
	} while (depth);
	unit_r->bytes.len -= rest->len;
	unit_r->identity = line.op == PATTERN_MATCH ? line.regex : unit_r->bytes;
	return true;
}

int patterns_change(struct slice table, struct slice change, bool deleting, struct buf *out,
		    struct difference *difference, struct error *err)
{
	AUTO(json_decrefp) json_t *pending = json_object();
	struct unit unit;

	for (struct slice rest = change; take_unit(&rest, &unit);)
		if (json_object_setn_new_nocheck(pending, unit.identity.data, unit.identity.len,
						 json_stringn_nocheck(unit.bytes.data, unit.bytes.len)) < 0)
			return error_no_memory(err);
	for (struct slice rest = table; take_unit(&rest, &unit);) {
		const json_t *found = json_object_getn(pending, unit.identity.data, unit.identity.len);
		struct slice bytes =
			found ? slice_make(json_string_value(found), json_string_length(found)) : unit.bytes;

		if (found && deleting) {
			difference->dropped += unit.patterns;
			continue;
		}
		difference->changed += !slice_equal(bytes, unit.bytes);
		buf_append_slice(out, bytes);
		json_object_deln(pending, unit.identity.data, unit.identity.len);
	}
	for (struct slice rest = change; !deleting && take_unit(&rest, &unit);)
		if (json_object_deln(pending, unit.identity.data, unit.identity.len) == 0) {
			buf_append_slice(out, unit.bytes);
			difference->added += unit.patterns;
		}
	difference->any |= !slice_equal(buf_slice(out), table);
	return buf_check(out, err);
}

int patterns_compare(struct slice before, struct slice after, struct difference *difference, struct error *err)
{
	AUTO(buf_free) struct buf joined = { 0 }, reversed = { 0 };
	struct difference backwards = { 0 };

	if (patterns_change(before, after, false, &joined, difference, err) < 0 ||
	    patterns_change(after, before, false, &reversed, &backwards, err) < 0)
		return -1;
	difference->dropped += backwards.added;
	return 0;
}
