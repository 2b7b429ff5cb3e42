/* The merged report and count. A merged cursor is ID:CURSOR for each host that has more, with commas between. */
#include <stdlib.h>

#include "base/words.h"
#include "blocklist/service/site/ask.h"
#include "blocklist/service/site/merge.h"

/* Each host ranks so many, since a name may be high in the sum and on no single host. */
#define TOP_ASKED 1000
#define NUMBER_MAX ((uint64_t)1 << 48)

/* Of two texts, such as `since`, the lesser stays. */
static int add_value(json_t *total, const char *key, json_t *value, struct error *err)
{
	json_t *old = json_object_get(total, key);

	if (json_is_integer(value) || json_is_integer(old))
		value = json_integer((json_int_t)smaller(
			json_get_count(total, key) + smaller((uint64_t)json_integer_value(value), NUMBER_MAX),
			NUMBER_MAX));
	else if (!old || (json_is_true(old) && json_is_false(value)) ||
		 (json_is_string(old) && json_is_string(value) && strcmp(key, "since") == 0 &&
		  strcmp(json_string_value(value), json_string_value(old)) < 0))
		json_incref(value);
	else
		return 0;
	return json_object_set_new(total, key, value) < 0 ? error_no_memory(err) : 0;
}

/* `rows` is an object, whose keys are what the rows have besides their count. */
static int add_rows(json_t *rows, const json_t *more, struct error *err)
{
	AUTO(buf_free) struct buf name = { 0 };
	json_t *row;
	size_t i;

	json_array_foreach(more, i, row) {
		AUTO(json_decrefp) json_t *count = json_incref(json_object_get(row, "count"));

		json_object_del(row, "count");
		buf_clear(&name);
		json_append_line(&name, row);
		if (buf_check(&name, err) < 0)
			return -1;
		if (!json_object_get(rows, buf_string(&name)) && json_object_set(rows, name.data, row) < 0)
			return error_no_memory(err);
		if (add_value(json_object_get(rows, name.data), "count", count, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_row(json_t *row)
{
	const char *key;
	json_t *value;

	json_object_foreach(row, key, value) {
		if (strcmp(key, "count") != 0 && !json_is_string(value) && !json_is_boolean(value))
			return false;
	}
	return json_is_integer(json_object_get(row, "count"));
}

/* Whether the reply has a total, and nothing of another type than the sum has so far. */
static bool is_summary(const json_t *total, const json_t *tables, json_t *reply)
{
	json_t *value, *row;
	const char *key;
	size_t i;

	json_object_foreach(reply, key, value) {
		const json_t *old = json_object_get(total, key);

		if ((old && (json_is_integer(old) != json_is_integer(value) || json_is_array(value))) ||
		    (json_object_get(tables, key) && !json_is_array(value)))
			return false;
		json_array_foreach(value, i, row)
			if (!is_row(row))
				return false;
	}
	return json_is_integer(json_object_get(reply, "verdicts")) || json_is_integer(json_object_get(reply, "count"));
}

static int add_reply(json_t *total, json_t *tables, json_t *reply, struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach(reply, key, value) {
		if (json_is_array(value) && !json_object_get(tables, key) &&
		    json_object_set_new(tables, key, json_object()) < 0)
			return error_no_memory(err);
		if ((json_is_array(value) ? add_rows(json_object_get(tables, key), value, err)
					  : add_value(total, key, value, err)) < 0)
			return -1;
	}
	return 0;
}

struct row {
	const char *name;
	json_t *value;
	uint64_t rank;
};

static int compare_rows(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return x->rank != y->rank ? (x->rank < y->rank) - (x->rank > y->rank) : strcmp(x->name, y->name);
}

/* Hours go in their order, and the rest by count. Only the names from mail are cut to `top`. */
static int put_rows(json_t *total, const char *key, json_t *table, uint64_t top, struct error *err)
{
	struct row *rows = calloc(json_object_size(table) + 1, sizeof(*rows));
	json_t *sorted = json_array(), *value;
	bool by_time = strstr(key, "hours");
	const char *name;
	size_t count = 0;
	int result = json_object_set_new(total, key, sorted);

	if (!rows || result < 0) {
		free(rows);
		return error_no_memory(err);
	}
	json_object_foreach(table, name, value)
		rows[count++] = (struct row){ name, value, by_time ? 0 : json_get_count(value, "count") };
	qsort(rows, count, sizeof(*rows), compare_rows);
	for (size_t i = 0; result == 0 && i < count && (i < top || by_time || strstr(key, "lists")); i++)
		result = json_push(sorted, json_incref(rows[i].value), err);
	free(rows);
	return result;
}

static int read_cursor(struct site *site, struct slice text, struct error *err)
{
	json_object_clear(site->cursors);
	for (struct slice part; slice_next_word(&text, ",", &part);) {
		struct slice id = before_first(part, ':');

		if (!host_id_parse(id) || id.len == part.len)
			return error_code(err, EINVAL, "that cursor was not given by this report");
		if (json_object_setn_new(site->cursors, id.data, id.len, json_text(slice_skip(part, id.len + 1))) < 0)
			return error_no_memory(err);
	}
	return 0;
}

static int put_cursor(const struct site *site, json_t *total, struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	const json_t *cursor;
	const char *id;

	json_object_foreach(site->cursors, id, cursor)
		buf_printf(&text, "%s%s:%s", text.len ? "," : "", id, json_string_value(cursor));
	return buf_check(&text, err) < 0
		       ? -1
		       : json_merge(total, json_pack("{so}", "next", json_text_or_null(buf_slice(&text))), err);
}

int site_merge_sums(struct request *request, const struct request_type *type, struct error *err)
{
	AUTO(site_close) struct site site = { 0 };
	AUTO(json_decrefp) json_t *tables = json_object();
	const char *cursor = request_string(request, "cursor"), *key;
	json_t *total = request->reply, *table;

	if (site_open(&site, request, request->given, err) < 0 ||
	    (cursor && read_cursor(&site, slice_of(cursor), err) < 0) ||
	    (parameter_is_declared(type->parameters, "top") &&
	     json_merge(site.parameters, json_pack("{si}", "top", TOP_ASKED), err) < 0))
		return -1;
	do {
		if (site_ask(&site, type, err) < 0)
			return -1;
		for (struct survey_host *host = site.survey.hosts; host < site.survey.hosts + site.survey.count;
		     host++) {
			if (host != site.survey.hosts && host->answer && !is_summary(total, tables, host->answer))
				survey_skip(&site.survey, host, "it is no summary");
			if (add_reply(total, tables, host->answer, err) < 0)
				return -1;
		}
	} while (type != request->type && json_object_size(site.cursors));
	json_object_foreach(tables, key, table) {
		if (put_rows(total, key, table, request_number_or(request, "top", 10), err) < 0)
			return -1;
	}
	json_object_del(total, "next");
	if ((parameter_is_declared(request->type->parameters, "cursor") && put_cursor(&site, total, err) < 0) ||
	    site_note_missing(&site.survey, total, err) < 0)
		return -1;
	return json_get_count(total, "verdicts") > 0;
}
