#include "milter/sockets/metrics_page.h"

#include <inttypes.h>
#include <stddef.h>

#include "base/log.h"
#include "base/version.h"
#include "blocklist/service/status.h"
#include "blocklist/service/triggers/triggers.h"
#include "blocklist/state/changes/update_failure.h"
#include "blocklist/verdict/spf/prover.h"
#include "milter/sockets/dns.h"

/* Prometheus's convention tells the type from the name. */
static void declare(struct buf *page, const char *name, const char *help)
{
	size_t len = strlen(name);
	bool counts = len > 6 && strcmp(name + len - 6, "_total") == 0;

	buf_printf(page, "# HELP bloomgate_%s %s\n# TYPE bloomgate_%s %s\n", name, help, name,
		   counts ? "counter" : "gauge");
}

/* The names of lists and families need no escaping. */
static void sample(struct buf *page, const char *name, const char *label, const char *labelled, uint64_t value)
{
	buf_printf(page, "bloomgate_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, labelled, value);
}

static void append_figures(struct buf *page, const struct figure *figures, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		declare(page, figures[i].metric, figures[i].help);
		buf_printf(page, "bloomgate_%s %" PRIu64 "\n", figures[i].metric, figures[i].value);
	}
}

static void append_lookup_times(struct buf *page, const struct counters_totals *totals)
{
	uint64_t below = 0;

	buf_append_string(page, "# HELP bloomgate_lookup_seconds Time to judge an address.\n"
				"# TYPE bloomgate_lookup_seconds histogram\n");
	for (size_t i = 0; i < COUNTERS_BUCKETS; i++) {
		below += totals->buckets[i];
		buf_printf(page, "bloomgate_lookup_seconds_bucket{le=\"%g\"} %" PRIu64 "\n",
			   (double)counters_bucket_limit(i) / SECOND, below);
	}
	sample(page, "lookup_seconds_bucket", "le", "+Inf", totals->lookups);
	buf_printf(page, "bloomgate_lookup_seconds_sum %.6f\nbloomgate_lookup_seconds_count %" PRIu64 "\n",
		   (double)totals->lookup_time / SECOND, totals->lookups);
}

static void append_verdicts(struct buf *page, struct counters *counters)
{
	struct counters_row row;

	declare(page, "verdicts_total",
		"Verdicts on mail: one for each recipient, but for allow one for each message.");
	for (size_t i = 0; counters_get_row(counters, i, &row); i++)
		for (enum action action = 0; action < ACTIONS; action++)
			if (row.verdicts[action])
				buf_printf(page, "bloomgate_verdicts_total{list=\"%s\",action=\"%s\"} %" PRIu64 "\n",
					   row.list, action_name(action), row.verdicts[action]);
}

static void append_spf(struct buf *page, struct prover *prover)
{
	const struct prover_counters spf = prover_get_counters(prover);

	declare(page, "spf_checks_total", "SPF checks, by their result.");
	for (enum spf_result result = SPF_NONE; result < SPF_RESULTS; result++)
		sample(page, "spf_checks_total", "result", spf_result_name(result), spf.results[result]);
	declare(page, "spf_waits_total", "SPF checks that the cache could not answer, by how the wait for DNS ended.");
	sample(page, "spf_waits_total", "end", "answered", spf.waits - spf.overdue);
	sample(page, "spf_waits_total", "end", "overdue", spf.overdue);
	sample(page, "spf_waits_total", "end", "no_room", spf.turned_away);
	declare(page, "spf_wait_seconds_total", "Time spent in those waits.");
	buf_printf(page, "bloomgate_spf_wait_seconds_total %.6f\n", (double)spf.wait_time / SECOND);
}

static void append_triggers(struct buf *page, const struct config *config, struct triggers *triggers)
{
	static const char *const metrics[][2] = {
		{ "trigger_events_total", "Events that the trigger has seen." },
		{ "trigger_spared_total", "Those that a guard kept it from counting." },
		{ "trigger_listed_total", "Listings that it has made." },
		{ "trigger_withheld_total", "Listings that its limit kept back." },
		{ "trigger_stopped", "1 while its limit stops it." },
	};

	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		declare(page, metrics[i][0], metrics[i][1]);
		for (size_t j = 0; j < config->trigger_count; j++) {
			const struct trigger_config *trigger = &config->triggers[j];
			struct trigger_counts counts = triggers_get_counts(triggers, trigger->name);
			const uint64_t values[] = { counts.events, counts.spared, counts.listed, counts.withheld,
						    counts.stopped_for > 0 };

			buf_printf(page, "bloomgate_%s{trigger=\"%s\",key=\"%s\"} %" PRIu64 "\n", metrics[i][0],
				   trigger->name, role_type(trigger->key)->map, values[i]);
		}
	}
}

static void append_families(struct buf *page, const struct view *view)
{
#define FIELD(name) offsetof(struct family_stats, name)
	static const struct {
		const char *name, *help;
		size_t offset;
		bool feeds_too;
	} metrics[] = {
		{ "cache_hits_total", "Blocks found in the BlockCache.", FIELD(cache.hits), true },
		{ "cache_misses_total", "Blocks not found in the BlockCache.", FIELD(cache.misses), true },
		{ "cache_bytes", "Memory that the BlockCache holds.", FIELD(cache.bytes), true },
		{ "store_tables", "Tables on disk.", FIELD(tables) },
		{ "store_disk_bytes", "Size of the tables.", FIELD(disk_bytes) },
		{ "store_memstore_bytes", "Memory that the MemStore holds.", FIELD(memstore_bytes) },
		{ "flushes_total", "MemStores written to tables.", FIELD(flushes) },
		{ "compactions_total", "Compactions finished.", FIELD(compactions) },
		{ "compacted_bytes_total", "Bytes that compactions wrote.", FIELD(bytes_compacted) },
		{ "compaction_pending_bytes", "Bytes that wait for compaction.", FIELD(pending_compaction_bytes) },
	};
#undef FIELD
	struct family_stats stats[FAMILIES + 1] = { 0 };

	for (unsigned family = 0; family < FAMILIES; family++)
		store_get_stats(view->store, family, &stats[family]);
	store_get_bulk_cache_stats(view->store, &stats[FAMILIES].cache);

	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		declare(page, metrics[i].name, metrics[i].help);
		for (unsigned family = 0; family < FAMILIES + (unsigned)metrics[i].feeds_too; family++) {
			uint64_t value;

			memcpy(&value, (const char *)&stats[family] + metrics[i].offset, sizeof(value));
			sample(page, metrics[i].name, "family",
			       family < FAMILIES ? view->config->families[family].name : "feeds", value);
		}
	}
}

static void append_lists(struct buf *page, const struct view *view)
{
	uint64_t now = env_now(view->env);

	declare(page, "list_entries", "Entries in force, exceptions included.");
	for (size_t i = 0; i < view->list_count; i++) {
		struct list_count count;
		struct error err;

		if (list_count_lately(view, &view->lists[i], &count, &err) < 0)
			log_error("metrics", "%s", err.text);
		else
			sample(page, "list_entries", "list", view->lists[i].settings.name, count.entries);
	}

	declare(page, "list_age_seconds", "Time since the feed was loaded.");
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list->backend)
			sample(page, "list_age_seconds", "list", list->settings.name,
			       now > list->note.current.loaded_at ? (now - list->note.current.loaded_at) / SECOND : 0);
	declare(page, "list_memory_bytes", "Memory that the feed's filter or set takes.");
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++)
		if (list->backend)
			sample(page, "list_memory_bytes", "list", list->settings.name, backend_memory(list->backend));
}

static void append_update_failures(struct buf *page, const struct view *view)
{
	AUTO(buf_free) struct buf cause = { 0 };
	struct error err;

	declare(page, "list_update_failed", "1 from a failed update until one succeeds.");
	for (const struct list *list = view->lists; list < view->lists + view->list_count; list++) {
		/* Once a list has no source, nothing would clear its failure. */
		int failed =
			list->settings.source ? update_failure_read(view->store, list->settings.name, &cause, &err) : 0;

		if (failed < 0)
			log_error("metrics", "%s", err.text);
		else
			sample(page, "list_update_failed", "list", list->settings.name, (uint64_t)failed);
	}
}

static void append_dns(struct buf *page, const struct dns_counts *counts)
{
	static const char *const codes[COUNT_OF(counts->replies)] = {
		"noerror", "formerr", "servfail", "nxdomain", "notimp", "refused", [ns_r_badvers] = "badvers",
	};
	const struct figure figures[] = {
		{ NULL, "dns_listed_total", "DNS queries for a name that is listed.", counts->listed },
		{ NULL, "dns_waited_total", "DNS queries that could not be answered from memory.", counts->waited },
		{ NULL, "dns_waiting", "DNS queries over UDP that wait for the disk now.", counts->waiting },
	};

	declare(page, "dns_replies_total", "Replies to DNS queries.");
	for (size_t i = 0; i < COUNT_OF(codes); i++)
		if (codes[i])
			sample(page, "dns_replies_total", "code", codes[i], counts->replies[i]);
	append_figures(page, figures, COUNT_OF(figures));
}

void metrics_append_page(struct buf *page, struct service *service)
{
	AUTO(view_release) struct view *view = db_view(service->db);
	struct counters_totals totals;
	struct figures figures;

	counters_get_totals(service->counters, &totals);
	figures_gather(service, &figures);
	declare(page, "build_info", "The version that runs.");
	sample(page, "build_info", "version", BLOOMGATE_VERSION, 1);
	append_figures(page, figures.general, COUNT_OF(figures.general));
	append_figures(page, figures.fleet, figures.has_fleet ? COUNT_OF(figures.fleet) : 0);
	append_lookup_times(page, &totals);
	append_verdicts(page, service->counters);
	append_spf(page, service->prover);
	append_triggers(page, view->config, service->triggers);
	append_families(page, view);
	append_lists(page, view);
	append_update_failures(page, view);
	append_dns(page, service->dns);
}
