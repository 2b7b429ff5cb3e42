/* What a query is answered, and the framing of DNS over TCP. */
#include "milter/sockets/dns.h"

#include "base/coding.h"
#include "blocklist/service/service.h"
#include "milter/sockets/protocols.h"

#define FIRST_CODE 0x7f000002 /* 127.0.0.2 */
#define MUST_WAIT (-2)

/* A reply in the making. */
struct answer {
	const struct config *config;
	const struct zone_config *zone;
	size_t zone_at; /* in the query's name */
	uint32_t ttl;
	struct buf *reply;
};

static bool may_ask(const struct networks *clients, const union dns_peer *peer)
{
	struct network address = IPV4_NETWORK(0, 0, 32);

	if (peer->any.sa_family == AF_INET)
		memcpy(address.address + 12, &peer->v4.sin_addr, 4);
	else
		memcpy(address.address, &peer->v6.sin6_addr, 16);
	for (size_t i = 0; i < clients->count; i++)
		if (network_contains(&clients->items[i], &address))
			return true;
	return false;
}

/* No server copies the zone, so the serial number is only the time, and the three intervals are never used. */
static void add_soa(const struct answer *answer, ns_sect section, uint64_t now)
{
	const uint32_t numbers[] = { (uint32_t)(now / SECOND), 3600, 600, 604800, answer->ttl };
	struct buf *reply = answer->reply;
	size_t record = dns_record_begin(reply, section, answer->zone_at, ns_t_soa, answer->ttl);

	if (answer->zone->name_servers.count)
		dns_append_name(reply, answer->zone->name_servers.items[0]);
	else
		dns_append_pointer(reply, answer->zone_at);
	dns_append_text(reply, slice_of("hostmaster"));
	dns_append_pointer(reply, answer->zone_at);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		encode_be32(reply, numbers[i]);
	dns_record_end(reply, record);
}

static void add_name_servers(const struct answer *answer)
{
	for (size_t i = 0; i < answer->zone->name_servers.count; i++) {
		size_t record = dns_record_begin(answer->reply, ns_s_an, 0, ns_t_ns, answer->ttl);

		dns_append_name(answer->reply, answer->zone->name_servers.items[i]);
		dns_record_end(answer->reply, record);
	}
}

static void append_message(const struct answer *answer, const char *name)
{
	const struct list_config *list = config_find_list(answer->config, name);

	if (list && list->message)
		dns_append_text(answer->reply, slice_of(list->message));
	else
		buf_printf(answer->reply, "%cListed in %s", (char)(strlen("Listed in ") + strlen(name)), name);
}

/* ANY gets the one record of RFC 8482, however many lists match. */
static void add_matches(const struct answer *answer, ns_type type, uint64_t lists)
{
	for (; lists; lists = type == ns_t_any ? 0 : lists & (lists - 1)) {
		size_t record =
			dns_record_begin(answer->reply, ns_s_an, 0, type == ns_t_any ? ns_t_hinfo : type, answer->ttl);
		unsigned place = (unsigned)__builtin_ctzll(lists);

		if (type == ns_t_a)
			encode_be32(answer->reply, FIRST_CODE + place);
		else if (type == ns_t_txt)
			append_message(answer, answer->zone->lists.items[place]);
		else
			dns_append_name(answer->reply, "RFC8482");
		dns_record_end(answer->reply, record);
	}
}

/* A failure in a hurry may only mean a wait, so it counts once it has happened with time to spare. */
static int look_up(struct dns_responder *responder, enum dns_patience patience, const struct zone_config *zone,
		   struct slice name, struct zone_finding *found_r)
{
	struct error err;

	if (patience == DNS_GIVE_UP)
		return ns_r_servfail;
	env_hurried = patience == DNS_HURRY;

	bool failed = (!responder->judge && judge_create(&responder->judge, &err) < 0) ||
		      zone_look_up(responder->judge, responder->view, zone, name, found_r, &err) < 0;

	env_hurried = false;
	if (!failed || patience == DNS_HURRY)
		return failed ? MUST_WAIT : ns_r_noerror;
	if (err.code != ECANCELED)
		counters_failures(responder->service->counters, 1, &err);
	return ns_r_servfail;
}

/* Adds the records, and returns the code. */
static int resolve(struct dns_responder *responder, enum dns_patience patience, const struct dns_query *query,
		   struct buf *reply)
{
	const struct config *config = responder->view->config;
	const struct zone_config *zone = config_find_zone(config, query->name);
	struct zone_finding found = { 0 };
	ns_type type = query->type;

	if (!zone || query->class != ns_c_in || type == ns_t_axfr || type == ns_t_ixfr)
		return ns_r_refused;

	const struct answer answer = { config, zone, query->name.len - strlen(zone->name),
				       (uint32_t)smaller(zone->ttl / SECOND, INT32_MAX), reply };
	int code = answer.zone_at ? look_up(responder, patience, zone, slice_make(query->name.data, answer.zone_at - 1),
					    &found)
				  : ns_r_noerror;

	if (code != ns_r_noerror)
		return code;
	if (found.lists)
		responder->service->dns->listed++;
	if (found.lists && (type == ns_t_a || type == ns_t_txt || type == ns_t_any))
		add_matches(&answer, type, found.lists);
	else if (!answer.zone_at && type == ns_t_ns && zone->name_servers.count)
		add_name_servers(&answer);
	else
		add_soa(&answer, !answer.zone_at && (type == ns_t_soa || type == ns_t_any) ? ns_s_an : ns_s_ns,
			env_now(responder->view->env));
	return !found.lists && found.is_leaf ? ns_r_nxdomain : ns_r_noerror;
}

bool dns_answer(struct dns_responder *responder, enum dns_patience patience, struct slice packet,
		const union dns_peer *peer, struct buf *reply)
{
	struct dns_counts *counts = responder->service->dns;
	struct dns_query query;
	int code = dns_query_read(packet, &query);

	if (!responder->view)
		responder->view = db_view(responder->service->db);
	/* A stranger's noise is not answered, so that a forged source cannot set two servers talking to each other. */
	if (code != DNS_NO_REPLY && !may_ask(&responder->view->config->dns_clients, peer))
		code = code == ns_r_formerr ? DNS_NO_REPLY : ns_r_refused;
	buf_clear(reply);
	if (code == DNS_NO_REPLY)
		return true;
	dns_reply_begin(reply, &query);
	if (code == ns_r_noerror && (code = resolve(responder, patience, &query, reply)) == MUST_WAIT) {
		counts->waited++;
		return false;
	}
	dns_reply_end(reply, &query, code, responder->over_tcp ? NS_MAXMSG : query.udp_limit);
	counts->replies[code]++;
	return true;
}

void dns_responder_free(struct dns_responder *responder)
{
	view_release(&responder->view);
	judge_destroy(&responder->judge);
}

void dns_serve(struct service *service, struct exchange *exchange)
{
	AUTO(dns_responder_free) struct dns_responder responder = { service, .over_tcp = true };
	AUTO(buf_free) struct buf reply = { 0 };
	struct slice input = exchange->input;
	size_t len = input.len < 2 ? 0 : load_be16(input.data);
	bool may_wait = exchange->pool == POOL_DNS_DISK;
	union dns_peer peer = { 0 };

	if (input.len < 2 + len || (!may_wait && !exchange_runs_in(exchange, POOL_DNS)) ||
	    (exchange->close = getpeername(exchange->fd, &peer.any, &(socklen_t){ sizeof(peer) }) < 0))
		return;
	if (!dns_answer(&responder, may_wait ? DNS_WAIT : DNS_HURRY, slice_make(input.data + 2, len), &peer, &reply)) {
		exchange->pool = POOL_DNS_DISK;
		return;
	}
	exchange->pool = POOL_DNS;
	exchange->input = slice_skip(input, 2 + len);
	if ((exchange->close = !reply.len))
		return;
	encode_be16(exchange->output, (uint16_t)reply.len);
	buf_append_slice(exchange->output, buf_slice(&reply));
}
