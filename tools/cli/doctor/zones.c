#include <poll.h>
#include <resolv.h>
#include <stdio.h>
#include <unistd.h>

#include "blocklist/state/lists/view.h"
#include "tools/cli/doctor/doctor.h"

#define ANSWER_WAIT_MS 2000

/* Finds the address over TCP, and asks there over UDP for the zone's test entry. Returns the reply's code, or -1. */
static int ask_test_entry(const struct endpoint *endpoint, const char *zone, struct error *err)
{
	unsigned char packet[NS_PACKETSZ];
	char name[NS_MAXDNAME];
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	int fd = endpoint_connect(endpoint, err);

	if (fd < 0)
		return -1;
	getpeername(fd, (struct sockaddr *)&address, &size);
	close(fd);
	snprintf(name, sizeof(name), "test.%s", zone);
	fd = socket(address.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	int len = res_mkquery(ns_o_query, name, ns_c_in, ns_t_a, NULL, 0, NULL, packet, sizeof(packet));
	bool answered = len > 0 && connect(fd, (struct sockaddr *)&address, size) == 0 &&
			send(fd, packet, (size_t)len, 0) == len &&
			poll(&(struct pollfd){ fd, POLLIN }, 1, ANSWER_WAIT_MS) > 0 &&
			recv(fd, packet, sizeof(packet), 0) >= NS_HFIXEDSZ;

	close(fd);
	if (!answered)
		return error_set(err, "nothing answers over UDP at %s", endpoint_for_postfix(endpoint).text);
	/* An empty answer is from a zone above this one. */
	return packet[3] & 0xf ? packet[3] & 0xf : packet[7] ? ns_r_noerror : ns_r_refused;
}

static void check_answer(struct doctor *doctor, const struct config *config, const char *zone)
{
	const char *host = config->dns_listen.name;
	bool may_ask = networks_contain(&config->dns_clients, slice_of(strchr(host, ':') ? "::1" : "127.0.0.1"));
	struct error err;
	int code = ask_test_entry(&config->dns_listen, zone, &err);

	if (code == ns_r_noerror)
		doctor_report(doctor, HEALTH_OK, "%s answers for its test entry", zone);
	else if (code < 0)
		doctor_report(doctor, HEALTH_PROBLEM,
			      "%s cannot be asked: %s; start the daemon, or restart it if [dns] listen was changed",
			      zone, err.text);
	else if (code != ns_r_refused)
		doctor_report(doctor, HEALTH_PROBLEM, "a lookup in %s failed; see the daemon's log", zone);
	else if (may_ask && doctor_is_local(&config->dns_listen))
		doctor_report(doctor, HEALTH_PROBLEM, "the daemon does not yet serve %s; run: bloomgate reload", zone);
	else
		doctor_report(
			doctor, HEALTH_WARNING,
			"%s refuses this host, so it cannot be checked; add this host to [dns] clients, and reload",
			zone);
}

static const char *why_not_served(const struct view *view, const struct list *list)
{
	if (!list)
		return "does not exist; fill it, or mend its name";
	if (!role_is(list->settings.roles, TRAIT_ADDRESS | TRAIT_IP))
		return "checks neither clients nor addresses; take it out of the zone";
	if (list->settings.scopes.count)
		return "is only for some mailboxes; take it out of the zone";
	if (view->config->shadow || list_in_shadow(list, env_now(view->env)))
		return "is paused or in shadow mode; resume it, or set shadow = no";
	if (role_is(list->settings.roles, TRAIT_ADDRESS) && list->note.current.digest == DIGEST_SHA512)
		return "has digests that are too long for a name; load it with another --digest";
	return NULL;
}

static void check_lists(struct doctor *doctor, const struct view *view, const struct zone_config *zone)
{
	size_t allowing = 0, blocking = 0;

	for (size_t i = 0; i < zone->lists.count; i++) {
		const char *name = zone->lists.items[i];
		const struct list *list = view_find(view, name);
		const char *cause = why_not_served(view, list);

		if (cause) {
			doctor_report(doctor, HEALTH_WARNING, "%s names the list %s, which %s", zone->name, name,
				      cause);
			continue;
		}
		doctor_report(doctor, HEALTH_OK, "%s gives 127.0.0.%zu for %s, by %s", zone->name, i + 2, name,
			      role_is(list->settings.roles, TRAIT_IP) ? "IP address"
								      : digest_name(list->note.current.digest));
		++*(list_allows(list) ? &allowing : &blocking);
	}
	if (allowing && blocking)
		doctor_report(
			doctor, HEALTH_WARNING,
			"%s has lists that allow and lists that block, and a client that ignores the codes refuses "
			"both; make two zones",
			zone->name);
}

void doctor_check_zones(struct doctor *doctor)
{
	const struct config *config = doctor->cli->admin.config;
	bool listens = config->dns_listen.kind != ENDPOINT_OFF;
	struct error ignored;
	const struct view *view = admin_view(&doctor->cli->admin, &ignored);

	doctor->topic = "zones";
	if (config->zone_count && !listens)
		doctor_report(doctor, HEALTH_PROBLEM, "no zone is served; set [dns] listen, and restart the daemon");
	if (listens && !config->zone_count)
		doctor_report(doctor, HEALTH_WARNING, "[dns] listen is set, but there is no zone; add a [zone NAME]");
	if (listens && !doctor_is_local(&config->dns_listen))
		doctor_report(
			doctor, HEALTH_WARNING,
			"[dns] listen is beyond loopback, where a forged source can aim its replies at others; let a "
			"firewall admit only [dns] clients, or put a server with rate limits in front");
	for (const struct zone_config *zone = config->zones; zone < config->zones + config->zone_count; zone++) {
		if (view)
			check_lists(doctor, view, zone);
		if (listens)
			check_answer(doctor, config, zone->name);
	}
}
