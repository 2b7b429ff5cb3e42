/* The running daemon, as its parts see it. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "blocklist/service/service.h"
#include "milter/log_relay.h"
#include "milter/sockets/dns.h"
#include "milter/sockets/inherited.h"
#include "milter/sockets/protocols.h"

struct daemon {
	const char *dir;
	const char *config_option; /* as given on the command line, or NULL */
	struct log_relay *log;

	/* From daemon_acquire(). */
	struct config *first_config; /* what the sockets and the user were chosen by */
	struct listener listeners[SOCKETS], dns_datagrams;
	struct inherited inherited;
	bool read_only; /* the state directory is */
	struct file *lock;
	struct service service;

	struct pool *pools[POOLS];
	pthread_mutex_t reload_lock;
	struct web *web;
	struct dns_udp *dns_udp;
	struct dns_counts dns_counts;

	/* Only the event loop touches these. */
	struct event_base *base;
	struct server *servers[SOCKETS];
};

/* Where the configuration has that socket listen; NULL for the control socket. */
static inline const struct endpoint *socket_endpoint(const struct config *config, enum socket_id id)
{
	return protocols[id].endpoint ? (const void *)((const char *)config + protocols[id].endpoint) : NULL;
}

/* The signals that every thread must have blocked. */
void daemon_signals(sigset_t *signals_r);
/* Serves until SIGTERM or SIGINT. */
int daemon_run(struct daemon *daemon, struct error *err);

/*
 * Reads the configuration, takes or binds the sockets, gives up root and opens the store. Returns 1, 0 if a signal to
 * stop came while it waited for the store, or -1. Release it in any case.
 */
int daemon_acquire(struct daemon *daemon, struct error *err);
/* For a daemon that reads a snapshot: if the directory has become writable, keeps commands from changing it unseen. */
void daemon_guard_snapshot(struct daemon *daemon);
void daemon_release(struct daemon *daemon);

/*
 * Reads the configuration again and puts it in force, or keeps the old one. Either is logged. Settings that need a
 * restart are named in `warnings`, an array, which may be NULL. It may wait for a change to a list.
 */
int daemon_reload(struct daemon *daemon, json_t *warnings, struct error *err);
