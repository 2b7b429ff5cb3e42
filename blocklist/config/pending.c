/*
 * Reads the lines of a configuration. No INI library does what its documented form needs: lines of any length, an
 * indented setting that is no continuation, a ; within a message, and a section that has no key.
 */
#include "blocklist/config/pending.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define HEADING_MAX (DOMAIN_MAX + 9)
#define KEY_MAX 49
#define SECTIONS_MAX 4096

struct reader {
	struct pending_config *pending;
	const char *path;
	struct slice line;
	unsigned number;
	struct pending_section *section;
	const struct setting *setting; /* the latest, which an indented line goes on with */
};

struct pending_section *pending_find(const struct pending_config *pending, enum section_id id, const char *name)
{
	for (size_t i = 0; i < pending->count; i++)
		if (pending->sections[i].id == id && strcmp(pending->sections[i].name, name) == 0)
			return &pending->sections[i];
	return NULL;
}

static int suggest(const struct suggestion *suggestion, const char *otherwise, struct error *err)
{
	return suggestion->best ? error_hint(err, "did you mean %s?", suggestion->best)
				: error_hint(err, "%s", otherwise);
}

static int check_family_name(const char *name, struct error *err)
{
	struct suggestion suggestion = { .word = name };

	for (size_t i = 0; i < COUNT_OF(config_families); i++) {
		if (strcmp(config_families[i].name, name) == 0)
			return 0;
		suggestion_offer(&suggestion, config_families[i].name);
	}
	error_fill(err, 0, "there is no family '%s'", name);
	return suggest(&suggestion, "bloomgate.conf(5) lists the families", err);
}

static int enter_section(struct reader *reader, enum section_id id, const char *name, struct error *err)
{
	const struct section *section = &config_sections[id];
	struct pending_config *pending = reader->pending;
	char zone[DOMAIN_MAX + 1];

	if (section->named != (*name != '\0'))
		return error_set(err, "write this heading as [%s%s]", section->name, section->named ? " NAME" : "");
	if (((id == SECTION_LIST || id == SECTION_TRIGGER) && list_name_check(slice_of(name), err) < 0) ||
	    (id == SECTION_ZONE && zone_name_parse(slice_of(name), zone, err) < 0) ||
	    (id == SECTION_FAMILY && check_family_name(name, err) < 0))
		return -1;
	name = id == SECTION_ZONE ? zone : name;
	reader->setting = NULL;
	reader->section = pending_find(pending, id, name);
	if (reader->section)
		return 0;
	if (pending->count == SECTIONS_MAX)
		return error_set(err, "there are over %d sections; join some lists", SECTIONS_MAX);
	if (array_reserve(&pending->sections, &pending->capacity, pending->count + 1, sizeof(*pending->sections), err) <
	    0)
		return -1;
	reader->section = &pending->sections[pending->count++];
	*reader->section = (struct pending_section){ .id = id, .path = reader->path, .line = reader->number };
	slice_copy(slice_of(name), reader->section->name, sizeof(reader->section->name));
	return 0;
}

static struct slice without_comment(struct slice text)
{
	for (size_t i = 1; i < text.len; i++)
		if ((text.data[i] == ';' || text.data[i] == '#') &&
		    (text.data[i - 1] == ' ' || text.data[i - 1] == '\t'))
			return slice_make(text.data, i);
	return text;
}

static int take_heading(struct reader *reader, struct error *err)
{
	struct slice heading = before_first(slice_skip(reader->line, 1), ']'), rest = heading, word = slice_of("");
	char kind[HEADING_MAX + 1], name[HEADING_MAX + 1];
	struct suggestion suggestion = { .word = kind };

	if (slice_trim(without_comment(reader->line)).len != heading.len + 2 || heading.len > HEADING_MAX)
		return error_set(err, "a heading stands alone on its line, and a name has at most %d characters",
				 slice_starts_with(heading, slice_of("zone")) ? DOMAIN_MAX : LIST_NAME_MAX);
	slice_next_word(&rest, " \t", &word);
	slice_copy(word, kind, sizeof(kind));
	slice_copy(slice_trim(rest), name, sizeof(name));
	for (enum section_id id = 0; id < SECTIONS; id++) {
		if (strcmp(config_sections[id].name, kind) == 0)
			return enter_section(reader, id, name, err);
		suggestion_offer(&suggestion, config_sections[id].name);
	}
	error_fill(err, 0, "unknown section [%.*s]", SLICE_ARGS(heading));
	return suggest(&suggestion,
		       "there are milter, control, tokens, audit, fleet, dns, list NAME, trigger NAME, zone NAME and "
		       "family NAME",
		       err);
}

static const struct setting *find_setting(const struct section *section, const char *key)
{
	for (size_t i = 0; i < section->count; i++)
		if (strcmp(section->settings[i].key, key) == 0)
			return &section->settings[i];
	return NULL;
}

static int refuse_key(const struct section *section, const char *key, struct error *err)
{
	struct suggestion suggestion = { .word = key };

	/* A stray piece of a URL is no key, and may be a password. */
	if (!*key || key[strspn(key, KEY_CHARACTERS)])
		return error_set(err, "this is no setting; write KEY = VALUE");
	if (section)
		error_fill(err, 0, "unknown key '%s' in [%s]", key, section->name);
	else
		error_fill(err, 0, "the key '%s' stands before any section", key);
	for (const struct section *other = config_sections; other < config_sections + SECTIONS; other++)
		if (find_setting(other, key))
			return error_hint(err, "it belongs under [%s%s]", other->name, other->named ? " NAME" : "");
	for (size_t i = 0; section && i < section->count; i++)
		suggestion_offer(&suggestion, section->settings[i].key);
	return suggest(&suggestion, "bloomgate.conf(5) lists the keys", err);
}

static struct pending_value *current_value(const struct reader *reader)
{
	return &reader->section->values[reader->setting - config_sections[reader->section->id].settings];
}

static int append_value(struct reader *reader, struct slice text, struct error *err)
{
	struct buf *value = &current_value(reader)->text;

	text = slice_trim(reader->setting->type->is_prose ? text : without_comment(text));
	if (value->len && text.len)
		buf_append_char(value, reader->setting->type->is_lines ? '\n' : ' ');
	buf_append_slice(value, text);
	return buf_check(value, err);
}

static int take_setting(struct reader *reader, struct slice name, struct error *err)
{
	const struct section *section = reader->section ? &config_sections[reader->section->id] : NULL;
	char key[KEY_MAX + 1];

	slice_copy(slice_trim(name), key, sizeof(key));
	reader->setting = section ? find_setting(section, key) : NULL;
	if (!reader->setting)
		return refuse_key(section, key, err);
	current_value(reader)->path = reader->path;
	current_value(reader)->line = reader->number;
	if (!reader->setting->type->is_list)
		buf_clear(&current_value(reader)->text);
	return append_value(reader, slice_skip(reader->line, name.len + 1), err);
}

/* An indented line goes on with the setting above, unless it is a setting or a heading itself. */
static bool is_continuation(const struct reader *reader, bool indented)
{
	struct slice line = reader->line;
	size_t key = 0;

	if (!indented || !reader->setting || !line.len || line.data[0] == '#' || line.data[0] == ';')
		return false;
	if (line.data[0] == '[' && !memchr(line.data, ':', line.len))
		return false;
	while (key < line.len && strchr(KEY_CHARACTERS, line.data[key]))
		key++;
	if (slice_starts_with(slice_trim(slice_skip(line, key)), slice_of("=")))
		return false;
	return reader->setting->type->is_list || reader->setting->type->is_prose || !current_value(reader)->text.len;
}

static int read_line(struct reader *reader, struct slice whole, struct error *err)
{
	struct slice line = reader->line = slice_trim(whole), key = before_first(before_first(line, '='), ':');

	for (size_t i = 0; i < line.len; i++)
		if ((uint8_t)line.data[i] < ' ' && line.data[i] != '\t')
			return error_set(err, "this line has a control character; save the file as plain UTF-8 text");
	if (is_continuation(reader, line.data != whole.data))
		return append_value(reader, line, err);
	if (!line.len || ascii_is_among(line.data[0], "#;"))
		return 0;
	if (line.data[0] == '[' && has_char(line, ']'))
		return take_heading(reader, err);
	if (line.data[0] != '[' && key.len < without_comment(line).len)
		return take_setting(reader, key, err);
	return error_set(err, "this line is none of [SECTION], KEY = VALUE and # COMMENT");
}

int pending_parse(struct pending_config *pending, const char *path, struct slice text, struct error *err)
{
	struct reader reader = { pending, path, .number = 1 };

	for (struct slice rest = without_byte_order_mark(text), line; take_line(&rest, &line); reader.number++)
		if (read_line(&reader, line, err) < 0)
			return error_wrap(err, "%s:%u", path, reader.number);
	return 0;
}

void pending_free(struct pending_config *pending)
{
	for (size_t i = 0; i < pending->count; i++)
		for (size_t j = 0; j < SECTION_SETTINGS_MAX; j++)
			buf_free(&pending->sections[i].values[j].text);
	free(pending->sections);
	globfree(&pending->parts);
	*pending = (struct pending_config){ 0 };
}
