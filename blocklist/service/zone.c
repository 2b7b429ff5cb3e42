/*
 * An IP address or a domain is put to the judge, for a copy of the list that has only the entries that a zone serves.
 * A digest is already a key of the feed, and the digest index says which listing made by hand outranks that.
 */
#include "blocklist/service/zone.h"

#include "base/words.h"
#include "blocklist/state/lists/digest_index.h"

#define IPV6_NAME_LEN 63

enum name_kind { NAME_DOMAIN, NAME_IP, NAME_DIGEST };

struct subject {
	enum name_kind kind;
	enum digest_kind digest;
	struct key128 key;
	struct slice value; /* the IP address, or the domain after an @ */
	char text[DOMAIN_MAX + 2];
};

/* Turns the labels of a reversed IP address round. False if the name is none. */
static bool read_ip(struct slice name, struct subject *subject)
{
	bool is_ipv6 = name.len == IPV6_NAME_LEN;
	struct network address;
	size_t len = 0;

	if (name.len > strlen("255.255.255.255") && !is_ipv6)
		return false;
	for (size_t count = 1; name.len; count++) {
		struct slice label = after_last(name, '.');

		if (is_ipv6 && label.len != 1)
			return false;
		memcpy(subject->text + len, label.data, label.len);
		len += label.len;
		name.len -= smaller(label.len + 1, name.len);
		if (name.len && (!is_ipv6 || count % 4 == 0))
			subject->text[len++] = is_ipv6 ? ':' : '.';
	}
	if (!network_of_client(slice_make(subject->text, len), &address))
		return false;
	subject->value = slice_make(subject->text, network_format(&address, subject->text));
	return true;
}

static void read_name(struct slice name, struct subject *subject_r)
{
	if (digest_parse(name, &subject_r->digest, &subject_r->key)) {
		subject_r->kind = NAME_DIGEST;
		subject_r->value = name;
	} else if (read_ip(name, subject_r)) {
		subject_r->kind = NAME_IP;
	} else {
		subject_r->kind = NAME_DOMAIN;
		subject_r->text[0] = '@';
		memcpy(subject_r->text + 1, name.data, name.len);
		subject_r->value = slice_make(subject_r->text, name.len + 1);
	}
}

/* These return 1 if the list has it, 0 if not, -1 on error. */
static int has_value(struct judge *judge, const struct view *view, const struct list *list, struct slice value,
		     unsigned kinds, struct error *err)
{
	struct finding found;

	if (!(list_kinds(list) & kinds))
		return 0;

	struct list served = *list;

	served.note.current.kinds &= kinds;
	served.listing_kinds &= kinds;
	served.record.scoped_kinds = 0;
	served.hand_patterns = served.feed_patterns = NULL;
	if (judge_list(judge, view, &served, value, &found, err) < 0)
		return -1;
	if (found.state != KEY_LISTED || !list->hand_patterns)
		return found.state == KEY_LISTED;

	/* A pattern lists nothing here, but one that was excepted still holds. Patterns can take long. */
	if (env_hurried)
		return error_code(err, EAGAIN, "patterns must be tried");
	served.listing_kinds |= list->listing_kinds & ENTRY_PATTERNS;
	served.hand_patterns = list->hand_patterns;
	return judge_list(judge, view, &served, value, &found, err) < 0 ? -1 : found.state == KEY_LISTED;
}

static int has_digest(const struct view *view, const struct list *list, struct key128 key, struct error *err)
{
	struct listing wanted = { slice_of(list->settings.name) }, listing;
	AUTO(listing_finder_free) struct listing_finder finder = { 0 };
	AUTO(snapshot_release) struct snapshot *snapshot = NULL;
	enum key_state state = KEY_ABSENT;
	int found = digest_index_find(view, list, key, &wanted.entry, err);

	if (found > 0)
		found = snapshot_take(view->store, &snapshot, err) < 0
				? -1
				: listing_get(&finder, snapshot, &wanted, env_now(view->env), &listing, err);
	if (found > 0 && list_enforces(list, &listing, env_now(view->env)))
		return list_key_state(&listing, KEY_ABSENT) == KEY_LISTED;
	if (found < 0 || (list->backend && backend_get_key(list->backend, key, &state, err) < 0))
		return error_wrap(err, "the list %s", list->settings.name);
	return state == KEY_LISTED;
}

static int has_subject(struct judge *judge, const struct view *view, const struct list *list,
		       const struct subject *subject, struct error *err)
{
	if (!list || list->settings.scopes.count || list_in_shadow(list, env_now(view->env)) ||
	    !role_is(list->settings.roles, subject->kind == NAME_IP ? TRAIT_IP : TRAIT_ADDRESS))
		return 0;
	if (subject->kind == NAME_DIGEST)
		return subject->digest == list->note.current.digest ? has_digest(view, list, subject->key, err) : 0;
	return has_value(judge, view, list, subject->value,
			 subject->kind == NAME_IP ? ENTRY_NETWORK
						  : ENTRY_DOMAIN_KINDS | ENTRY_PUBLISHED | ENTRY_BARE_SUFFIX,
			 err);
}

int zone_look_up(struct judge *judge, const struct view *view, const struct zone_config *zone, struct slice name,
		 struct zone_finding *finding_r, struct error *err)
{
	struct subject subject;

	read_name(name, &subject);
	/* An IPv4 address of four single digits is also the beginning of an IPv6 address. */
	finding_r->is_leaf = subject.kind != NAME_DOMAIN && name.len > strlen("1.2.3.4");
	finding_r->lists = slice_is_word(subject.value, "127.0.0.2") || slice_is_word(subject.value, "@test");
	if (view->config->shadow || slice_is_word(subject.value, "127.0.0.1") ||
	    slice_is_word(subject.value, "@invalid"))
		return 0;
	for (size_t i = 0; i < zone->lists.count; i++) {
		int has = has_subject(judge, view, view_find(view, zone->lists.items[i]), &subject, err);

		if (has < 0)
			return -1;
		finding_r->lists |= (uint64_t)has << i;
	}
	return 0;
}
