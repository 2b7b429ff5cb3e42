/* A response policy zone, in the master file format of RFC 1035, section 5. */
#include <stdio.h>

#include "base/words.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/domain.h"
#include "tools/loader/content/map_action.h"
#include "tools/loader/formats/dns_name.h"
#include "tools/loader/formats/sample.h"

#define NAME_SIZE (4 * DOMAIN_MAX)

/* A name that ends in a dot is absolute. Any other is relative to the zone, whose own name the file need not give. */
struct rpz {
	char zone[NAME_SIZE], origin[NAME_SIZE], owner[NAME_SIZE];
	bool has_soa;
	struct buf record; /* without comments and parentheses */
	uint64_t record_line;
	size_t depth;
};

struct record {
	struct slice owner, type, data; /* the first is empty if it is the one above */
	bool has_class;
};

static bool is_ttl(struct slice word)
{
	return word.len && ascii_is_digit(word.data[0]) && consists_of(word, "0123456789smhdwSMHDW");
}

static bool is_type(struct slice word)
{
	return is_one_of(word, "cname soa ns a aaaa txt mx ptr srv dname rrsig nsec nsec3 dnskey zonemd");
}

static struct record split_record(struct slice rest)
{
	struct slice ahead = rest, first = take_word(&ahead);
	struct record record = { slice_of("") };

	/* A name that was only padded has a dot, which no TTL, class or type has. */
	if (!blank_length(without_byte_order_mark(rest)) || has_char(first, '.') || slice_is_word(first, "@"))
		record.owner = take_word(&rest);
	while (is_ttl(record.type = take_word(&rest)) || slice_is_word(record.type, "in"))
		record.has_class |= !is_ttl(record.type);
	record.data = take_word(&rest);
	return record;
}

static bool ends_in_dot(struct slice name)
{
	return name.len && name.data[name.len - 1] == '.';
}

static void complete(const struct rpz *rpz, struct slice name, char full_r[NAME_SIZE])
{
	char full[2 * NAME_SIZE];
	const char *origin = ends_in_dot(name) ? "" : rpz->origin;

	if (slice_is_word(name, "@"))
		name.len = 0;
	snprintf(full, sizeof(full), "%.*s%s%s", (int)smaller(name.len, NAME_SIZE - 1), name.data,
		 name.len && *origin && *origin != '.' ? "." : "", origin);
	slice_copy(slice_of(full), full_r, NAME_SIZE);
}

/* Leaves what the owner says within the zone. Returns NULL, or why that cannot be told. */
static const char *take_zone_off(const struct rpz *rpz, struct slice *name)
{
	size_t len = strlen(rpz->zone);

	if (!ends_in_dot(*name))
		return NULL;
	if (len <= 1) {
		name->len--;
		return strcasestr(name->data, ".rpz.") ? "the file does not name its zone; add an $ORIGIN line" : NULL;
	}
	if (name->len < len || !slice_is_word(slice_skip(*name, name->len - len), rpz->zone) ||
	    (name->len > len && name->data[name->len - len - 1] != '.'))
		return "the name is outside the zone";
	name->len -= len + (name->len > len);
	return NULL;
}

static bool is_policy(struct slice target)
{
	return is_one_of(target, ". *. rpz-drop. rpz-passthru. rpz-tcp-only.");
}

/* The first form of a passthru was a CNAME to the name itself. */
static bool is_passthru(struct slice name, struct slice target)
{
	return slice_is_word(target, "rpz-passthru.") ||
	       (ends_in_dot(target) && same_name(name, slice_make(target.data, target.len - 1)));
}

static int emit_record(struct slice name, const struct record *record, struct slice shown, struct sink *sink)
{
	bool is_alias = slice_is_word(record->type, "cname");
	struct dns_name entry;

	if (slice_starts_with_word(after_last(name, '.'), "rpz-"))
		return sink_skip(sink, shown, "its trigger is an IP address or a name server, not a name");
	if (!is_alias && !is_one_of(record->type, "a aaaa"))
		return sink_skip(sink, shown, "it is not a record of a policy");
	if (!dns_name_read(name, DNS_NAME_ALONE, &entry))
		return sink_skip(sink, shown, NOT_A_DNS_NAME);
	if (is_alias && is_one_of(record->data, ". *. rpz-drop."))
		return map_action_emit(MAP_REFUSE, dns_name_slice(&entry), shown, sink);
	if (is_alias && is_passthru(name, record->data))
		return map_action_emit(MAP_ACCEPT, dns_name_slice(&entry), shown, sink);
	return sink_shield(sink, dns_name_slice(&entry), shown,
			   "it gives the name another answer, and does not block it");
}

static int read_directive(struct rpz *rpz, struct slice text, struct sink *sink)
{
	struct slice rest = text, directive = take_word(&rest);

	if (slice_is_word(directive, "$ttl"))
		return 0;
	if (!slice_is_word(directive, "$origin"))
		return sink_skip(sink, text, "of a zone's directives only $ORIGIN and $TTL are read");
	struct slice name = take_word(&rest);

	complete(rpz, name, rpz->origin);
	/* Above the SOA, only the zone's own name makes sense, even if its dot was forgotten. */
	if (!rpz->has_soa && !*rpz->zone && !ends_in_dot(slice_of(rpz->origin)))
		snprintf(rpz->origin, sizeof(rpz->origin), "%.*s.", (int)smaller(name.len, DOMAIN_MAX), name.data);
	if (strlen(rpz->zone) <= 1 && ends_in_dot(slice_of(rpz->origin)))
		memcpy(rpz->zone, rpz->origin, sizeof(rpz->zone));
	return 0;
}

static int read_record(struct rpz *rpz, struct slice text, struct sink *sink)
{
	struct slice shown = trim_blanks(text);

	if (is_layout(shown))
		return 0;
	if (shown.data[0] == '$')
		return read_directive(rpz, shown, sink);
	struct record record = split_record(text);

	if (record.owner.len)
		complete(rpz, record.owner, rpz->owner);
	struct slice name = slice_of(rpz->owner);

	if (slice_is_word(record.type, "soa")) {
		if (!rpz->has_soa && ends_in_dot(name))
			memcpy(rpz->zone, rpz->owner, sizeof(rpz->zone));
		rpz->has_soa = true;
		return 0;
	}
	const char *cause = take_zone_off(rpz, &name);

	if (cause)
		return sink_skip(sink, shown, cause);
	/* The zone's own records are its header. */
	return !name.len && is_type(record.type) && !slice_is_word(record.type, "cname")
		       ? 0
		       : emit_record(name, &record, shown, sink);
}

static void append_line(struct rpz *rpz, struct slice line)
{
	bool quoted = false, escaped = false;

	for (size_t i = 0; i < line.len; i++) {
		char c = line.data[i];
		bool is_syntax = !quoted && !escaped;

		if (is_syntax && c == ';')
			break;
		quoted ^= c == '"' && !escaped;
		escaped = c == '\\' && !escaped;
		if (is_syntax && (c == '(' || c == ')')) {
			rpz->depth += c == '(' ? 1 : -(size_t)(rpz->depth > 0);
			c = ' ';
		}
		buf_append_char(&rpz->record, c);
	}
	buf_append_char(&rpz->record, ' ');
}

static int rpz_next_line(struct parse *parse, struct slice line)
{
	struct rpz *rpz = parse->state;

	if (!rpz->depth) {
		if (starts_comment(trim_blanks(line)))
			return 0;
		buf_clear(&rpz->record);
		rpz->record_line = parse->sink.line;
	}
	parse->sink.line = rpz->record_line;
	append_line(rpz, line);
	if (buf_check(&rpz->record, parse->sink.err) < 0)
		return -1;
	if (rpz->depth && rpz->record.len > FEED_LINE_MAX)
		return error_set(parse->sink.err, "a parenthesis opens here and is not closed within %s, the limit",
				 format_size(FEED_LINE_MAX).text);
	return rpz->depth ? 0 : read_record(rpz, buf_slice(&rpz->record), &parse->sink);
}

bool is_rpz_line(struct slice line)
{
	struct record record = split_record(before_first(line, ';'));

	return slice_is_word(record.type, "cname") && is_policy(record.data);
}

int rpz_line(struct slice line, struct sink *sink)
{
	struct record record = split_record(before_first(line, ';'));

	if (ends_in_dot(record.owner))
		return sink_skip(sink, line, "it is a record of a zone; load the whole zone with --format rpz");
	return emit_record(record.owner, &record, line, sink);
}

static bool is_zone_line(struct slice line)
{
	struct record record = split_record(before_first(line, ';'));

	if (line.len && line.data[0] == '$')
		return true;
	return is_type(record.type) && record.data.len && (record.owner.len <= 1 || !has_char(record.owner, '@')) &&
	       (record.has_class || consists_of(record.type, "ACDEFGIKLMNOPRSTVXYZ3") || is_policy(record.data));
}

static int rpz_open(struct parse *parse, struct slice sample, bool chosen)
{
	struct sample_cursor cursor = { sample };
	size_t lines = 0, aliases = 0;
	bool has_soa = false;

	for (; sample_next(&cursor); lines += cursor.line.data[0] != '$') {
		struct slice type = split_record(cursor.raw).type;

		aliases += slice_is_word(type, "cname") && is_zone_line(cursor.raw);
		has_soa |= slice_is_word(type, "soa") && cursor.line.data[0] != '$' && is_zone_line(cursor.raw);
	}
	parse->first_line = sample_skip_titles(sample, is_zone_line);
	return chosen || has_soa || 2 * aliases > lines;
}

static int rpz_finish(struct parse *parse)
{
	const struct rpz *rpz = parse->state;

	if (!rpz->depth)
		return 0;
	parse->sink.line = rpz->record_line;
	return error_set(parse->sink.err, "a parenthesis opens here and is never closed, so the zone is cut short");
}

static void rpz_close(struct parse *parse)
{
	buf_free(&((struct rpz *)parse->state)->record);
}

const struct format format_rpz = {
	sizeof(struct rpz), rpz_open, .line = rpz_next_line, .finish = rpz_finish, .close = rpz_close,
};
