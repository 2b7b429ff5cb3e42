#include "milter/mail/session.h"

#include <libmilter/mfapi.h>
#include <netdb.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/words.h"
#include "blocklist/verdict/message.h"
#include "milter/mail/acceptor.h"

/* All of them, whatever the configuration: they cost nothing, and a reload may need them on an open connection. */
#define MILTER_ACTIONS (SMFIF_ADDHDRS | SMFIF_CHGHDRS | SMFIF_DELRCPT | SMFIF_QUARANTINE)

/*
 * The client, HELO, sender, recipients, headers and end, of which the first two and the headers get no answer. The MTA
 * asks once for each connection, so HELO and headers are wanted even while no list needs them: the next change may.
 */
#define MILTER_STEPS \
	(SMFIP_NR_CONN | SMFIP_NR_HELO | SMFIP_NODATA | SMFIP_NR_HDR | SMFIP_NOEOH | SMFIP_NOBODY | SMFIP_NOUNKNOWN)

/* libmilter hangs up on a longer packet. Its default of 64 KiB would let one long header defer all of a connection. */
#define PACKET_MAX (1024 * 1024 - 1)

struct session {
	char client[NETWORK_TEXT_MAX]; /* empty if the MTA does not know it, or it came by no network */
	bool is_portless_loopback;
	unsigned port;
	struct buf client_name, helo;
	struct message *message; /* from the first MAIL on */
};

static struct {
	/* Read-locked by each callback that uses the daemon. A waiting writer keeps new readers out. */
	pthread_rwlock_t lock;
	struct service *service; /* NULL once stopped */

	atomic_bool ended;
	atomic_uint open;
} shared = { .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP };

/* Returns the current view, or NULL if the daemon is stopping. */
static struct view *enter(void)
{
	pthread_rwlock_rdlock(&shared.lock);
	return shared.service ? db_view(shared.service->db) : NULL;
}

static sfsistat leave(struct view *view, sfsistat status)
{
	if (view)
		view_release(&view);
	pthread_rwlock_unlock(&shared.lock);
	return status;
}

static struct session *session_of(SMFICTX *context)
{
	struct session *session = smfi_getpriv(context);

	if (!session && (session = calloc(1, sizeof(*session)))) {
		smfi_setpriv(context, session);
		shared.open++;
	}
	return session;
}

static struct message *message_of(SMFICTX *context)
{
	struct session *session = smfi_getpriv(context);

	return session ? session->message : NULL;
}

static struct slice macro(SMFICTX *context, char *name)
{
	return slice_of(smfi_getsymval(context, name));
}

static sfsistat refuse(SMFICTX *context, struct reply *reply)
{
	char text[2 * sizeof(reply->text)], *to = text;

	/* MTAs read the text as a format. */
	for (const char *from = reply->text; *from; from++) {
		if (*from == '%')
			*to++ = '%';
		*to++ = *from;
	}
	*to = '\0';
	smfi_setreply(context, reply->code, reply->status, text);
	return reply->code[0] == '5' ? SMFIS_REJECT : SMFIS_TEMPFAIL;
}

static sfsistat defer(SMFICTX *context)
{
	struct reply reply;

	reply_failure(&reply);
	return refuse(context, &reply);
}

static sfsistat translate(SMFICTX *context, enum fate fate, struct reply *reply)
{
	if (fate == FATE_REFUSE)
		return refuse(context, reply);
	return fate == FATE_DISCARD ? SMFIS_DISCARD : fate == FATE_ACCEPT ? SMFIS_ACCEPT : SMFIS_CONTINUE;
}

static sfsistat on_negotiate(SMFICTX *context, unsigned long actions, unsigned long steps, unsigned long unused,
			     unsigned long also_unused, unsigned long *actions_r, unsigned long *steps_r,
			     unsigned long *unused_r, unsigned long *also_unused_r)
{
	struct view *view = enter();

	/* It counts as open from here on. */
	// cppcheck-suppress leakReturnValNotUsed ; the context keeps it
	session_of(context);
	*actions_r = actions & MILTER_ACTIONS;
	*steps_r = steps & MILTER_STEPS;
	/* Neither MTA sends its own port unless it is asked to. */
	if (view && view->ports && (actions & SMFIF_SETSYMLIST)) {
		*actions_r |= SMFIF_SETSYMLIST;
		smfi_setsymlist(context, SMFIM_CONNECT, "{daemon_port}");
	}
	*unused_r = *also_unused_r = 0;
	return leave(view, SMFIS_CONTINUE);
}

static void note_client(struct session *session, const struct sockaddr *address)
{
	char port[NI_MAXSERV] = "";
	bool known =
		address && (address->sa_family == AF_INET || address->sa_family == AF_INET6) &&
		!getnameinfo(address,
			     address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
			     session->client, sizeof(session->client), port, sizeof(port),
			     NI_NUMERICHOST | NI_NUMERICSERV);

	session->client[known ? strcspn(session->client, "%") : 0] = '\0';
	session->is_portless_loopback = strcmp(port, "0") == 0 && is_one_of(slice_of(session->client), "127.0.0.1 ::1");
}

static sfsistat on_connect(SMFICTX *context, char *name, struct sockaddr *address)
{
	struct session *session = session_of(context);

	if (session) {
		note_client(session, address);
		session->port = (unsigned)strtoul(macro(context, "{daemon_port}").data, NULL, 10);
		buf_clear(&session->helo);
		buf_clear(&session->client_name);
		buf_append_slice(&session->client_name, slice_of(name));
	}
	/* For an MTA that expects a reply all the same, libmilter sends one. */
	return SMFIS_NOREPLY;
}

static sfsistat on_helo(SMFICTX *context, char *name)
{
	struct session *session = session_of(context);

	if (session) {
		buf_clear(&session->helo);
		buf_append_slice(&session->helo, slice_of(name));
	}
	return SMFIS_NOREPLY;
}

static enum spf_result prove(void *service, const struct config *config, const struct envelope *mail)
{
	acceptor_nudge();
	return service_sink(service).prove(service, config, mail);
}

static sfsistat begin_message(SMFICTX *context, const struct view *view, const char *argument)
{
	struct verdict_sink sink = service_sink(shared.service);
	struct session *session = session_of(context);
	struct error err;

	sink.prove = prove;
	if (!session || session->client_name.failed || session->helo.failed ||
	    (!session->message && message_create(&sink, &session->message, &err) < 0)) {
		log_error("mail-deferred", "out of memory");
		return defer(context);
	}

	const struct envelope mail = {
		slice_of(session->client),
		buf_slice(&session->client_name),
		buf_slice(&session->helo),
		macro(context, "{auth_authen}"),
		slice_of(argument),
		/* XCLIENT can name such a client too, but an SMTP sender comes in brackets. */
		.local = session->is_portless_loopback && argument[0] != '<',
		.port = session->port,
	};
	enum fate fate = message_begin(session->message, view, &mail, macro(context, "{mail_addr}"));

	return fate == FATE_ACCEPT ? SMFIS_ACCEPT : SMFIS_CONTINUE;
}

static sfsistat on_mail(SMFICTX *context, char **arguments)
{
	struct view *view = enter();

	return leave(view, view ? begin_message(context, view, arguments[0]) : defer(context));
}

static sfsistat on_recipient(SMFICTX *context, char **arguments)
{
	struct mail_path path = { slice_of(arguments[0]), macro(context, "{rcpt_addr}") };
	struct message *message = message_of(context);
	struct view *view = enter();
	struct reply reply;

	if (!view || !message)
		return leave(view, defer(context));
	enum fate fate = message_recipient(message, view, &path, macro(context, "i"), &reply);
	return leave(view, translate(context, fate, &reply));
}

static sfsistat on_header(SMFICTX *context, char *name, char *value)
{
	struct message *message = message_of(context);
	struct view *view = enter();

	if (view && message)
		message_header(message, view, slice_of(name), slice_of(value));
	return leave(view, SMFIS_NOREPLY);
}

static bool prepend(SMFICTX *context, struct slice header)
{
	char name[REPLY_WORDS_MAX + 1], value[REPLY_WORDS_MAX + 1];
	size_t colon = before_first(header, ':').len;

	slice_copy(slice_trim(slice_make(header.data, colon)), name, sizeof(name));
	slice_copy(slice_trim(slice_skip(header, colon + 1)), value, sizeof(value));
	return smfi_addheader(context, name, value) == MI_SUCCESS;
}

static bool apply_modifications(SMFICTX *context, struct modifications *modifications)
{
	/* From the last, since Postfix renumbers those that are left. */
	for (size_t i = modifications->forged_tags; i > 0; i--)
		if (smfi_chgheader(context, TAG_HEADER, (int)i, NULL) != MI_SUCCESS)
			return false;
	for (struct slice rest = modifications->removed; rest.len; rest = slice_skip(rest, strlen(rest.data) + 1))
		if (smfi_delrcpt(context, (char *)rest.data) != MI_SUCCESS)
			return false;
	for (struct slice rest = modifications->headers; rest.len; rest = slice_skip(rest, strlen(rest.data) + 1))
		if (!prepend(context, slice_of(rest.data)))
			return false;
	if (modifications->add_tag && smfi_addheader(context, TAG_HEADER, modifications->tag.text) != MI_SUCCESS)
		return false;
	return !modifications->quarantine || smfi_quarantine(context, modifications->tag.text) == MI_SUCCESS;
}

static sfsistat on_end(SMFICTX *context)
{
	struct message *message = message_of(context);
	struct view *view = enter();
	struct reply reply;
	struct modifications modifications;

	if (!view || !message)
		return leave(view, defer(context));
	enum fate fate = message_end(message, view, macro(context, "i"), &reply, &modifications);

	/* The modifications are written to the MTA, for which a stop must not wait. */
	leave(view, SMFIS_CONTINUE);
	if (fate == FATE_ACCEPT && !apply_modifications(context, &modifications)) {
		log_error("mail-deferred", "the MTA has gone, or does not let a milter edit or quarantine mail");
		return defer(context);
	}
	return translate(context, fate, &reply);
}

/* MTAs are asked to send no unknown commands, so only `bloomgate try` does, to learn what SPF said. */
static sfsistat on_unknown(SMFICTX *context, const char *command)
{
	const struct message *message = message_of(context);
	struct reply reply = { "550", "5.7.1" };

	if (!message || !message_spf(message) || strcmp(command, MESSAGE_SPF_COMMAND) != 0)
		return SMFIS_CONTINUE;
	slice_copy(slice_of(spf_result_name(message_spf(message))), reply.text, sizeof(reply.text));
	return refuse(context, &reply);
}

static sfsistat on_close(SMFICTX *context)
{
	struct session *session = smfi_getpriv(context);

	if (session) {
		message_destroy(&session->message);
		buf_free(&session->client_name);
		buf_free(&session->helo);
		free(session);
		smfi_setpriv(context, NULL);
		shared.open--;
	}
	return SMFIS_CONTINUE;
}

static void *run_libmilter(void *unused)
{
	smfi_main();
	shared.ended = true;
	return NULL;
}

int sessions_start(struct service *service, int listener, struct error *err)
{
	struct smfiDesc description = {
		.xxfi_name = "bloomgate",
		.xxfi_version = SMFI_VERSION,
		.xxfi_flags = MILTER_ACTIONS,
		.xxfi_negotiate = on_negotiate,
		.xxfi_connect = on_connect,
		.xxfi_helo = on_helo,
		.xxfi_envfrom = on_mail,
		.xxfi_envrcpt = on_recipient,
		.xxfi_header = on_header,
		.xxfi_eom = on_end,
		.xxfi_close = on_close,
		.xxfi_unknown = on_unknown,
	};
	char socket[32];
	pthread_t thread;

	shared.service = service;

	snprintf(socket, sizeof(socket), "fd:%d", listener);
	smfi_setmaxdatasize(PACKET_MAX);
	if (smfi_register(description) != MI_SUCCESS || smfi_setconn(socket) != MI_SUCCESS ||
	    smfi_opensocket(false) != MI_SUCCESS)
		return error_set(err, "libmilter does not take the listening socket; it must be built, as Debian's is, "
				      "to understand fd:N");
	if (thread_start(&thread, "milter", run_libmilter, NULL, err) < 0)
		return -1;
	/* smfi_stop() would take up to five seconds, so libmilter's threads end with the process. */
	pthread_detach(thread);
	return 0;
}

bool sessions_are_served(void)
{
	return !shared.ended;
}

unsigned sessions_open(void)
{
	return shared.open;
}

void sessions_stop(void)
{
	pthread_rwlock_wrlock(&shared.lock);
	shared.service = NULL;
	pthread_rwlock_unlock(&shared.lock);
}
