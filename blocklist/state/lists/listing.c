#include "blocklist/state/lists/listing.h"

#include "base/words.h"
#include "blocklist/mail/action.h"
#include "blocklist/mail/classify.h"
#include "blocklist/mail/role.h"
#include "blocklist/state/lists/cells.h"

/* In a row key, these keep the rows of scopes together, and those of patterns. No entry starts with either. */
enum { SIGN_SCOPE = 1, SIGN_PATTERN = 2 };
enum { FLAG_ALLOW_WIDE = 1, FLAG_FROM_FLEET = 2, FLAG_BY_TRIGGER = 4, FLAG_COVERS = 8 };

int listing_parse_for(struct slice text, unsigned roles, struct entry *entry_r, struct error *err)
{
	const char *cause = entry_parse_for(text, role_type(roles)->kinds, entry_r);

	if (!cause)
		return 0;
	text.len = text.len < 200 ? text.len : 200;
	if (!role_is(roles, TRAIT_IP) && is_ip_address(text))
		cause = "an IP address or a network, which belongs in a list with --check client";
	if (!role_is(roles, TRAIT_ADDRESS))
		return error_code(err, EINVAL, "'%.*s' is not an entry for a list that checks the %s: %s",
				  SLICE_ARGS(text), role_type(roles)->name, cause);
	return error_code(err, EINVAL, "'%.*s' is not an entry: %s; give one such as ann@example.com or example.com",
			  SLICE_ARGS(text), cause);
}

int listing_check_reason(struct slice reason, struct error *err)
{
	return reason.len > LISTING_REASON_MAX
		       ? error_code(err, EINVAL, "the reason is over %d bytes; shorten it", LISTING_REASON_MAX)
		       : 0;
}

const char *listing_verb_name(enum listing_verb verb)
{
	static const char *const names[LISTING_VERBS] = { "add", "remove", "except", "forget" };

	return names[verb];
}

bool listing_in_force(const struct listing *listing, uint64_t now)
{
	return listing->verb != LISTING_FORGET && (!listing->expires || now < listing->expires);
}

bool listing_supersedes(const struct listing *a, const struct listing *b)
{
	return a->clock != b->clock ? a->clock > b->clock : a->host > b->host;
}

void listing_encode(struct buf *out, const struct listing *listing)
{
	encode_u8(out, LISTING_FORMAT);
	encode_u8(out, listing->verb);
	encode_u8(out, listing->action);
	encode_u8(out, listing->roles);
	encode_u8(out, (listing->allow_wide ? FLAG_ALLOW_WIDE : 0) | (listing->from_fleet ? FLAG_FROM_FLEET : 0) |
			       (listing->by_trigger ? FLAG_BY_TRIGGER : 0) | (listing->covered.len ? FLAG_COVERS : 0));
	encode_le64(out, listing->clock);
	encode_le64(out, listing->host);
	encode_varint(out, listing->expires);
	encode_slice(out, listing->list);
	encode_slice(out, listing->entry);
	encode_slice(out, listing->host_name);
	encode_slice(out, listing->author);
	encode_slice(out, listing->reason);
	encode_slice(out, listing->scope);
	encode_slice(out, listing->rule);
	encode_varint(out, listing->scopes_hash);
	encode_varint(out, listing->made_at);
	if (listing->covered.len)
		encode_slice(out, listing->covered);
}

int listing_decode(struct slice bytes, struct listing *listing_r, struct error *err)
{
	struct decoder in = { bytes };
	unsigned format = decode_u8(&in);

	if (format > LISTING_FORMAT)
		return error_code(err, EPROTONOSUPPORT,
				  "a listing has format %u, which is newer than this release; upgrade bloomgate",
				  format);

	unsigned verb = decode_u8(&in);

	listing_r->verb = verb % LISTING_VERBS;
	listing_r->action = decode_u8(&in);
	listing_r->roles = decode_u8(&in);

	unsigned flags = decode_u8(&in);

	listing_r->allow_wide = flags & FLAG_ALLOW_WIDE;
	listing_r->from_fleet = flags & FLAG_FROM_FLEET;
	listing_r->by_trigger = flags & FLAG_BY_TRIGGER;
	listing_r->clock = decode_le64(&in);
	listing_r->host = decode_le64(&in);
	listing_r->expires = decode_varint(&in);
	listing_r->list = decode_slice(&in);
	listing_r->entry = decode_slice(&in);
	listing_r->host_name = decode_slice(&in);
	listing_r->author = decode_slice(&in);
	listing_r->reason = decode_slice(&in);
	listing_r->scope = format > 1 ? decode_slice(&in) : slice_of("");
	listing_r->rule = format > 1 ? decode_slice(&in) : slice_of("");
	listing_r->scopes_hash = format > 1 ? decode_varint(&in) : 0;
	listing_r->made_at = format > 2 ? decode_varint(&in) : 0;
	listing_r->covered = flags & FLAG_COVERS ? decode_slice(&in) : slice_of("");
	if (in.failed || in.rest.len || !format || verb >= LISTING_VERBS || listing_r->action > ACTION_MAP)
		return error_code(err, EBADMSG, "a listing is malformed");
	return 0;
}

void listing_cover(struct buf *out, struct listing last, uint64_t expires)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	listing_uncover(&last, expires);
	if (!listing_in_force(&last, expires))
		return;

	struct slice deeper = last.covered;

	last.covered = slice_of("");
	listing_encode(&bytes, &last);
	encode_slice(out, buf_slice(&bytes));
	buf_append_slice(out, deeper);
	out->failed |= bytes.failed;
}

bool listing_next_covered(struct slice *covered, struct listing *listing_r)
{
	struct decoder in = { *covered };
	struct error ignored;

	if (!covered->len || listing_decode(decode_slice(&in), listing_r, &ignored) < 0)
		return false;
	*covered = in.rest;
	return true;
}

void listing_uncover(struct listing *listing, uint64_t now)
{
	struct listing next;

	while (listing->expires && now >= listing->expires && listing_next_covered(&listing->covered, &next)) {
		listing->verb = next.verb;
		listing->allow_wide = next.allow_wide;
		listing->by_trigger = next.by_trigger;
		listing->expires = next.expires;
		listing->host_name = next.host_name;
		listing->author = next.author;
		listing->reason = next.reason;
		listing->rule = next.rule;
		listing->made_at = listing_made_at(&next);
	}
}

/* The domain comes first, so that its mailboxes lie beside it. */
static void append_scope(struct buf *out, struct slice list, struct slice scope)
{
	struct slice domain = after_last(scope, '@');

	buf_append_slice(out, list);
	buf_append_char(out, '\0');
	if (!scope.len)
		return;
	buf_append_char(out, SIGN_SCOPE);
	buf_append_slice(out, domain);
	buf_append_char(out, '\0');
	buf_append(out, scope.data, scope.len - domain.len);
	buf_append_char(out, '\0');
}

void listing_row(struct buf *out, const struct listing *listing)
{
	append_scope(out, listing->list, listing->scope);
	if (entry_is_pattern(listing->entry))
		buf_append_char(out, SIGN_PATTERN);
	buf_append_slice(out, listing->entry);
}

int listing_get(struct listing_finder *finder, struct snapshot *snapshot, const struct listing *wanted, uint64_t now,
		struct listing *listing_r, struct error *err)
{
	buf_clear(&finder->key);
	listing_row(&finder->key, wanted);
	if (buf_check(&finder->key, err) < 0)
		return -1;

	int found = snapshot_get(snapshot, FAMILY_LISTINGS, buf_slice(&finder->key), &finder->value, err);

	if (found <= 0 || listing_decode(buf_slice(&finder->value), listing_r, err) < 0)
		return found ? -1 : 0;
	listing_uncover(listing_r, now);
	return 1;
}

void listing_finder_free(struct listing_finder *finder)
{
	buf_free(&finder->key);
	buf_free(&finder->value);
}

struct listing_walk {
	listing_visitor *visit;
	void *context;
	uint64_t now;
};

static int visit_cell(void *context, const struct cell *cell, struct error *err)
{
	const struct listing_walk *walk = context;
	struct listing listing;

	if (listing_decode(cell->value, &listing, err) < 0)
		return -1;
	listing_uncover(&listing, walk->now);
	return walk->visit(walk->context, &listing, err);
}

int listings_scan(struct store *store, unsigned family, const struct scan_range *range, listing_visitor *visit,
		  void *context, struct error *err)
{
	struct listing_walk walk = { visit, context, range->all_versions ? 0 : env_now(store_env(store)) };

	return cells_each(store, family, range, visit_cell, &walk, err);
}

int listings_each(struct store *store, const char *list, listing_visitor *visit, void *context, struct error *err)
{
	/* A name's final NUL is the separator of its keys. */
	struct scan_range range = { .prefix = list ? slice_make(list, strlen(list) + 1) : slice_of("") };

	return listings_scan(store, FAMILY_LISTINGS, &range, visit, context, err);
}

static int scan_prefix(struct store *store, const struct buf *prefix, listing_visitor *visit, void *context,
		       struct error *err)
{
	struct scan_range range = { .prefix = buf_slice(prefix) };

	return buf_check(prefix, err) < 0 ? -1 : listings_scan(store, FAMILY_LISTINGS, &range, visit, context, err);
}

int listings_within(struct store *store, const char *list, struct slice scope, listing_visitor *visit, void *context,
		    struct error *err)
{
	AUTO(buf_free) struct buf prefix = { 0 };

	append_scope(&prefix, slice_of(list), scope);
	prefix.len -= scope.len && !has_char(scope, '@') && !prefix.failed;
	return scan_prefix(store, &prefix, visit, context, err);
}

int listings_of_patterns(struct store *store, const char *list, struct slice scope, listing_visitor *visit,
			 void *context, struct error *err)
{
	AUTO(buf_free) struct buf prefix = { 0 };

	append_scope(&prefix, slice_of(list), scope);
	buf_append_char(&prefix, SIGN_PATTERN);
	return scan_prefix(store, &prefix, visit, context, err);
}

int listing_versions(struct store *store, const struct listing *wanted, listing_visitor *visit, void *context,
		     struct error *err)
{
	AUTO(buf_free) struct buf after = { 0 };

	listing_row(&after, wanted);
	buf_append_char(&after, '\0');
	if (buf_check(&after, err) < 0)
		return -1;

	struct scan_range range = { slice_make(after.data, after.len - 1), buf_slice(&after), .all_versions = true };

	return listings_scan(store, FAMILY_LISTINGS, &range, visit, context, err);
}
