#include "blocklist/fleet/fleet.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "blocklist/fleet/card.h"
#include "blocklist/fleet/replica.h"
#include "blocklist/fleet/responder.h"
#include "blocklist/state/hosts.h"
#include "blocklist/state/retention.h"

#define HEARTBEAT SECOND
/* Counting a long outbox takes no more than one part in so many of the thread's time. */
#define COUNTING_SHARE 50
#define FIRST_BACK_OFF (50 * MILLISECOND)
#define LONGEST_BACK_OFF (3 * SECOND)

struct fleet {
	pthread_t thread;
	int stop_fd;
	atomic_bool stopping;
	_Atomic uint64_t skipped_messages;
	struct line *_Atomic spare_line;

	/* The thread's own. */
	struct replica replica;
	struct config *config; /* under which it connected */
	struct fleet_url url;
	struct responder *responder;
	bool unheard; /* the responder could not be started, and the log has said so */
	struct link watch; /* a second connection, which waits for the stream to grow */
	uint64_t watching_since; /* 0 while no request is out on it */
	uint64_t next_beat, next_count, back_off;
	uint64_t drops; /* as sum_of_drops() gave it for the last card */
	uint64_t outbox, held;
	struct error last_failure;

	pthread_mutex_t mutex;
	struct fleet_status status;
	uint64_t in_step_at;
};

int fleet_find_server(const struct config *config, struct fleet_url *url_r, struct error *err)
{
	if (fleet_url_parse(config->fleet_url, url_r, err) < 0)
		return -1;
	return config->fleet_password_file ? fleet_url_read_password(url_r, config->fleet_password_file, err) : 0;
}

static uint64_t now(const struct fleet *fleet)
{
	return env_monotonic(db_env(fleet->replica.member.db));
}

static void show_status(struct fleet *fleet, bool connected, bool in_step)
{
	pthread_mutex_lock(&fleet->mutex);
	fleet->status = (struct fleet_status){
		.configured = fleet->config->fleet_url != NULL,
		.connected = connected,
		.outbox = fleet->outbox,
		.held = fleet->held,
		.published = fleet->replica.published,
		.catch_ups = fleet->replica.catch_ups,
		.arrivals = fleet->replica.member.counts,
	};
	if (in_step)
		fleet->in_step_at = now(fleet);
	pthread_mutex_unlock(&fleet->mutex);
}

void fleet_get_status(struct fleet *fleet, struct fleet_status *status_r)
{
	pthread_mutex_lock(&fleet->mutex);
	*status_r = fleet->status;
	status_r->lag = now(fleet) - fleet->in_step_at;
	pthread_mutex_unlock(&fleet->mutex);
	status_r->arrivals.skipped += fleet->skipped_messages;
	/* A connected host hears of a change at once, and checks that at every heartbeat. */
	if (!status_r->configured || (status_r->connected && status_r->lag < 2 * HEARTBEAT))
		status_r->lag = 0;

	/* The thread may have yet to see the configuration, just after a start or a reload. */
	AUTO(view_release) struct view *view = db_view(fleet->replica.member.db);

	status_r->configured = view->config->fleet_url != NULL;
}

bool fleet_is_in_step(struct fleet *fleet)
{
	struct fleet_status status = { 0 };

	if (fleet)
		fleet_get_status(fleet, &status);
	return status.connected && !status.lag;
}

void fleet_count_skipped(struct fleet *fleet)
{
	fleet->skipped_messages++;
}

struct line *fleet_swap_line(struct fleet *fleet, struct line *line)
{
	return fleet ? atomic_exchange(&fleet->spare_line, line) : line;
}

/* Waits for a local change, a new configuration, the stop or `other`. Returns whether `other` is readable. */
static bool pause_for(struct fleet *fleet, int other, int milliseconds)
{
	struct pollfd waits[] = { { other, POLLIN },
				  { db_change_fd(fleet->replica.member.db), POLLIN },
				  { fleet->stop_fd, POLLIN } };
	eventfd_t changes;

	if (poll(waits, COUNT_OF(waits), milliseconds) > 0 && waits[1].revents)
		eventfd_read(waits[1].fd, &changes);
	return waits[0].revents != 0;
}

/* Takes the db's configuration, and returns whether it is a new one. */
static bool adopt_config(struct fleet *fleet)
{
	AUTO(view_release) struct view *view = db_view(fleet->replica.member.db);
	bool changed = view->config != fleet->config;

	config_release(&fleet->config);
	fleet->config = config_hold(view->config);
	return changed;
}

/* What needs no server. */
static int tend(struct fleet *fleet, struct error *err)
{
	struct store *store = db_store(fleet->replica.member.db);

	if (fleet->replica.member.receiver.release_held(fleet->replica.member.db, &fleet->replica.member.counts, err) <
	    0)
		return -1;

	uint64_t began = now(fleet);

	if (began < fleet->next_count)
		return 0;
	if (queued_listings_count(store, ROW_HELD, &fleet->held, err) < 0 ||
	    queued_listings_count(store, ROW_OUTBOX, &fleet->outbox, err) < 0)
		return -1;
	fleet->next_count = began + COUNTING_SHARE * (now(fleet) - began);
	return 0;
}

static int make_card(struct fleet *fleet, json_t **card_r, struct error *err)
{
	const struct replica *replica = &fleet->replica;
	AUTO(view_release) struct view *view = db_view(replica->member.db);
	uint64_t skipped = replica->member.counts.skipped + fleet->skipped_messages;
	struct purge_record purge;

	if (purge_record_read(replica->member.db, &purge, err) < 0)
		return -1;
	*card_r = json_pack("{s:o, s:s, s:I, s:I, s:I, s:I}", "name",
			    json_text(slice_of(host_own_name(fleet->config).text)), "place",
			    catch_up_is_running(&replica->catch_up) ? "" : replica->place.id, "outbox",
			    (json_int_t)fleet->outbox, "held", (json_int_t)fleet->held, "skipped", (json_int_t)skipped,
			    "purged", (json_int_t)purge.before);
	return card_describe_lists(*card_r, view, err);
}

/* A second clock tells a wrong one from downtime. */
static int compare_clocks(struct fleet *fleet, struct error *err)
{
	uint64_t before = env_now(db_env(fleet->replica.member.db)), theirs;

	if (redis_time(&fleet->replica.member.link, &theirs, err) < 0)
		return -1;
	fleet->replica.member.receiver.clocks(fleet->replica.member.receiver.context, before, theirs);
	return 0;
}

/* Listings go on travelling under an ACL that allows no questions. */
static void keep_answering(struct fleet *fleet)
{
	struct member *member = &fleet->replica.member;
	struct error err;

	if (fleet->responder && !responder_has_failed(fleet->responder))
		return;
	responder_stop(&fleet->responder);

	bool failed = responder_start(&fleet->url, store_id(db_store(member->db)), &member->receiver, fleet->stop_fd,
				      &fleet->skipped_messages, &fleet->responder, &err) < 0;

	if (failed && !fleet->unheard && !fleet->stopping)
		log_warning("fleet", "the other hosts cannot ask this one: %s", err.text);
	fleet->unheard = failed;
}

static uint64_t sum_of_drops(struct db *db)
{
	AUTO(view_release) struct view *view = db_view(db);
	uint64_t sum = 0;

	for (size_t i = 0; i < view->catalog.count; i++)
		sum += view->catalog.records[i].dropped_at;
	return sum;
}

/* A drop is reported at once, so that a host which joins a moment later does not get the list. */
static int beat(struct fleet *fleet, struct error *err)
{
	AUTO(json_decrefp) json_t *card = NULL, *cards = NULL, *known = NULL;
	struct replica *replica = &fleet->replica;
	uint64_t drops = sum_of_drops(replica->member.db);

	if (now(fleet) < fleet->next_beat && drops == fleet->drops)
		return 0;
	fleet->drops = drops;
	fleet->next_beat = now(fleet) + HEARTBEAT;
	if (tend(fleet, err) < 0 || compare_clocks(fleet, err) < 0 ||
	    host_announce(replica->member.db, fleet->config, err) < 0 || make_card(fleet, &card, err) < 0)
		return -1;
	keep_answering(fleet);

	int intact = redis_post_card(&replica->member.link, store_id(db_store(replica->member.db)), card, err);

	if (intact < 0 || redis_read_cards(&replica->member.link, &cards, err) < 0 ||
	    hosts_known(replica->member.db, fleet->config, cards, &known, err) < 0)
		return -1;
	return replica_review(replica, intact, cards, known, err);
}

static int await_news(struct fleet *fleet, struct error *err)
{
	if (!fleet->watching_since) {
		if (redis_watch(&fleet->watch, &fleet->replica.place, err) < 0)
			return -1;
		fleet->watching_since = now(fleet);
	}
	if (!pause_for(fleet, fleet->watch.context->fd, HEARTBEAT / MILLISECOND) &&
	    now(fleet) - fleet->watching_since < LINK_PATIENCE)
		return 0;
	fleet->watching_since = 0;
	return link_receive(&fleet->watch, NULL, err);
}

/* Returns 0 on a stop or a new configuration. */
static int keep_in_step(struct fleet *fleet, const char *server, struct error *err)
{
	uint64_t first_report = now(fleet) + HEARTBEAT / 2;

	for (bool announced = false; !fleet->stopping && !adopt_config(fleet);) {
		uint64_t published = fleet->replica.published;
		int in_step = replica_round(&fleet->replica, err);

		/* A short catch-up is over before the host shows as connected. */
		if (in_step == 0 && !announced && now(fleet) < first_report)
			continue;
		/* Only a count can tell that it is empty. */
		if (fleet->outbox > fleet->replica.published - published)
			fleet->outbox -= fleet->replica.published - published;

		int due = in_step < 0 ? -1 : beat(fleet, err);

		if (due < 0)
			return -1;
		in_step = in_step && !due;
		if (in_step)
			fleet->outbox = 0;
		show_status(fleet, true, in_step);
		if (!in_step)
			continue;
		if (!announced)
			log_info("fleet", "in step through %s", server);
		announced = true;
		fleet->back_off = FIRST_BACK_OFF;
		fleet->last_failure.text[0] = '\0';
		if (await_news(fleet, err) < 0)
			return -1;
	}
	return 0;
}

static int connect_and_serve(struct fleet *fleet, struct error *err)
{
	struct fleet_url *url = &fleet->url;

	if (db_check_writable(fleet->replica.member.db, err) < 0 || fleet_find_server(fleet->config, url, err) < 0 ||
	    host_announce(fleet->replica.member.db, fleet->config, err) < 0)
		return -1;

	struct endpoint_text server = endpoint_for_postfix(&url->server);
	int result = -1;

	fleet->watching_since = fleet->next_beat = fleet->next_count = 0;
	fleet->replica.server = checksum(server.text, strlen(server.text), url->database);
	if (link_open(&fleet->replica.member.link, url, fleet->stop_fd, err) == 0 &&
	    link_open(&fleet->watch, url, fleet->stop_fd, err) == 0)
		result = keep_in_step(fleet, server.text, err);
	responder_stop(&fleet->responder);
	replica_close(&fleet->replica);
	link_close(&fleet->watch);
	return result < 0 ? error_wrap(err, "%s", server.text) : 0;
}

static void back_off(struct fleet *fleet, const struct error *failure)
{
	/* Up to a quarter more, so that hosts that lost the server together do not return together. */
	uint64_t until = now(fleet) + fleet->back_off + now(fleet) % (fleet->back_off / 4);
	struct error ignored;

	if (strcmp(failure->text, fleet->last_failure.text) != 0)
		log_warning("fleet", "%s; mail is not affected, and changes wait until it is mended", failure->text);
	fleet->last_failure = *failure;
	tend(fleet, &ignored);
	show_status(fleet, false, false);
	for (uint64_t time; !fleet->stopping && !adopt_config(fleet) && (time = now(fleet)) < until;)
		pause_for(fleet, -1, (int)((until - time) / MILLISECOND) + 1);
	fleet->back_off = fleet->back_off < LONGEST_BACK_OFF / 2 ? 2 * fleet->back_off : LONGEST_BACK_OFF;
}

static void *run(void *argument)
{
	struct fleet *fleet = argument;
	struct error err;

	while (!fleet->stopping) {
		adopt_config(fleet);
		show_status(fleet, false, !fleet->status.configured);
		if (!fleet->config->fleet_url)
			pause_for(fleet, -1, -1);
		else if (connect_and_serve(fleet, &err) < 0 && !fleet->stopping)
			back_off(fleet, &err);
	}
	return NULL;
}

static void destroy(struct fleet *fleet)
{
	struct line *spare = fleet->spare_line;

	line_free(&spare);
	if (fleet->stop_fd >= 0)
		close(fleet->stop_fd);
	config_release(&fleet->config);
	free(fleet);
}

int fleet_start(struct db *db, const struct fleet_receiver *receiver, struct fleet **fleet_r, struct error *err)
{
	struct fleet *fleet = calloc(1, sizeof(*fleet));

	if (!fleet)
		return error_no_memory(err);
	fleet->replica.member.db = db;
	fleet->replica.member.receiver = *receiver;
	fleet->back_off = FIRST_BACK_OFF;
	pthread_mutex_init(&fleet->mutex, NULL);
	fleet->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (fleet->stop_fd < 0)
		error_fill_sys(err, errno, "cannot create an eventfd");
	if (fleet->stop_fd < 0 || thread_start(&fleet->thread, "fleet", run, fleet, err) < 0) {
		destroy(fleet);
		return -1;
	}
	*fleet_r = fleet;
	return 0;
}

void fleet_stop(struct fleet **fleet)
{
	if (!*fleet)
		return;
	(*fleet)->stopping = true;
	eventfd_write((*fleet)->stop_fd, 1);
	pthread_join((*fleet)->thread, NULL);
	destroy(*fleet);
	*fleet = NULL;
}
