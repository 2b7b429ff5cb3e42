#include "milter/daemon.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"
#include "base/version.h"
#include "milter/mail/session.h"
#include "milter/sockets/protocols.h"

enum { EVENT_SIGNAL, EVENT_HEARTBEAT, EVENTS };

/* What only the event loop's own callbacks need. */
struct loop {
	struct daemon *daemon;
	int signals;
	struct event *events[EVENTS];
	bool has_watchdog, milter_ended;

	struct job reload;
	bool reloading, reload_again;
};

static void run_reload(void *argument)
{
	struct loop *loop = argument;
	struct error err;

	daemon_reload(loop->daemon, NULL, &err);
}

/* However many SIGHUPs come during a reload, one more follows it. */
static void request_reload(struct loop *loop)
{
	loop->reload_again = loop->reloading;
	if (!loop->reloading)
		workers_submit(loop->daemon->lanes[LANE_QUICK], &loop->reload);
	loop->reloading = true;
}

static void finish_reload(void *argument, bool ran)
{
	struct loop *loop = argument;

	loop->reloading = false;
	if (ran && loop->reload_again)
		request_reload(loop);
}

static void on_signal(evutil_socket_t signals, short what, void *argument)
{
	struct loop *loop = argument;
	struct signalfd_siginfo signal;

	if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
		return;
	if (signal.ssi_signo == SIGHUP)
		request_reload(loop);
	else
		event_base_loopbreak(loop->daemon->base);
}

static void on_heartbeat(evutil_socket_t fd, short what, void *argument)
{
	struct loop *loop = argument;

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
	if (!loop->events[EVENT_SIGNAL] || event_add(loop->events[EVENT_SIGNAL], NULL) < 0 ||
	    !loop->events[EVENT_HEARTBEAT] || event_add(loop->events[EVENT_HEARTBEAT], &interval) < 0)
		return error_no_memory(err);
	return 0;
}

static int start_lanes(struct daemon *daemon, struct error *err)
{
	static const struct {
		const char *name;
		size_t threads;
	} lanes[LANES] = {
		[LANE_QUICK] = { "control", 4 },
		[LANE_SLOW] = { "upkeep", 1 },
		[LANE_METRICS] = { "metrics", 1 },
	};

	for (size_t i = 0; i < LANES; i++)
		if (workers_start(daemon->base, lanes[i].name, lanes[i].threads, &daemon->lanes[i], err) < 0)
			return -1;
	return 0;
}

static int start_servers(struct daemon *daemon, struct error *err)
{
	static server_protocol *const protocols[SOCKETS] = {
		[SOCKET_CONTROL] = control_serve,
		[SOCKET_SOCKETMAP] = socketmap_serve,
		[SOCKET_METRICS] = metrics_serve,
	};

	for (size_t i = 0; i < SOCKETS; i++)
		if (protocols[i] && daemon->listeners[i].open &&
		    server_start(daemon->base, daemon->listeners[i].fd, protocols[i], daemon, &daemon->servers[i],
				 err) < 0)
			return -1;
	return 0;
}

/* Threads that work on the gate start here, and stop in stop(). */
static int start(struct loop *loop, struct error *err)
{
	struct daemon *daemon = loop->daemon;

	daemon->started_at = env_monotonic(env_system());
	if (!(daemon->base = event_base_new()))
		return error_set(err, "cannot start the event loop");
	if (tally_create(env_system(), &daemon->tally, err) < 0 || judge_create(&daemon->judge, err) < 0 ||
	    audit_queue_start(daemon->gate, &daemon->audit, err) < 0 ||
	    fleet_start(daemon->gate, &daemon->fleet, err) < 0 || start_lanes(daemon, err) < 0 ||
	    watch_process(loop, err) < 0 || start_servers(daemon, err) < 0)
		return -1;
	return sessions_start(daemon, err);
}

static void stop(struct loop *loop)
{
	struct daemon *daemon = loop->daemon;

	sessions_stop();
	/* A command that finds no daemon takes the trail for complete. */
	if (daemon->audit)
		audit_queue_drain(daemon->audit);
	for (size_t i = 0; i < SOCKETS; i++) {
		listener_withdraw(&daemon->listeners[i]);
		server_wind_down(daemon->servers[i]);
	}
	store_interrupt(gate_store(daemon->gate));
	for (size_t i = 0; i < LANES; i++)
		workers_stop(&daemon->lanes[i]);
	for (size_t i = 0; i < SOCKETS; i++)
		server_stop(&daemon->servers[i]);
	audit_queue_stop(&daemon->audit);
	fleet_stop(&daemon->fleet);

	for (size_t i = 0; i < EVENTS; i++)
		if (loop->events[i])
			event_free(loop->events[i]);
	if (loop->signals >= 0)
		close(loop->signals);
	if (daemon->base)
		event_base_free(daemon->base);
	judge_destroy(&daemon->judge);
	tally_destroy(&daemon->tally);
	buf_free(&daemon->list_sizes);
}

static int serve(struct loop *loop, struct error *err)
{
	struct daemon *daemon = loop->daemon;

	log_info("ready", "bloomgate-milter " BLOOMGATE_VERSION " listens on %s, with its state in %s",
		 endpoint_for_postfix(&daemon->first_config->listen).text, daemon->dir);
	sd_notify(0, "READY=1");
	int result = event_base_dispatch(daemon->base);
	sd_notify(0, "STOPPING=1");
	if (result < 0)
		return error_set(err, "the event loop failed");
	if (loop->milter_ended)
		return error_set(err, "libmilter has stopped serving; it gives its reason in the system log");
	log_info("stopping", "on a signal");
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
	struct loop loop = { .daemon = daemon, .signals = -1, .reload = { run_reload, finish_reload, &loop } };
	int result = daemon_claim(daemon, err);

	if (result > 0) {
		pthread_mutex_init(&daemon->reload_lock, NULL);
		result = start(&loop, err) < 0 ? -1 : serve(&loop, err);
		stop(&loop);
		pthread_mutex_destroy(&daemon->reload_lock);
	}
	daemon_release(daemon);
	return result;
}
