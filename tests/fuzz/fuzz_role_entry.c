/* The input as an entry, and as a value to look up, in a list of each role. */
#include "blocklist/mail/role.h"
#include "tests/fuzz/fuzz.h"

static bool finds(const struct role_type *type, struct slice value, const struct entry *entry)
{
	AUTO(search_free) struct search search = { 0 };
	struct error err;

	prefixes_add(&search.prefixes, entry);
	if (type->add_keys(&search, value, type->kinds, &err) < 0)
		abort();
	for (size_t i = 0; i < search.count; i++)
		if (slice_equal(search_key_text(&search, &search.keys[i]), entry_slice(entry)))
			return true;
	return false;
}

/* A network is found for its first address. */
static void check_network(const struct role_type *type, const struct entry *entry)
{
	char first[NETWORK_TEXT_MAX];
	struct network network;

	if (network_parse(entry_slice(entry), &network))
		abort();
	network.prefix = 128;
	if (!finds(type, slice_make(first, network_format(&network, first)), entry))
		abort();
}

static void check_role(const struct role_type *type, struct slice text)
{
	struct entry entry = { 0 }, again;

	finds(type, text, &entry);
	if (entry_parse_for(text, type->kinds, &entry))
		return;
	/* Its spelling is final, since the fleet and exports read it again. */
	if (!(entry.kind & type->kinds) || entry_parse_for(entry_slice(&entry), type->kinds, &again) ||
	    again.kind != entry.kind || !slice_equal(entry_slice(&again), entry_slice(&entry)))
		abort();
	if (!(entry.kind & ENTRY_PATTERNS) != !entry_is_pattern(entry_slice(&entry)))
		abort();
	if (entry.kind == ENTRY_NETWORK)
		check_network(type, &entry);
	if (entry.kind == ENTRY_LITERAL && !finds(type, slice_trim(text), &entry))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (unsigned role = 1; role < ROLES_END; role <<= 1)
		check_role(role_type(role), slice_make(data, size));
	return 0;
}
