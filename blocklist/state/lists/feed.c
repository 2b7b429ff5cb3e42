#include "blocklist/state/lists/feed.h"

#include <limits.h>

#include "blocklist/state/lists/backend.h"

#define NOTE_MAGIC "bloomgate-feed"
#define NOTE_VERSION 1

static int copy_hex(const char *text, char hex_r[33], struct error *err)
{
	if (text[strspn(text, "0123456789abcdef")] || !slice_copy(slice_of(text), hex_r, 33))
		return error_set(err, "a checksum must be up to 32 hex digits");
	return 0;
}

static json_t *prefixes_json(const struct feed_version *version)
{
	json_t *bytes = json_array();

	for (size_t i = 0; (version->kinds & ENTRY_NETWORK) && i < sizeof(version->prefixes.bits); i++)
		if (json_array_append_new(bytes, json_integer(version->prefixes.bits[i])) < 0)
			return json_decref(bytes), NULL;
	return bytes;
}

json_t *feed_version_to_json(const struct feed_version *version)
{
	return json_pack("{s:I, s:s, s:s, s:f, s:i, s:I, s:I, s:s, s:s, s:o, s:I, s:i, s:b, s:b, s:b, s:b, s:o*}", "id",
			 (json_int_t)version->id, "backend", backend_name(version->backend), "digest",
			 digest_name(version->digest), "rate", version->rate, "kinds", (int)version->kinds, "entries",
			 (json_int_t)version->entries, "loaded_at", (json_int_t)version->loaded_at, "checksum",
			 version->checksum, "content", version->content, "prefixes", prefixes_json(version),
			 "pattern_chunks", (json_int_t)version->pattern_chunks, "text", (int)version->text, "has_text",
			 version->has_text, "has_rules", version->has_rules, "is_postfix", version->is_postfix,
			 "suffix_free", version->suffix_free, "undone", version->undone ? json_true() : NULL);
}

/* The first release wrote none of these. */
static void read_later_fields(const json_t *object, struct feed_version *version)
{
	for (size_t i = 0; i < sizeof(version->prefixes.bits); i++)
		version->prefixes.bits[i] =
			(uint8_t)json_integer_value(json_array_get(json_object_get(object, "prefixes"), i));
	version->pattern_chunks = json_get_count(object, "pattern_chunks");
	version->text = json_get_count(object, "text") % (CHOICE_YES + 1);
	version->has_text = json_get_flag(object, "has_text");
	version->has_rules = json_get_flag(object, "has_rules");
	version->is_postfix = json_get_flag(object, "is_postfix");
	version->suffix_free = json_get_flag(object, "suffix_free");
	version->undone = json_get_flag(object, "undone");
}

int feed_version_from_json(json_t *object, struct feed_version *version_r, struct error *err)
{
	const char *backend, *digest, *sum, *content;
	json_int_t id, kinds, entries, loaded_at;
	json_error_t problem;
	double rate;

	if (json_unpack_ex(object, &problem, 0, "{s:I, s:s, s:s, s:F, s:I, s:I, s:I, s:s, s:s}", "id", &id, "backend",
			   &backend, "digest", &digest, "rate", &rate, "kinds", &kinds, "entries", &entries,
			   "loaded_at", &loaded_at, "checksum", &sum, "content", &content) < 0)
		return error_set(err, "%s", problem.text);
	if (id < 0 || kinds < 0 || kinds > INT_MAX || entries < 0 || loaded_at < 0 || rate <= 0 || rate > 1)
		return error_set(err, "a number is out of range");
	*version_r = (struct feed_version){
		.id = id, .rate = rate, .kinds = kinds, .entries = entries, .loaded_at = loaded_at
	};
	read_later_fields(object, version_r);
	if (backend_from_name(slice_of(backend), &version_r->backend, err) < 0 ||
	    digest_from_name(slice_of(digest), &version_r->digest, err) < 0 ||
	    copy_hex(sum, version_r->checksum, err) < 0)
		return -1;
	return copy_hex(content, version_r->content, err);
}

static int read_fields(json_t *root, struct feed_note *note, struct error *err)
{
	json_t *current, *previous = NULL, *history, *update;
	int allows;
	const char *rolled_back;
	json_error_t problem;

	if (json_unpack_ex(root, &problem, 0, "{s:b, s:o, s?o, s:s, s:o, s:o}", "allows", &allows, "current", &current,
			   "previous", &previous, "rolled_back", &rolled_back, "history", &history, "update",
			   &update) < 0)
		return error_set(err, "%s", problem.text);
	if (!json_is_array(history) || !json_is_object(update))
		return error_set(err, "`history` must be an array and `update` an object");
	if (feed_version_from_json(current, &note->current, err) < 0 ||
	    copy_hex(rolled_back, note->rolled_back, err) < 0)
		return -1;
	while (previous && note->previous_count < COUNT_OF(note->previous)) {
		if (feed_version_from_json(previous, &note->previous[note->previous_count], err) < 0)
			return -1;
		previous = json_array_get(json_object_get(root, "earlier"), note->previous_count++);
	}
	note->allows = allows;
	note->history = json_incref(history);
	note->update = json_incref(update);
	return 0;
}

static int read_note(json_t *root, struct feed_note *note, struct error *err)
{
	json_int_t version = json_integer_value(json_object_get(root, "version"));

	if (!slice_equal(json_get_text(root, "format"), slice_of(NOTE_MAGIC)) || version < 1)
		return error_code(err, EBADMSG, "the feed's note is damaged: it does not name its format");
	if (version > NOTE_VERSION)
		return error_code(err, EPROTONOSUPPORT,
				  "the feed's note has format version %lld, from a newer bloomgate; upgrade this one",
				  (long long)version);
	if (read_fields(root, note, err) < 0)
		return error_code(err, EBADMSG, "the feed's note is damaged: %s", err->text);
	return 0;
}

int feed_note_decode(struct slice bytes, struct feed_note *note_r, struct error *err)
{
	json_error_t problem;
	AUTO(json_decrefp) json_t *root = json_loadb(bytes.data, bytes.len, JSON_ALLOW_NUL, &problem);

	*note_r = (struct feed_note){ 0 };
	if (!root)
		return error_code(err, EBADMSG, "the feed's note is damaged: %s", problem.text);
	int result = read_note(root, note_r, err);
	return result;
}

void feed_note_encode(struct buf *out, const struct feed_note *note)
{
	AUTO(json_decrefp)
	json_t *root =
		json_pack("{s:s, s:i, s:b, s:o, s:s, s:o, s:o}", "format", NOTE_MAGIC, "version", NOTE_VERSION,
			  "allows", note->allows, "current", feed_version_to_json(&note->current), "rolled_back",
			  note->rolled_back, "history", note->history ? json_incref(note->history) : json_array(),
			  "update", note->update ? json_incref(note->update) : json_object());

	if (note->previous_count)
		out->failed |= json_object_set_new(root, "previous", feed_version_to_json(note->previous)) < 0;
	if (note->previous_count > 1)
		out->failed |= json_object_set_new(root, "earlier", json_array()) < 0;
	for (size_t i = 1; i < note->previous_count; i++)
		out->failed |= json_array_append_new(json_object_get(root, "earlier"),
						     feed_version_to_json(&note->previous[i])) < 0;
	json_append_line(out, root);
}

void feed_note_copy(const struct feed_note *note, struct feed_note *copy_r)
{
	*copy_r = *note;
	json_incref(note->history);
	json_incref(note->update);
}

void feed_note_free(struct feed_note *note)
{
	json_decref(note->history);
	json_decref(note->update);
	*note = (struct feed_note){ 0 };
}
