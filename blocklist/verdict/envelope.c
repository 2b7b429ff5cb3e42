#include "blocklist/verdict/envelope.h"

#include <arpa/inet.h>
#include <stdio.h>

union mail_client mail_client_of(const struct sockaddr *address)
{
	union mail_client client = { .v6 = { 0 } };

	if (address && address->sa_family == AF_INET)
		memcpy(&client.v4, address, sizeof(client.v4));
	else if (address && address->sa_family == AF_INET6)
		memcpy(&client.v6, address, sizeof(client.v6));
	return client;
}

void mail_client_format(const union mail_client *client, char text_r[INET6_ADDRSTRLEN])
{
	text_r[0] = '\0';
	if (client->any.sa_family == AF_INET)
		inet_ntop(AF_INET, &client->v4.sin_addr, text_r, INET6_ADDRSTRLEN);
	else if (client->any.sa_family == AF_INET6)
		inet_ntop(AF_INET6, &client->v6.sin6_addr, text_r, INET6_ADDRSTRLEN);
}

static bool is_loopback_without_port(const union mail_client *client)
{
	if (client->any.sa_family == AF_INET)
		return !client->v4.sin_port && client->v4.sin_addr.s_addr == htonl(INADDR_LOOPBACK);
	return client->any.sa_family == AF_INET6 && !client->v6.sin6_port &&
	       IN6_IS_ADDR_LOOPBACK(&client->v6.sin6_addr);
}

bool envelope_is_local(const union mail_client *client, const struct mail_path *sender)
{
	/* XCLIENT can name such a client too, but an SMTP sender comes in brackets. */
	return is_loopback_without_port(client) && !slice_starts_with(sender->seen, slice_of("<"));
}

static bool has_domain(struct slice address)
{
	return address.len && memchr(address.data, '@', address.len);
}

struct slice mail_path_address(const struct mail_path *path)
{
	/* Only the MTA knows whether it reads `host!user` or `user%host` as an address. */
	if (!has_domain(path->seen) && has_domain(path->parsed))
		return path->parsed;

	/* Without its brackets, a plain address takes the search's fast path. */
	struct slice bare = mail_path_bare(path->seen);
	return bare.len && memchr(bare.data, '>', bare.len) ? path->seen : bare;
}

struct slice mail_path_bare(struct slice seen)
{
	if (seen.len >= 2 && seen.data[0] == '<' && seen.data[seen.len - 1] == '>')
		return slice_make(seen.data + 1, seen.len - 2);
	return seen;
}

static bool is_among(const struct words *words, struct slice text)
{
	for (size_t i = 0; i < words->count; i++)
		if (slice_equal(slice_of(words->items[i]), text))
			return true;
	return false;
}

int envelope_exempts(const struct config *config, struct search *search, const struct mail_path *recipient,
		     struct error *err)
{
	struct slice address = mail_path_address(recipient);
	unsigned kinds = ENTRY_PLAIN_KINDS;
	char completed[ENTRY_MAX + 1];

	/* RFC 5321 lets a client write <postmaster>. */
	if (!has_domain(address)) {
		snprintf(completed, sizeof(completed), "%.*s@unqualified.invalid", SLICE_ARGS(mail_path_bare(address)));
		address = slice_of(completed);
		kinds = ENTRY_LOCAL;
	}
	search_clear(search);
	search->delimiters = strcmp(config_delimiters(config), "+") == 0 ? NULL : config_delimiters(config);
	if (search_add(search, address, kinds, err) < 0)
		return -1;
	for (size_t i = 0; i < search->count; i++)
		if (!search->keys[i].wrapped &&
		    is_among(&config->exempt_recipients, search_key_entry(search, &search->keys[i])))
			return 1;
	return 0;
}
