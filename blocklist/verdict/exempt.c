#include "blocklist/verdict/exempt.h"

#include <stdio.h>

#include "base/words.h"

enum sparing list_spares(const struct list *list, const struct config *config, const struct envelope *mail)
{
	const struct exempt *exempt = &list->settings.exempt;
	unsigned kinds = list_exemptions(list, config);

	for (size_t i = 0; i < exempt->port_count; i++)
		if (exempt->ports[i] == mail->port)
			return SPARES_WHOLLY;
	if (((kinds & EXEMPT_LOCAL) && mail->local) ||
	    ((kinds & EXEMPT_TRUSTED) && networks_contain(&config->trusted_networks, mail->client)) ||
	    networks_contain(&exempt->networks, mail->client))
		return SPARES_WHOLLY;
	if (!(kinds & EXEMPT_AUTHENTICATED) || !mail->login.len)
		return SPARES_NOT;
	return !exempt->given && role_is(list->settings.roles, TRAIT_SENDER) &&
			       (list->record.scoped_kinds || (list->settings.scopes.count && list->listing_kinds))
		       ? SPARES_MOSTLY
		       : SPARES_WHOLLY;
}

bool mail_is_taken_as_proved(const struct config *config, const struct envelope *mail)
{
	struct network loopback[] = { IPV4_NETWORK(127, 0, 8), { { [15] = 1 }, ADDRESS_BITS } };

	return mail->local || networks_contain(&config->trusted_networks, mail->client) ||
	       networks_contain(&(struct networks){ loopback, COUNT_OF(loopback) }, mail->client);
}

static bool is_among(const struct words *words, struct slice text)
{
	for (size_t i = 0; i < words->count; i++)
		if (slice_equal(slice_of(words->items[i]), text))
			return true;
	return false;
}

int recipient_is_exempt(const struct config *config, struct search *search, struct slice address, struct error *err)
{
	unsigned kinds = ENTRY_PLAIN_KINDS;
	char completed[ENTRY_MAX + 1];

	/* RFC 5321 lets a client write <postmaster>. */
	if (!has_char(address, '@')) {
		snprintf(completed, sizeof(completed), "%.*s@unqualified.invalid", SLICE_ARGS(mail_path_bare(address)));
		address = slice_of(completed);
		kinds = ENTRY_LOCAL;
	}
	search_clear(search);
	search->delimiters = strcmp(config_delimiters(config), "+") == 0 ? NULL : config_delimiters(config);
	if (search_add(search, address, kinds, err) < 0)
		return -1;
	/* Mail for a routed address goes to somebody else. */
	for (size_t i = 0; i < search->count && !search->keys[search->count - 1].routed; i++)
		if (!search->keys[i].wrapped &&
		    is_among(&config->exempt_recipients, search_key_entry(search, &search->keys[i])))
			return 1;
	return 0;
}
