#include <arpa/inet.h>
#include <stdio.h>

#include "blocklist/service/requests.h"
#include "blocklist/verdict/message.h"
#include "tests/support/unit.h"

/* Each list holds NAME.example. */
static const char *const list_names[] = { "reject", "also", "discard", "tempfail", "quarantine", "tag",   "log",
					  "allow",  "gone", "away",    "watched",  "local",      "marked" };
static const char lists[] = "[list reject]\ncheck = envelope headers\n"
			    "[list also]\nmessage = Go away\n"
			    "[list discard]\naction = discard\ncheck = envelope headers\n"
			    "[list tempfail]\naction = tempfail\ncheck = envelope headers\n"
			    "[list quarantine]\naction = quarantine\n"
			    "[list tag]\naction = tag\ncheck = envelope headers\n"
			    "[list log]\naction = log\n"
			    "[list gone]\ncheck = recipient\n"
			    "[list away]\ncheck = recipient\naction = tempfail\n"
			    "[list watched]\ncheck = recipient\naction = log\n"
			    "[list marked]\ncheck = recipient\naction = tag\n";

enum {
	AUTHENTICATED = 1,
	TRUSTED = 2,
	LOCAL = 4,
	PADDED = 8,
	SHADOW = 16,
	ACCEPT_ON_ERROR = 32,
	FORGED = 64,
	NO_DNS = 128
};

/*
 * The story has a word for each recipient, one for the end, and then each audit record as LIST:RECIPIENT'S LOCAL PART.
 * A reference is shown as the number of its record, a record for another's sake has a +, and each SPF check is `spf`.
 */
static const struct {
	const char *sender, *recipients, *story, *headers;
	unsigned flags;
} cases[] = {
	{ "a@good.example", "bob@x", "ok accept" },
	{ "", "bob@x", "ok accept" },
	{ "a@reject.example", "bob@x eve@x", "550/5.7.1/Sender#1 550/5.7.1/Sender#2 reject:bob reject:eve" },
	{ "a@also.example", "bob@x", "550/5.7.1/Go#1 also:bob" },
	{ "a@tempfail.example", "bob@x", "451/4.7.1/Sender#1 tempfail:bob" },
	{ "a@discard.example", "bob@x eve@x", "ok ok discard discard:bob discard:eve" },
	{ "a@quarantine.example", "bob@x", "ok accept+quarantine#1 quarantine:bob" },
	{ "a@tag.example", "bob@x eve@x", "ok ok accept+tag#1 tag:bob tag:eve" },
	{ "a@log.example", "bob@x", "ok accept log:bob" },

	/* Exemptions */
	{ "a@reject.example", "bob@x", "ok accept", "From:a@reject.example", AUTHENTICATED },
	{ "a@reject.example", "bob@x", "ok accept", "From:a@reject.example", TRUSTED },
	{ "a@allow.example", "bob@x", "ok spf accept", "From:a@reject.example" },
	{ "a@reject.example", "bob@x Postmaster abuse+1@x", "550/5.7.1/Sender#1 ok ok accept reject:bob",
	  "From:a@reject.example" },
	{ "a@reject.example", "SRS0=h=TT=x=abuse@y", "550/5.7.1/Sender#1 reject:SRS0=h=TT=x=abuse" },
	{ "a@discard.example", "abuse@x", "ok accept" },
	{ "a@discard.example", "abuse@x bob@x", "ok ok discard discard:abuse discard:bob" },

	/* Headers */
	{ "a@good.example", "bob@x", "ok 550/5.7.1/Sender#1 reject:bob", "reply-TO :b@x,a@reject.example" },
	{ "a@good.example", "bob@x", "ok accept", "To:a@reject.example|From:a@also.example" },
	{ "a@tag.example", "bob@x", "ok discard discard:bob", "From:a@discard.example|Sender:a@tempfail.example" },
	{ "a@quarantine.example", "bob@x", "ok accept+quarantine#1 quarantine:bob", "From:a@tag.example" },
	{ "a@good.example", "bob@x", "ok 550/5.7.1/Sender#1 reject:bob", "From:a@allow.example,a@reject.example" },
	{ "a@tag.example", "bob@x", "ok accept-2+tag#1 tag:bob", "X-Bloomgate:no|x-bloomgate:no" },
	{ "a@allow.example", "abuse@x", "ok accept-1", "X-Bloomgate:no" },
	{ "a@good.example", "bob@x", "ok accept", "Sender:a@local.example|Reply-To:a@local.example" },
	{ "a@good.example", "bob@x", "ok discard local:bob", "From:a@local.example|List-Post:NO" },
	{ "a@reject.example", "bob@x", "ok 550/5.7.1/Sender#1 reject:bob", "From:a@local.example|List-Post:NO", LOCAL },
	{ "a@good.example", "bob@local.example eve@x", "ok ok accept-eve@x local:eve", "From:a@local.example" },

	/* Proof */
	{ "a@allow.example", "bob@x eve@x", "ok ok spf 550/5.7.1/Sender#1 local:bob local:eve", "From:a@local.example",
	  FORGED },
	{ "a@allow.example", "abuse@x", "ok accept", "From:a@local.example", FORGED },
	{ "a@allow.example", "bob@x", "ok accept", "From:a@local.example", FORGED | LOCAL },
	{ "a@allow.example", "bob@x", "ok spf 451/4.4.3/The#1 discard:bob", "From:a@discard.example", NO_DNS },
	{ "a@allow.example", "bob@x", "ok spf accept+tag#1 tag:bob", "From:a@tag.example", NO_DNS },
	{ "a@allow.example", "bob@x", "ok spf accept shadow/local:bob", "From:a@local.example", FORGED | SHADOW },
	{ "a@allow.example", "b@gone.example", "550/5.7.1/Recipient#1 gone:b", "From:a@local.example", FORGED },
	{ "a%reject.example@allow.example", "abuse@x bob@x eve@x",
	  "ok spf 550/5.7.1/Sender#1 550/5.7.1/Sender#2 accept reject:bob reject:eve", "", FORGED },
	{ "a%reject.example@allow.example", "bob@x", "spf 451/4.4.3/The#1 reject:bob", "", NO_DNS | ACCEPT_ON_ERROR },
	{ "a@reject.example", "abuse+1%elsewhere.example@x", "550/5.7.1/Sender#1 reject:abuse+1%elsewhere.example" },

	/* For another's sake */
	{ "a@quarantine.example", "bob@x abuse@x", "ok ok accept+quarantine#1 quarantine:bob quarantine:abuse" },
	{ "a@good.example", "b@marked.example eve@x c@watched.example",
	  "ok ok ok accept+tag#1 marked:b watched:c +marked:eve +marked:c" },

	/* Suppression */
	{ "a@allow.example", "abuse@gone.example bob@x", "550/5.7.1/Recipient#1 ok accept gone:abuse", "", TRUSTED },
	{ "a@gone.example", "b@away.example", "451/4.7.1/Recipient#1 away:b" },
	{ "a@tempfail.example", "b@gone.example", "550/5.7.1/Recipient#1 gone:b" },
	{ "a@also.example", "b@gone.example", "550/5.7.1/Go#1 also:b" },
	{ "a@reject.example", "b@gone.example", "550/5.7.1/Recipient#1 gone:b" },
	{ "a@good.example", "bob@x b@watched.example", "ok ok accept watched:b" },
	{ "a@tag.example", "b@watched.example", "ok accept+tag#1 tag:b" },

	/* Local submission */
	{ "a@reject.example", "bob@x", "ok 550/5.7.1/Sender#1 reject:bob", "", LOCAL },
	{ "a@reject.example", "b@gone.example abuse@x", "ok ok accept-b@gone.example gone:b", "", LOCAL },
	{ "a@reject.example", "b@gone.example bob@x", "ok ok 550/5.7.1/Sender#2 gone:b reject:bob", "", LOCAL },
	{ "a@tag.example", "b@gone.example bob@x", "ok ok accept-b@gone.example+tag#2 gone:b tag:bob", "", LOCAL },
	{ "a@good.example", "b@gone.example", "ok 550/5.7.1/Recipient#1 gone:b", "", LOCAL },
	{ "a@tag.example", "bob@x b@away.example c@gone.example",
	  "ok ok ok 451/4.7.1/Recipient#1 away:b +away:bob +away:c", "", LOCAL },

	/* Failed lookups, and shadow mode */
	{ "a@good.example", "bob@x", "ok 451/4.3.0/The", "", PADDED },
	{ "a@discard.example", "bob@x", "ok 451/4.3.0/The", "", PADDED },
	{ "a@good.example", "abuse@x", "ok accept", "", PADDED },
	{ "a@good.example", "bob@x", "ok 550/5.7.1/Sender#1 reject:bob", "From:a@reject.example", PADDED },
	{ "a@tag.example", "bob@x", "ok accept+tag#1 tag:bob", "", PADDED | ACCEPT_ON_ERROR },
	{ "a@good.example", "bob@x", "ok accept", "", PADDED | SHADOW },
	{ "a@reject.example", "bob@x abuse@x", "ok ok accept shadow/reject:bob", "From:a@reject.example", SHADOW },
	{ "a@tag.example", "bob@x", "ok accept shadow/tag:bob", "X-Bloomgate:no", SHADOW },
	{ "a@good.example", "b@gone.example bob@x", "ok ok accept shadow/gone:b", "", LOCAL | SHADOW },
};

struct bench {
	const char *dir;
	struct db *db;
	struct counters *counters;
	struct message *message;
	struct buf story, records;
	uint32_t record_count;
	unsigned flags;
};

static struct audit_id note_record(void *context, const struct audit_record *record)
{
	struct bench *bench = context;
	struct slice rest = record->mail.recipient, local;

	require(slice_next_word(&rest, "@", &local));
	buf_printf(&bench->records, " %s%.*s:%.*s",
		   record->because_of.len ? "+"
		   : record->shadow       ? "shadow/"
					  : "",
		   SLICE_ARGS(record->list), SLICE_ARGS(local));
	return (struct audit_id){ .time = 1, .sequence = ++bench->record_count };
}

static enum spf_result prove(void *context, const struct config *config, const struct envelope *mail)
{
	struct bench *bench = context;

	buf_append_string(&bench->story, " spf");
	return bench->flags & FORGED ? SPF_FAIL : bench->flags & NO_DNS ? SPF_TEMPERROR : SPF_PASS;
}

static struct config *read_config(const char *dir, unsigned flags, const char *sections)
{
	char path[PATH_MAX];
	struct config *config;
	struct error err;

	assert_ok(path_format(path, &err, "%s/bloomgate.conf", dir));
	FILE *file = fopen(path, "w");
	require(file);
	fprintf(file, "[milter]\ntrusted-networks = 198.51.100.0/24\nshadow = %s\non-error = %s\n%s",
		flags & SHADOW ? "yes" : "no", flags & ACCEPT_ON_ERROR ? "accept" : "tempfail", sections);
	fclose(file);
	assert_ok(config_read(path, &config, &err));
	return config;
}

static void open_bench(struct bench *bench, const char *dir, const char *sections)
{
	struct config *config = read_config(dir, 0, sections);
	struct error err;

	*bench = (struct bench){ .dir = dir };
	assert_ok(db_open(env_system(), dir, config, DB_WRITE, &bench->db, &err));
	config_release(&config);
	assert_ok(counters_create(env_system(), &bench->counters, &err));
	assert_ok(message_create(&(struct verdict_sink){ bench->counters, note_record, bench, .prove = prove },
				 &bench->message, &err));
}

static void close_bench(struct bench *bench)
{
	message_destroy(&bench->message);
	counters_destroy(&bench->counters);
	db_close(&bench->db);
	buf_free(&bench->story);
	buf_free(&bench->records);
}

static void fill_list(struct bench *bench, const char *name)
{
	json_t *request = json_pack("{ss ss s[s+]}", "op", "add", "list", name, "entries", name, ".example"), *reply;
	struct error err;

	assert_ok(request_call_object(&(struct service){ bench->db }, "test", request, &reply, &err));
	json_decref(request);
	json_decref(reply);
}

static void tell_reference(struct bench *bench, const char *text)
{
	for (uint32_t number = 1; number <= bench->record_count; number++)
		if (strstr(text, reference_format((struct audit_id){ .time = 1, .sequence = number }).text))
			buf_printf(&bench->story, "#%u", number);
}

static void tell(struct bench *bench, enum fate fate, const struct reply *reply)
{
	static const char *const words[] = {
		[FATE_CONTINUE] = "ok", [FATE_ACCEPT] = "accept", [FATE_DISCARD] = "discard"
	};

	if (fate != FATE_REFUSE) {
		buf_printf(&bench->story, " %s", words[fate]);
		return;
	}
	buf_printf(&bench->story, " %s/%s/%.*s", reply->code, reply->status, (int)strcspn(reply->text, " "),
		   reply->text);
	tell_reference(bench, reply->text);
}

static void tell_modifications(struct bench *bench, const struct modifications *modifications)
{
	if (modifications->forged_tags)
		buf_printf(&bench->story, "-%zu", modifications->forged_tags);
	if (modifications->removed.len)
		buf_printf(&bench->story, "-%s", modifications->removed.data);
	if (modifications->add_tag || modifications->quarantine) {
		buf_append_string(&bench->story, modifications->add_tag ? "+tag" : "+quarantine");
		tell_reference(bench, modifications->tag.text);
	}
}

static enum fate begin(struct bench *bench, const struct view *view, const char *sender, unsigned flags)
{
	const char *address = flags & LOCAL ? "127.0.0.1" : flags & TRUSTED ? "198.51.100.1" : "192.0.2.1";
	const struct envelope mail = { slice_of(address), .login = slice_of(flags & AUTHENTICATED ? "bob" : ""),
				       .sender = slice_of(sender), .local = (flags & LOCAL) && sender[0] != '<' };

	return message_begin(bench->message, view, &mail, slice_of(""));
}

static void offer_headers(struct bench *bench, const struct view *view, struct slice headers, bool padded)
{
	struct buf padding = { 0 };
	struct slice header, name;

	while (slice_next_word(&headers, "|", &header) && slice_next_word(&header, ":", &name))
		message_header(bench->message, view, name, header.data[0] == ':' ? slice_skip(header, 1) : header);
	buf_printf(&padding, "%*s", MESSAGE_HEADER_MAX, "a@good.example");
	for (size_t total = 0; padded && total <= MESSAGE_HEADERS_MAX; total += padding.len)
		message_header(bench->message, view, slice_of("Sender"), buf_slice(&padding));
	buf_free(&padding);
}

static void play(struct bench *bench, const struct view *view, size_t index)
{
	struct slice recipients = slice_of(cases[index].recipients), no_id = slice_of("");
	struct mail_path path = { 0 };
	struct reply reply;
	struct modifications modifications;
	bool any = false;

	assert_int_equal(begin(bench, view, cases[index].sender, cases[index].flags), FATE_CONTINUE);
	while (slice_next_word(&recipients, " ", &path.seen)) {
		enum fate fate = message_recipient(bench->message, view, &path, no_id, &reply);

		tell(bench, fate, &reply);
		any |= fate == FATE_CONTINUE;
	}
	if (any) {
		offer_headers(bench, view, slice_of(cases[index].headers), cases[index].flags & PADDED);
		tell(bench, message_end(bench->message, view, no_id, &reply, &modifications), &reply);
		tell_modifications(bench, &modifications);
	}
	buf_append_slice(&bench->story, buf_slice(&bench->records));
}

/* All on one connection, so that anything carried over would show. */
static void each_message_gets_its_story(void **state)
{
	struct bench bench;
	struct error err;

	open_bench(&bench, *state, lists);
	for (size_t i = 0; i < COUNT_OF(list_names); i++)
		fill_list(&bench, list_names[i]);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct config *config = read_config(bench.dir, cases[i].flags, lists);

		assert_ok(db_reconfigure(bench.db, config, &err));
		config_release(&config);
		buf_clear(&bench.story);
		buf_clear(&bench.records);
		bench.record_count = 0;
		bench.flags = cases[i].flags;

		struct view *view = db_view(bench.db);
		play(&bench, view, i);
		view_release(&view);
		if (strcmp(buf_string(&bench.story) + 1, cases[i].story) != 0)
			fail_msg("case %zu gave:%s\nand not: %s", i, buf_string(&bench.story), cases[i].story);
	}
	close_bench(&bench);
}

static void mail_goes_as_early_as_it_can(void **state)
{
	static const struct {
		const char *sender;
		unsigned flags;
		enum fate fate;
	} senders[] = {
		{ "a@good.example", 0, FATE_ACCEPT },
		{ "a@spam.example", 0, FATE_CONTINUE },
		{ "a@spam.example", AUTHENTICATED, FATE_ACCEPT },
		{ "a@allow.example", 0, FATE_ACCEPT },
	};
	struct bench bench;

	open_bench(&bench, *state, "[list spam]");
	fill_list(&bench, "spam");
	fill_list(&bench, "allow");

	struct view *view = db_view(bench.db);
	for (size_t i = 0; i < COUNT_OF(senders); i++)
		assert_int_equal(begin(&bench, view, senders[i].sender, senders[i].flags), senders[i].fate);
	view_release(&view);
	close_bench(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(each_message_gets_its_story),
		scratch_test(mail_goes_as_early_as_it_can),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
