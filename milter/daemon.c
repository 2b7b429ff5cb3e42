#include "milter/daemon.h"

#include <event2/thread.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/version.h"
#include "blocklist/service/erase/unfinished.h"
#include "blocklist/state/audit/writer.h"
#include "blocklist/verdict/spf/prover.h"
#include "milter/mail/acceptor.h"
#include "milter/mail/session.h"
#include "milter/web/web.h"

/* Both count from the signal to stop. */
#define CONNECTION_GRACE (2 * SECOND)
#define STOP_DEADLINE (2700 * MILLISECOND)
/* A connection counts as open only once the MTA has spoken on it. */
#define NEGOTIATION (250 * MILLISECOND)

enum { EVENT_SIGNAL, EVENT_HEARTBEAT, EVENT_GRACE, EVENTS };

/* What only the event loop's own callbacks need. */
struct loop {
	struct daemon *daemon;
	int signals;
	struct event *events[EVENTS];
	bool has_watchdog, milter_ended;
	uint64_t grace_ends; /* 0 until the signal to stop */

	struct pool_job reload, resume;
	atomic_bool reload_waits;
};

static void run_reload(void *argument)
{
	struct loop *loop = argument;
	struct error err;

	loop->reload_waits = false;
	daemon_reload(loop->daemon, NULL, &err);
}

static void run_resume(void *db)
{
	struct error err;
	int resumed = unfinished_resume(db, &err);

	if (resumed > 0)
		log_info("erase", "an erasure that was cut short is now finished");
	else if (resumed < 0 && err.code != ECANCELED)
		log_error("erase", "cannot finish an erasure that was cut short: %s", err.text);
}

/* The store survives a crash at any moment, so work that will not end in time is treated as if there had been one. */
static void *enforce_deadline(void *unused)
{
	poll(NULL, 0, STOP_DEADLINE / MILLISECOND);
	log_warning("stopping", "some work did not end in time; the next start undoes or finishes it");
	poll(NULL, 0, 50);
	_exit(0);
}

static void on_grace(evutil_socket_t fd, short what, void *argument)
{
	struct loop *loop = argument;
	uint64_t now = env_monotonic(env_system());
	unsigned open = sessions_open();

	if (now < loop->grace_ends && (open || now < acceptor_last_used() + NEGOTIATION))
		return;
	if (open)
		log_warning("stopping", "the MTA still has %u connection%s open, whose mail it will defer", open,
			    open == 1 ? "" : "s");
	event_base_loopbreak(loop->daemon->base);
}

/* The control socket is served to the end, since a command that finds no daemon takes the trail for complete. */
static void begin_stop(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;
	struct error ignored;
	pthread_t thread;

	if (loop->grace_ends)
		return;
	loop->grace_ends = env_monotonic(env_system()) + CONNECTION_GRACE;
	sd_notify(0, "STOPPING=1");
	log_info("stopping", "on a signal");
	if (thread_start(&thread, "deadline", enforce_deadline, NULL, &ignored) == 0)
		pthread_detach(thread);
	acceptor_close();
	for (size_t i = 0; i < SOCKETS; i++)
		if (i != SOCKET_CONTROL)
			server_stop_accepting(daemon->servers[i]);
	if (event_add(loop->events[EVENT_GRACE], &(struct timeval){ .tv_usec = 5 * MILLISECOND }) < 0)
		event_base_loopbreak(daemon->base);
}

static void on_signal(evutil_socket_t signals, short what, void *argument)
{
	struct loop *loop = argument;
	struct signalfd_siginfo signal;

	if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
		return;
	/* However many SIGHUPs come during a reload, one more follows it. */
	if (signal.ssi_signo != SIGHUP)
		begin_stop(loop);
	else if (!atomic_exchange(&loop->reload_waits, true))
		pool_submit(loop->daemon->pools[POOL_CHANGES], &loop->reload);
}

static void on_heartbeat(evutil_socket_t fd, short what, void *argument)
{
	struct loop *loop = argument;

	daemon_guard_snapshot(loop->daemon);
	loop->milter_ended = !sessions_are_served();
	if (loop->milter_ended)
		event_base_loopbreak(loop->daemon->base);
	else if (loop->has_watchdog)
		sd_notify(0, "WATCHDOG=1");
}

static int watch_process(struct loop *loop, struct error *err)
{
	struct event_base *base = loop->daemon->base;
	uint64_t watchdog, beat = SECOND;
	sigset_t signals;

	daemon_signals(&signals);
	if ((loop->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
		return error_sys(err, errno, "cannot watch for signals");
	loop->has_watchdog = sd_watchdog_enabled(0, &watchdog) > 0;
	if (loop->has_watchdog && watchdog / 3 < beat)
		beat = watchdog / 3 + 1;

	struct timeval interval = { (time_t)(beat / SECOND), (suseconds_t)(beat % SECOND) };
	loop->events[EVENT_SIGNAL] = event_new(base, loop->signals, EV_READ | EV_PERSIST, on_signal, loop);
	loop->events[EVENT_HEARTBEAT] = event_new(base, -1, EV_PERSIST, on_heartbeat, loop);
	loop->events[EVENT_GRACE] = event_new(base, -1, EV_PERSIST, on_grace, loop);
	if (!loop->events[EVENT_GRACE] || !loop->events[EVENT_SIGNAL] ||
	    event_add(loop->events[EVENT_SIGNAL], NULL) < 0 || !loop->events[EVENT_HEARTBEAT] ||
	    event_add(loop->events[EVENT_HEARTBEAT], &interval) < 0)
		return error_no_memory(err);
	return 0;
}

static int start_pools(struct daemon *daemon, struct error *err)
{
	static const struct {
		const char *name;
		size_t threads;
	} pools[POOLS] = {
		[POOL_LOOKUPS] = { "lookups", 8 },    [POOL_MAIL] = { "policy", 8 + PROVER_WAITERS_MAX },
		[POOL_CHANGES] = { "changes", 32 }, /* as many clients can share a sync */
		[POOL_SLOW] = { "rewrite", 1 },       [POOL_DNS] = { "dns-tcp", 2 },
		[POOL_DNS_DISK] = { "dns-disk", 16 },
	};

	for (size_t i = 0; i < POOLS; i++)
		if (((i != POOL_DNS && i != POOL_DNS_DISK) || daemon->dns_datagrams.open) &&
		    (i != POOL_MAIL || daemon->listeners[SOCKET_POLICY].open) &&
		    pool_start(pools[i].name, pools[i].threads, &daemon->pools[i], err) < 0)
			return -1;
	return 0;
}

static int start_servers(struct daemon *daemon, struct error *err)
{
	for (size_t i = 0; i < SOCKETS; i++)
		if (protocols[i].serve && daemon->listeners[i].open &&
		    server_start(daemon->base, daemon->listeners[i].fd, &protocols[i], daemon->pools, &daemon->service,
				 &daemon->servers[i], err) < 0)
			return -1;
	if (!daemon->dns_datagrams.open)
		return 0;
	return dns_udp_start(daemon->dns_datagrams.fd, daemon->pools[POOL_DNS_DISK], &daemon->service, &daemon->dns_udp,
			     err);
}

static int reload(void *daemon, json_t *warnings, struct error *err)
{
	return daemon_reload(daemon, warnings, err);
}

static uint64_t log_dropped(void *daemon)
{
	return log_relay_dropped(((struct daemon *)daemon)->log);
}

/* Threads that work on the db start here, and stop in stop(). */
static int start(struct loop *loop, struct error *err)
{
	struct daemon *daemon = loop->daemon;

	daemon->service.reload = reload;
	daemon->service.log_dropped = log_dropped;
	daemon->service.daemon = daemon;
	daemon->service.dns = &daemon->dns_counts;
	if (evthread_use_pthreads() < 0 || !(daemon->base = event_base_new()))
		return error_set(err, "cannot start the event loop");
	if (service_start(&daemon->service, err) < 0 || start_pools(daemon, err) < 0 || watch_process(loop, err) < 0 ||
	    start_servers(daemon, err) < 0 || web_start(&daemon->service, daemon->listeners, &daemon->web, err) < 0)
		return -1;
	loop->resume = (struct pool_job){ run_resume, daemon->service.db };
	if (!daemon->read_only)
		pool_submit(daemon->pools[POOL_SLOW], &loop->resume);
	return sessions_start(&daemon->service, daemon->listeners[SOCKET_MILTER].fd, err);
}

static void stop(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;

	dns_udp_stop(&daemon->dns_udp);
	prover_interrupt(daemon->service.prover);
	sessions_stop();
	/* A command that finds no daemon takes the trail for complete. */
	if (daemon->service.audit)
		audit_writer_drain(daemon->service.audit);
	for (size_t i = 0; i < SOCKETS; i++) {
		listener_withdraw(&daemon->listeners[i]);
		server_wind_down(daemon->servers[i]);
	}
	store_interrupt(db_store(daemon->service.db));
	web_stop(&daemon->web);
	for (size_t i = 0; i < POOLS; i++)
		pool_stop(&daemon->pools[i]);
	for (size_t i = 0; i < SOCKETS; i++)
		server_stop(&daemon->servers[i]);
	service_stop(&daemon->service);

	for (size_t i = 0; i < EVENTS; i++)
		event_drop(loop->events[i]);
	if (loop->signals >= 0)
		close(loop->signals);
	if (daemon->base)
		event_base_free(daemon->base);
}

static int serve(struct loop *loop, struct error *err)
{
	struct daemon *daemon = loop->daemon;

	if (daemon->first_config->aliases.complaint.len)
		log_warning("aliases", "%s", daemon->first_config->aliases.complaint.data);
	log_info("ready", "bloomgate-milter " BLOOMGATE_VERSION " listens on %s, with its state in %s",
		 endpoint_for_postfix(&daemon->first_config->listen).text, daemon->dir);
	sd_notify(0, "READY=1");
	int result = event_base_dispatch(daemon->base);
	if (result < 0)
		return error_set(err, "the event loop failed");
	if (loop->milter_ended)
		return error_set(err, "libmilter has stopped serving; it gives its reason in the system log");
	return 0;
}

void daemon_signals(sigset_t *signals_r)
{
	sigemptyset(signals_r);
	sigaddset(signals_r, SIGHUP);
	sigaddset(signals_r, SIGINT);
	sigaddset(signals_r, SIGTERM);
}

int daemon_run(struct daemon *daemon, struct error *err)
{
	struct loop loop = { .daemon = daemon, .signals = -1, .reload = { run_reload, &loop } };
	int result = daemon_acquire(daemon, err);

	if (result > 0) {
		pthread_mutex_init(&daemon->reload_lock, NULL);
		result = start(&loop, err) < 0 ? -1 : serve(&loop, err);
		stop(&loop);
	}
	daemon_release(daemon);
	return result;
}
