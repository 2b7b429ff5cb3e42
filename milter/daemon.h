/* The running daemon, as its parts see it. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "blocklist/audit/queue.h"
#include "blocklist/fleet/fleet.h"
#include "blocklist/verdict/tally.h"
#include "milter/process/log_relay.h"
#include "milter/sockets/listener.h"
#include "milter/sockets/server.h"

enum socket_role { SOCKET_MILTER, SOCKET_CONTROL, SOCKET_SOCKETMAP, SOCKET_METRICS, SOCKETS };

/* Each lane has its own workers, so that a long job holds up none of another kind. */
enum lane { LANE_QUICK, LANE_SLOW, LANE_METRICS, LANES };

struct daemon {
	const char *dir;
	const char *config_option; /* as given on the command line, or NULL */
	struct log_relay *log;

	/* From daemon_claim(). */
	struct config *first_config; /* what the sockets and the user were chosen by */
	struct listener listeners[SOCKETS];
	struct file *lock;
	struct gate *gate;

	uint64_t started_at; /* on the monotonic clock */
	struct tally *tally;
	struct audit_queue *audit;
	struct fleet *fleet;
	pthread_mutex_t reload_lock;

	/* Only the event loop touches these. */
	struct event_base *base;
	struct workers *lanes[LANES];
	struct server *servers[SOCKETS];
	struct judge *judge;

	/* Only LANE_METRICS touches these: the lists' sizes as last counted. */
	struct buf list_sizes;
	uint64_t list_sizes_good_until;
};

/* The signals that every thread must have blocked. */
void daemon_signals(sigset_t *signals_r);
/* Serves until SIGTERM or SIGINT. */
int daemon_run(struct daemon *daemon, struct error *err);

/*
 * Reads the configuration, binds the sockets, gives up root and opens the store. Returns 1, 0 if a signal to stop came
 * while it waited for the store, or -1. Release it in any case.
 */
int daemon_claim(struct daemon *daemon, struct error *err);
void daemon_release(struct daemon *daemon);

/*
 * Reads the configuration again and puts it in force, or keeps the old one. Either is logged. Settings that need a
 * restart are named in `warnings`, an array, which may be NULL. It may wait for a change to a list.
 */
int daemon_reload(struct daemon *daemon, json_t *warnings, struct error *err);
