#include "blocklist/config/settings.h"

#define IN_CONFIG(field) offsetof(struct config, field)
#define IN_LIST(field) offsetof(struct list_config, field)
#define IN_TRIGGER(field) offsetof(struct trigger_config, field)
#define IN_ZONE(field) offsetof(struct zone_config, field)
#define IN_FAMILY(field) offsetof(struct family_options, field)

static const struct setting milter[] = {
	{ "listen", "inet:8895@127.0.0.1", &value_socket, IN_CONFIG(listen),
	  "Where the MTA finds the milter: inet:PORT@HOST, inet:HOST:PORT or unix:PATH." },
	[MILTER_ALIASES] = { "aliases", "", &value_paths, IN_CONFIG(alias_files),
			     "Text files in the format of Postfix's virtual(5). An alias of one mailbox gets that "
			     "mailbox's entries." },
	{ "socket-mode", "0660", &value_mode, IN_CONFIG(socket_mode), "The permissions of a unix socket, in octal." },
	{ "socket-group", "", &value_word, IN_CONFIG(socket_group),
	  "The group of a unix socket, so that the MTA can write to it." },
	{ "trusted-networks", "", &value_networks, IN_CONFIG(trusted_networks),
	  "IP addresses and networks whose mail is not checked against sender lists." },
	{ "exempt-authenticated", "yes", &value_switch, IN_CONFIG(exempt_authenticated),
	  "Whether mail from clients that have logged in is spared the sender lists too." },
	{ "exempt-recipients", "postmaster@ abuse@", &value_entries, IN_CONFIG(exempt_recipients),
	  "Entries for the recipients whom a listed sender can still reach." },
	{ "recipient-delimiter", "+", &value_delimiters, IN_CONFIG(recipient_delimiter),
	  "The characters that start the tag of a recipient, as in Postfix." },
	{ "on-error", "tempfail", &value_on_error, IN_CONFIG(accept_on_error),
	  "What happens to mail when a lookup fails: tempfail or accept." },
	{ "shadow", "no", &value_switch, IN_CONFIG(shadow),
	  "Whether to decide and audit as usual, but let all mail pass untouched." },
	{ "protect", "", &value_domains, IN_CONFIG(protect),
	  "Your own domains. Like gmail.com, none can be blocked whole without --allow-wide." },
	{ "user", "", &value_word, IN_CONFIG(user), "Whom the daemon becomes if it is started as root." },
};

static const struct setting control[] = {
	{ "socket", "", &value_socket_path, IN_CONFIG(control_socket),
	  "The path of the control socket. If empty, it is control.sock in the state directory." },
	{ "socketmap", "", &value_optional_socket, IN_CONFIG(socketmap),
	  "Where to answer socketmap lookups: unix:PATH or inet:HOST:PORT. Off if empty." },
	{ "metrics", "", &value_optional_socket, IN_CONFIG(metrics),
	  "Where to serve Prometheus metrics: unix:PATH or inet:HOST:PORT. Off if empty." },
	{ "policy", "", &value_optional_socket, IN_CONFIG(policy),
	  "Where to answer Postfix's policy protocol: unix:PATH or inet:HOST:PORT. Off if empty." },
	{ "http", "", &value_optional_socket, IN_CONFIG(http),
	  "Where to serve the web page and its API: unix:PATH or inet:HOST:PORT. Off if empty." },
};

static const struct setting tokens[] = {
	{ "max-listings", "10000", &value_count, IN_CONFIG(max_listings),
	  "The listings in force to which a token can bring its scope." },
	{ "max-patterns", "200", &value_count, IN_CONFIG(max_patterns), "How many of those can be patterns." },
	{ "max-changes", "10000", &value_count, IN_CONFIG(max_changes),
	  "The changes that a token can make in a day. After those, it can only take entries back." },
};

static const struct setting audit[] = {
	{ "keep", "30d", &value_duration, IN_CONFIG(audit_keep),
	  "How long a record is kept: a number and one of s, m, h, d or w." },
	{ "max-size", "2G", &value_size, IN_CONFIG(audit_max_size),
	  "The disk space past which the oldest records go early." },
};

static const struct setting fleet[] = {
	{ "url", "", &value_fleet_url, IN_CONFIG(fleet_url),
	  "The Redis or Valkey server: redis://[[user]:password@]host:port/db or unix:PATH. Off if empty." },
	{ "password-file", "", &value_text, IN_CONFIG(fleet_password_file),
	  "A file that holds the server's password, so that this one need not." },
	{ "name", "", &value_word, IN_CONFIG(fleet_name),
	  "What this host is called in listings and in fleet status. If empty, it is the host name." },
};

static const struct setting dns[] = {
	{ "resolver", "", &value_resolvers, IN_CONFIG(resolvers),
	  "The resolvers that SPF asks, each as IP or IP:PORT. If empty, they are those of /etc/resolv.conf." },
	{ "listen", "", &value_dns_socket, IN_CONFIG(dns_listen),
	  "Where to serve the zones, over UDP and TCP: inet:HOST:PORT. Off if empty." },
	{ "clients", "127.0.0.0/8 ::1", &value_networks, IN_CONFIG(dns_clients),
	  "The IP addresses and networks that may ask the zones." },
};

static const struct setting list[] = {
	[LIST_ACTION] = { "action", "reject", &value_action, IN_LIST(action),
			  "What a match does: reject, discard, tempfail, quarantine, tag, log or allow. With map, each "
			  "entry has its own action. The list named allow always allows." },
	[LIST_CHECK] = { "check", "envelope", &value_roles, IN_LIST(roles),
			 "What is looked up: any of envelope, from and headers, or one of recipient, client, helo and "
			 "login. "
			 "The lists local and allow check envelope and from." },
	[LIST_AFTER] = { "after", "", &value_list_name, IN_LIST(after),
			 "A list that comes first. This one is not asked if that one, or one before it, said OK or "
			 "stopped the mail.",
			 .remembered = true },
	{ "exempt", "", &value_exempt, IN_LIST(exempt),
	  "Whose mail this list spares: any of trusted, authenticated, allowed, local, networks and port:N, or none. "
	  "If empty, it is the first three, and none for lists of recipients and logins.",
	  .remembered = true },
	{ "for", "", &value_scopes, IN_LIST(scopes),
	  "The mailboxes and domains whose mail this list is for. In a list of recipients, they name senders. If "
	  "empty, it is for the whole site.",
	  .remembered = true },
	{ "shadow", "no", &value_switch, IN_LIST(shadow), "Whether this list's verdicts are only audited.",
	  .remembered = true },
	{ "by-name", "no", &value_switch, IN_LIST(by_name),
	  "Whether this list is asked only where it is named, as by Postfix's policy_context=list:NAME.",
	  .remembered = true },
	{ "reverse-name", "no", &value_switch, IN_LIST(reverse_name),
	  "Whether a policy request for this list looks up the client's unverified name.", .remembered = true },
	{ "recipient-delimiter", "", &value_word, IN_LIST(postfix.delimiters),
	  "For a by-name list from a Postfix table, Postfix's recipient_delimiter, or none. If empty, it is that of "
	  "[milter].",
	  .remembered = true },
	{ "myorigin", "", &value_word, IN_LIST(postfix.myorigin),
	  "For such a list, the domain of an address that has none.", .remembered = true },
	{ "mydomain", "", &value_word, IN_LIST(postfix.mydomain),
	  "For such a list, what append_dot_mydomain adds to a domain that has no dot.", .remembered = true },
	{ "mydestination", "", &value_text, IN_LIST(postfix.mydestination),
	  "For such a list, the domains that Postfix takes off a routed address before it looks that up.",
	  .remembered = true },
	{ "null-key", "", &value_word, IN_LIST(postfix.null_key),
	  "For such a list, the key that stands for the null sender. If empty, it is <>.", .remembered = true },
	{ "verify", "yes", &value_switch, IN_LIST(verify),
	  "Whether SPF must prove a sender whom this list allows, before that lifts a block on anything else." },
	{ "message", "", &value_message, IN_LIST(message),
	  "The words of a refusal, in at most 400 characters of printable ASCII. The reference is added." },
	{ "source", "", &value_source, IN_LIST(source), "The path or the http or https URL that update loads." },
	{ "format", "", &value_format, IN_LIST(format),
	  "The source's format, as for load --format. If empty, it is recognised from the content." },
	{ "column", "", &value_text, IN_LIST(column), "The source's column or JSON key, as for load --column." },
	{ "where", "", &value_conditions, IN_LIST(where),
	  "Which rows of the source to take, as for load --where. The key can be repeated." },
	{ "encoding", "", &value_word, IN_LIST(encoding), "The source's encoding, as for load --encoding." },
	{ "sheet", "", &value_text, IN_LIST(sheet), "The source's sheet, as for load --sheet." },
	{ "force", "no", &value_switch, IN_LIST(force),
	  "Whether update loads a source that looks like a bad download, as load --force does." },
	{ "all-rows", "no", &value_switch, IN_LIST(all_rows),
	  "Whether update loads a source whose rows leave a doubt, as load --all-rows does." },
	{ "allow-wide", "no", &value_switch, IN_LIST(allow_wide),
	  "Whether update loads entries that block a whole provider or suffix, as load --allow-wide does." },
	{ "patterns", "no", &value_switch, IN_LIST(patterns),
	  "Whether a load takes patterns, the null sender and a lone star, as load --patterns does." },
	{ "subdomains", "yes", &value_switch, IN_LIST(subdomains),
	  "Whether a bare domain in a Postfix table stands for its subdomains too, as for load --subdomains." },
	{ "text", "", &value_choice, IN_LIST(text),
	  "Whether the feed keeps its entries as text, as for load --text. If empty, a feed of up to a million does." },
	{ "shrink-limit", "0.5", &value_shrink_limit, IN_LIST(shrink_limit),
	  "Update refuses a feed that would fall below this many times its size." },
	{ "growth-limit", "", &value_growth_limit, IN_LIST(growth_limit),
	  "Update refuses a feed that would pass this many times its size. If empty, it warns at 10." },
};

static const struct setting trigger[] = {
	[TRIGGER_ON] = { "on", "", &value_trigger_event, IN_TRIGGER(on),
			 "What is counted: list:NAME for each message that the list acts on, or sent for each accepted "
			 "recipient of a client that has logged in." },
	[TRIGGER_KEY] = { "key", "", &value_trigger_key, IN_TRIGGER(key),
			  "Whose events are counted, and what is listed: client, sender or login." },
	{ "count", "", &value_frequency, IN_TRIGGER(count),
	  "N/TIME, such as 2/1h. A key is listed at its Nth event within that time." },
	{ "add", "", &value_list_name, IN_TRIGGER(add), "The blocklist, which must check that kind of key." },
	{ "expires", "", &value_duration, IN_TRIGGER(expires), "How long a listing lasts." },
	{ "limit", "1000/1h", &value_frequency, IN_TRIGGER(limit),
	  "The most listings that it may make within that time. Past that it makes none." },
};

static const struct setting zone[] = {
	[ZONE_LIST] = { "list", "", &value_list_names, IN_ZONE(lists),
			"The lists that it serves, from 1 to 64. The first answers 127.0.0.2, the second 127.0.0.3, "
			"and so on." },
	[ZONE_NAME_SERVERS] = { "name-servers", "", &value_host_names, IN_ZONE(name_servers),
				"The hosts that its NS records name, if the zone is delegated to them." },
	{ "ttl", "5m", &value_duration, IN_ZONE(ttl), "How long a resolver may keep an answer, listed or not." },
};

static const struct setting family[FAMILY_SETTINGS] = {
	[FAMILY_BLOCK_SIZE] = { "block-size", NULL, &value_block_size, IN_FAMILY(block_size),
				"How much of a table is read at once, from 1K to 1M. It holds for tables written from "
				"now on." },
	[FAMILY_CACHE] = { "cache", NULL, &value_size, IN_FAMILY(cache_bytes),
			   "The memory for blocks that were read." },
	[FAMILY_MEMSTORE] = { "memstore", NULL, &value_size, IN_FAMILY(memstore_bytes),
			      "The memory that writes fill before they become a table." },
	[FAMILY_VERSIONS] = { "versions", NULL, &value_versions, IN_FAMILY(versions),
			      "How many versions of a key are kept. For listings, this is the length of an entry's "
			      "history." },
	[FAMILY_TTL] = { "ttl", NULL, &value_optional_duration, IN_FAMILY(time_to_live),
			 "How long a cell is kept. Only the audit families can have one, and no longer than [audit] "
			 "keep, which holds if this is empty." },
};

_Static_assert(COUNT_OF(milter) <= SECTION_SETTINGS_MAX && COUNT_OF(list) <= SECTION_SETTINGS_MAX, "the longest fit");

const struct section config_sections[SECTIONS] = {
	[SECTION_MILTER] = { "milter", false, milter, COUNT_OF(milter), "The daemon, and whose mail it checks." },
	[SECTION_CONTROL] = { "control", false, control, COUNT_OF(control), "The daemon's other sockets." },
	[SECTION_TOKENS] = { "tokens", false, tokens, COUNT_OF(tokens), "The limits of each token that has a scope." },
	[SECTION_AUDIT] = { "audit", false, audit, COUNT_OF(audit), "The trail of verdicts." },
	[SECTION_FLEET] = { "fleet", false, fleet, COUNT_OF(fleet), "Sharing listings between mail hosts." },
	[SECTION_DNS] = { "dns", false, dns, COUNT_OF(dns), "How the daemon uses DNS." },
	[SECTION_LIST] = { "list", true, list, COUNT_OF(list),
			   "One list. A list that has no section has these defaults." },
	[SECTION_TRIGGER] = { "trigger", true, trigger, COUNT_OF(trigger),
			      "Counts events, and lists what causes too many. Every key but limit is required." },
	[SECTION_ZONE] = { "zone", true, zone, COUNT_OF(zone), "One DNS blocklist, whose name is a domain." },
	[SECTION_FAMILY] = { "family", true, family, COUNT_OF(family), "Tuning for one column family of the store." },
};

/* MemStores are small because every command that reads the store replays their WAL. */
const struct family_defaults config_families[FAMILIES + 1] = {
	[FAMILY_LISTS] = { "lists", { "4K", "1M", "1M", "1" }, "What is known of each list apart from its feed." },
	[FAMILY_LISTINGS] = { "listings", { "4K", "16M", "4M", "32" }, "What was said by hand, and its history." },
	[FAMILY_AUDIT_TIME] = { "audit-time", { "64K", "4M", "2M", "1", "" }, "Verdicts by time." },
	[FAMILY_AUDIT_ADDRESS] = { "audit-address", { "16K", "4M", "4M", "1", "" }, "Verdicts by address." },
	[FAMILY_FLEET] = { "fleet", { "64K", "1M", "1M", "1" }, "Changes that wait to be sent to other hosts." },
	[FAMILY_CHANGES] = { "changes", { "16K", "2M", "4M", "1" }, "The log of changes, and what undoes each." },
	[FAMILY_HITS] = { "hits", { "4K", "4M", "2M", "1" }, "How much mail each entry has matched." },
	[FAMILY_TOKENS] = { "tokens", { "4K", "1M", "1M", "1" }, "The tokens of the HTTP API." },
	[FAMILIES] = { "feeds", { "4K", "8M" }, "Every list's feed. They share one cache." },
};
