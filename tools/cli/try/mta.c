#include "tools/cli/try/mta.h"

#include <arpa/inet.h>
#include <libmilter/mfapi.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/network.h"
#include "blocklist/verdict/message.h"
#include "tools/cli/try/wire.h"

struct mta {
	struct wire wire;
	struct slice login;
	mta_observer *observe;
	void *context;
	struct buf text; /* of the last reply */
	bool quarantined;
};

static const struct reply_kind {
	char command;
	const char *name;
	bool final; /* the step's last reply */
	size_t skip; /* bytes before the text */
	const char *text; /* where the packet has none */
} reply_kinds[] = {
	{ SMFIR_CONTINUE, "continue", true },
	{ SMFIR_ACCEPT, "accept", true },
	{ SMFIR_DISCARD, "discard", true },
	{ SMFIR_REPLYCODE, "refuse", true },
	{ SMFIR_REJECT, "refuse", true, 0, "550 5.7.1 Command rejected" },
	{ SMFIR_TEMPFAIL, "refuse", true, 0, "451 4.7.1 Try again later" },
	{ SMFIR_QUARANTINE, "quarantine" },
	{ SMFIR_ADDHEADER, "add-header" },
	{ SMFIR_CHGHEADER, "remove-header", false, 4 },
	{ SMFIR_DELRCPT, "remove-recipient" },
};

static int negotiate(struct mta *mta, struct error *err)
{
	struct slice options;
	char command;

	wire_begin(&mta->wire, SMFIC_OPTNEG);
	encode_be32(&mta->wire.out, SMFI_PROT_VERSION);
	encode_be32(&mta->wire.out, SMFI_CURR_ACTS);
	encode_be32(&mta->wire.out, SMFI_CURR_PROT);
	if (wire_receive(&mta->wire, &command, &options, err) < 0)
		return -1;

	const uint32_t unanswered = SMFIP_NR_CONN | SMFIP_NR_HELO | SMFIP_NR_HDR;
	uint32_t flags = command == SMFIC_OPTNEG && options.len >= MILTER_OPTLEN ? load_be32(options.data + 8) : 0;
	if ((flags & unanswered) != unanswered)
		return error_code(err, EPROTO, "the milter there is not bloomgate-milter; check `listen` in [milter]");
	return 0;
}

static void name_client(struct mta *mta, const struct envelope *client)
{
	const struct slice made_up = slice_of("client.example");
	const uint16_t port = htons(49152);

	wire_begin(&mta->wire, SMFIC_CONNECT);
	wire_string(&mta->wire, client->client_name.len ? client->client_name : made_up);
	buf_append_char(&mta->wire.out, has_char(client->client, ':') ? SMFIA_INET6 : SMFIA_INET);
	buf_append(&mta->wire.out, &port, sizeof(port));
	wire_string(&mta->wire, client->client);
	wire_begin(&mta->wire, SMFIC_HELO);
	wire_string(&mta->wire, client->helo.len ? client->helo : made_up);
}

int mta_open(const struct endpoint *milter, const struct envelope *client, mta_observer *observe, void *context,
	     struct mta **mta_r, struct error *err)
{
	struct network address;

	if (!network_of_client(client->client, &address))
		return error_code(err, EINVAL, "the client '%.*s' is not an IP address, such as 192.0.2.1",
				  SLICE_ARGS(client->client));

	struct mta *mta = calloc(1, sizeof(*mta));
	if (!mta)
		return error_no_memory(err);
	int fd = endpoint_connect(milter, err);
	if (fd < 0) {
		free(mta);
		return -1;
	}
	wire_init(&mta->wire, fd);
	mta->login = client->login;
	mta->observe = observe;
	mta->context = context;
	if (negotiate(mta, err) < 0) {
		mta_close(&mta);
		return -1;
	}
	name_client(mta, client);
	*mta_r = mta;
	return 0;
}

void mta_close(struct mta **mta)
{
	struct error ignored;

	if (!*mta)
		return;
	wire_begin(&(*mta)->wire, SMFIC_QUIT);
	wire_flush(&(*mta)->wire, &ignored);
	wire_free(&(*mta)->wire);
	buf_free(&(*mta)->text);
	free(*mta);
	*mta = NULL;
}

/* A packet's strings are joined as a header's are, and a refusal's doubled % signs are undone. */
static void read_text(struct mta *mta, const struct reply_kind *kind, struct slice content)
{
	buf_clear(&mta->text);
	buf_append_slice(&mta->text, slice_of(kind->text));
	while (content.len && !content.data[content.len - 1])
		content.len--;
	for (size_t i = kind->skip; i < content.len; i++) {
		if (content.data[i])
			buf_append_char(&mta->text, content.data[i]);
		else
			buf_append_string(&mta->text, ": ");
		i += kind->command == SMFIR_REPLYCODE && content.data[i] == '%';
	}
}

/* Returns the command of the step's last reply, or -1. */
static int await_step(struct mta *mta, const char *step, const char *address, struct error *err)
{
	for (;;) {
		const struct reply_kind *kind = reply_kinds;
		struct slice content;
		char command;

		if (wire_receive(&mta->wire, &command, &content, err) < 0)
			return -1;
		while (kind->command != command)
			if (++kind == reply_kinds + COUNT_OF(reply_kinds))
				return error_code(err, EPROTO, "the milter gave a reply of unknown type %d", command);
		read_text(mta, kind, content);
		mta->quarantined |= command == SMFIR_QUARANTINE;
		if (mta->observe)
			mta->observe(mta->context,
				     &(struct mta_reply){ step, slice_of(address), kind->name, buf_slice(&mta->text) });
		if (kind->final)
			return command;
	}
}

static enum mta_outcome outcome_of(const struct mta *mta, int reply)
{
	if (reply == SMFIR_CONTINUE || reply == SMFIR_ACCEPT)
		return mta->quarantined ? MTA_QUARANTINED : MTA_DELIVERED;
	if (reply == SMFIR_DISCARD)
		return MTA_DISCARDED;
	return slice_starts_with(buf_slice(&mta->text), slice_of("4")) ? MTA_DEFERRED : MTA_REFUSED;
}

static void send_path(struct mta *mta, char command, const char *address)
{
	wire_begin(&mta->wire, command);
	buf_printf(&mta->wire.out, "<%s>%c", address, '\0');
}

static int offer_sender(struct mta *mta, const struct mta_mail *mail, struct error *err)
{
	wire_begin(&mta->wire, SMFIC_MACRO);
	buf_append_char(&mta->wire.out, SMFIC_MAIL);
	wire_string(&mta->wire, slice_of("{auth_authen}"));
	wire_string(&mta->wire, mta->login);
	send_path(mta, SMFIC_MAIL, mail->sender);
	return await_step(mta, "mail", mail->sender, err);
}

/* Returns SMFIR_CONTINUE if any recipient got that, else the last reply. */
static int offer_recipients(struct mta *mta, const struct mta_mail *mail, struct error *err)
{
	int reply = SMFIR_CONTINUE;
	bool any = false;

	for (size_t i = 0; i < mail->recipient_count; i++) {
		send_path(mta, SMFIC_RCPT, mail->recipients[i]);
		if ((reply = await_step(mta, "rcpt", mail->recipients[i], err)) < 0)
			return -1;
		any |= reply == SMFIR_CONTINUE;
	}
	return any ? SMFIR_CONTINUE : reply;
}

static int offer_content(struct mta *mta, const struct mta_mail *mail, struct error *err)
{
	for (size_t i = 0; i < mail->header_count; i++) {
		const char *header = mail->headers[i], *colon = strchrnul(header, ':');

		wire_begin(&mta->wire, SMFIC_HEADER);
		wire_string(&mta->wire, slice_make(header, (size_t)(colon - header)));
		wire_string(&mta->wire, slice_trim(slice_of(*colon ? colon + 1 : colon)));
	}
	wire_begin(&mta->wire, SMFIC_BODYEOB);
	return await_step(mta, "end", NULL, err);
}

int mta_send(struct mta *mta, const struct mta_mail *mail, enum mta_outcome *outcome_r, struct error *err)
{
	mta->quarantined = false;
	int reply = offer_sender(mta, mail, err);

	if (reply == SMFIR_CONTINUE)
		reply = offer_recipients(mta, mail, err);
	if (reply == SMFIR_CONTINUE)
		reply = offer_content(mta, mail, err);
	else
		wire_begin(&mta->wire, SMFIC_ABORT);
	if (reply < 0)
		return -1;
	*outcome_r = outcome_of(mta, reply);
	return 0;
}

int mta_ask_spf(struct mta *mta, struct slice *result_r, struct error *err)
{
	mta->observe = NULL;
	wire_begin(&mta->wire, SMFIC_UNKNOWN);
	wire_string(&mta->wire, slice_of(MESSAGE_SPF_COMMAND));
	if (await_step(mta, "spf", NULL, err) < 0)
		return -1;
	*result_r = after_last(buf_slice(&mta->text), ' ');
	return 0;
}
