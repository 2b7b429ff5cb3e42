#include "blocklist/config/values.h"

#include <stdlib.h>

#include "base/units.h"
#include "base/url.h"
#include "base/words.h"
#include "blocklist/config/fleet_url.h"
#include "blocklist/mail/rule.h"
#include "blocklist/mail/scope.h"

#define WORD_MAX 255

static int parse_switch(const char *text, void *field, struct error *err)
{
	*(bool *)field = is_one_of(slice_of(text), "yes true on 1");
	if (!*(bool *)field && !is_one_of(slice_of(text), "no false off 0"))
		return error_set(err, "'%s' is neither yes nor no", text);
	return 0;
}

static int parse_on_error(const char *text, void *field, struct error *err)
{
	*(bool *)field = slice_is_word(slice_of(text), "accept");
	if (!*(bool *)field && !slice_is_word(slice_of(text), "tempfail"))
		return error_set(err, "'%s' is neither tempfail nor accept", text);
	return 0;
}

static int parse_mode(const char *text, void *field, struct error *err)
{
	size_t digits = strspn(text, "01234567");
	unsigned long mode = strtoul(text, NULL, 8);

	if (digits < 3 || text[digits] || mode > 0777)
		return error_set(err, "'%s' is not a mode; give one in octal, such as 0660", text);
	*(unsigned *)field = (unsigned)mode;
	return 0;
}

static int parse_roles(const char *text, void *field, struct error *err)
{
	return roles_parse(text, field, err);
}

static int parse_choice(const char *text, void *field, struct error *err)
{
	bool yes = false;

	if (*text && parse_switch(text, &yes, err) < 0)
		return -1;
	*(enum choice *)field = !*text ? CHOICE_UNSET : yes ? CHOICE_YES : CHOICE_NO;
	return 0;
}

static int parse_shrink_limit(const char *text, void *field, struct error *err)
{
	char *end;
	double limit = *(double *)field = strtod(text, &end);

	return !*end && limit >= 0 && limit <= 1
		       ? 0
		       : error_set(err, "'%s' is not a number from 0 to 1, such as 0.5", text);
}

static int parse_growth_limit(const char *text, void *field, struct error *err)
{
	char *end;
	double limit = *(double *)field = strtod(text, &end);

	return !*text || (!*end && limit >= 1) ? 0
					       : error_set(err, "'%s' is not a number of at least 1, such as 10", text);
}

static int parse_action(const char *text, void *field, struct error *err)
{
	enum action *action = field;

	if (!action_from_name(slice_of(text), action) || *action == ACTION_ACCEPT)
		return error_set(err, "'%s' is none of reject, discard, tempfail, quarantine, tag, log, allow and map",
				 text);
	return 0;
}

static int parse_block_size(const char *text, void *field, struct error *err)
{
	uint64_t bytes;

	if (parse_size(text, &bytes, err) < 0)
		return -1;
	if (bytes < KIB || bytes > MIB)
		return error_set(err, "'%s' is not between 1K and 1M", text);
	*(uint32_t *)field = (uint32_t)bytes;
	return 0;
}

static int parse_versions(const char *text, void *field, struct error *err)
{
	uint64_t count;

	if (parse_count(text, &count, err) < 0)
		return -1;
	if (count < 1 || count > 10000)
		return error_set(err, "'%s' is not between 1 and 10000", text);
	*(uint32_t *)field = (uint32_t)count;
	return 0;
}

static int parse_any_count(const char *text, void *field, struct error *err)
{
	return parse_count(text, field, err);
}

static int parse_some_size(const char *text, void *field, struct error *err)
{
	if (parse_size(text, field, err) < 0)
		return -1;
	return *(uint64_t *)field >= KIB ? 0 : error_set(err, "'%s' is under 1K; give a unit, as in 64M", text);
}

static int parse_some_duration(const char *text, void *field, struct error *err)
{
	if (parse_duration(text, field, err) < 0)
		return -1;
	return *(uint64_t *)field >= SECOND ? 0 : error_set(err, "'%s' is under a second; give a longer time", text);
}

static int parse_optional_duration(const char *text, void *field, struct error *err)
{
	return *text ? parse_some_duration(text, field, err) : 0;
}

static int parse_optional_socket(const char *text, void *field, struct error *err)
{
	if (endpoint_parse(text, field, err) == 0)
		return 0;
	/* Without an @, the text cannot be a URL with a password. */
	return strchr(text, '@') ? -1 : error_wrap(err, "'%.120s'", text);
}

static int parse_socket(const char *text, void *field, struct error *err)
{
	return *text ? parse_optional_socket(text, field, err)
		     : error_set(err, "it is empty; give a socket, or delete the line for the default");
}

static int parse_text(const char *text, void *field, struct error *err)
{
	if (!*text)
		return 0;
	*(char **)field = strdup(text);
	return *(char **)field ? 0 : error_no_memory(err);
}

static void release_text(void *field)
{
	free(*(char **)field);
}

static int parse_word(const char *text, void *field, struct error *err)
{
	if (strpbrk(text, " \t") || strlen(text) > WORD_MAX)
		return error_set(err, "give one word, of at most %d bytes", WORD_MAX);
	return parse_text(text, field, err);
}

static int parse_delimiters(const char *text, void *field, struct error *err)
{
	if (*text && !consists_of(slice_of(text), "+-_.=~!#$%&'*/?^`{|}"))
		return error_set(err, "give only the punctuation that starts a tag, such as + or +-");
	return parse_text(text, field, err);
}

static int parse_list_name(const char *text, void *field, struct error *err)
{
	return *text && list_name_check(slice_of(text), err) < 0 ? -1 : parse_text(text, field, err);
}

static int parse_format(const char *text, void *field, struct error *err)
{
	if (*text && !is_one_of(slice_of(text), FEED_FORMATS " " FEED_FORMAT_ALIASES))
		return error_set(err, "'%s' is not a format; give one of " FEED_FORMATS, text);
	return parse_text(text, field, err);
}

static int parse_message(const char *text, void *field, struct error *err)
{
	for (size_t i = 0; text[i]; i++)
		if ((uint8_t)text[i] < ' ' || (uint8_t)text[i] > '~')
			return error_set(err, "an MTA would garble character %zu; use only printable ASCII", i + 1);
	if (strlen(text) > REPLY_WORDS_MAX)
		return error_set(err, "it would not fit an SMTP reply; use at most %d characters", REPLY_WORDS_MAX);
	return parse_text(text, field, err);
}

static int parse_source(const char *text, void *field, struct error *err)
{
	/* A URL's scheme, or the type of one of Postfix's tables. */
	if (text[strcspn(text, ":/.")] == ':' && !url_is_http(text))
		return error_set(err, "that sort of URL or table cannot be read; give a path, or an http or https URL");
	return parse_text(text, field, err);
}

static int parse_socket_path(const char *text, void *field, struct error *err)
{
	struct slice given = slice_of(text);

	if (slice_starts_with_word(given, "inet:") || slice_starts_with_word(given, "inet6:"))
		return error_set(err, "whoever reaches this socket can change the lists, so it must be a path");
	return parse_text(slice_starts_with_word(given, "unix:") ? text + strlen("unix:") : text, field, err);
}

static int parse_fleet_url(const char *text, void *field, struct error *err)
{
	struct fleet_url url;

	if (*text && fleet_url_parse(text, &url, err) < 0)
		return -1;
	return parse_text(text, field, err);
}

static int append_entries(const char *text, unsigned kinds, struct words *words, struct error *err)
{
	size_t capacity = 0;
	struct entry entry;
	struct slice word;

	for (struct slice rest = slice_of(text); slice_next_word(&rest, WORD_SEPARATORS, &word);) {
		const char *cause = entry_parse(word, &entry);

		if (!cause && !(entry.kind & kinds))
			cause = "not a domain";
		if (cause)
			return error_set(err, "'%.*s' cannot be used: %s", SLICE_ARGS(word), cause);
		if (array_reserve(&words->items, &capacity, words->count + 1, sizeof(*words->items), err) < 0 ||
		    parse_text(entry.text, &words->items[words->count], err) < 0)
			return -1;
		words->count++;
	}
	return 0;
}

static int parse_entries(const char *text, void *field, struct error *err)
{
	struct words *words = field;

	if (append_entries(text, ENTRY_PLAIN_KINDS, words, err) < 0)
		return -1;
	for (size_t i = 0; i < words->count; i++)
		if (!strpbrk(words->items[i], "@."))
			return error_set(err, "'%s' would be a domain; for a local part, write %s@", words->items[i],
					 words->items[i]);
	return 0;
}

static int parse_domains(const char *text, void *field, struct error *err)
{
	return append_entries(text, ENTRY_DOMAIN | ENTRY_AT_DOMAIN | ENTRY_SUBDOMAINS, field, err);
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int parse_scopes(const char *text, void *field, struct error *err)
{
	struct words *words = field;
	size_t capacity = 0;
	struct entry scope;

	for (struct slice rest = slice_of(text), word; slice_next_word(&rest, WORD_SEPARATORS, &word); words->count++)
		if (scope_parse(word, &scope, err) < 0 ||
		    array_reserve(&words->items, &capacity, words->count + 1, sizeof(*words->items), err) < 0 ||
		    parse_text(scope.text, &words->items[words->count], err) < 0)
			return -1;
	if (words->count)
		qsort(words->items, words->count, sizeof(*words->items), compare_words);
	return 0;
}

static int parse_conditions(const char *text, void *field, struct error *err)
{
	struct words *words = field;
	size_t capacity = 0;

	for (struct slice rest = slice_of(text), line; take_line(&rest, &line); words->count++) {
		if (before_first(line, '=').len == line.len || line.data[0] == '=')
			return error_set(err, "'%.*s' is no condition; write COLUMN=VALUE", SLICE_ARGS(line));
		if (array_reserve(&words->items, &capacity, words->count + 1, sizeof(*words->items), err) < 0)
			return -1;
		if (!(words->items[words->count] = strndup(line.data, line.len)))
			return error_no_memory(err);
	}
	return 0;
}

static void release_words(void *field)
{
	struct words *words = field;

	for (size_t i = 0; i < words->count; i++)
		free(words->items[i]);
	free(words->items);
}

const struct value_type value_switch = { parse_switch };
const struct value_type value_on_error = { parse_on_error };
const struct value_type value_mode = { parse_mode };
const struct value_type value_roles = { parse_roles, .is_list = true };
const struct value_type value_action = { parse_action };
const struct value_type value_block_size = { parse_block_size };
const struct value_type value_versions = { parse_versions };
const struct value_type value_count = { parse_any_count };
const struct value_type value_size = { parse_some_size };
const struct value_type value_duration = { parse_some_duration };
const struct value_type value_optional_duration = { parse_optional_duration };
const struct value_type value_socket = { parse_socket };
const struct value_type value_optional_socket = { parse_optional_socket };
const struct value_type value_entries = { parse_entries, release_words, .is_list = true };
const struct value_type value_domains = { parse_domains, release_words, .is_list = true };
const struct value_type value_text = { parse_text, release_text };
const struct value_type value_paths = { parse_text, release_text, .is_list = true };
const struct value_type value_word = { parse_word, release_text };
const struct value_type value_format = { parse_format, release_text };
const struct value_type value_message = { parse_message, release_text, .is_prose = true };
const struct value_type value_source = { parse_source, release_text };
const struct value_type value_socket_path = { parse_socket_path, release_text };
const struct value_type value_fleet_url = { parse_fleet_url, release_text };
const struct value_type value_conditions = { parse_conditions, release_words, .is_list = true, .is_lines = true };
const struct value_type value_choice = { parse_choice };
const struct value_type value_shrink_limit = { parse_shrink_limit };
const struct value_type value_growth_limit = { parse_growth_limit };
const struct value_type value_delimiters = { parse_delimiters, release_text };
const struct value_type value_list_name = { parse_list_name, release_text };
const struct value_type value_scopes = { parse_scopes, release_words, .is_list = true };
