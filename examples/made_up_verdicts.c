/*
 * made-up-verdicts DIR COUNT
 * Writes a week of made-up verdicts to the audit trail of a scratch state directory, for the demo of the web page and
 * its benchmark. They name the lists that demo_web.py makes.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/coding.h"
#include "base/units.h"
#include "blocklist/state/audit/keys.h"
#include "blocklist/state/audit/query.h"
#include "blocklist/state/db.h"

#define SPAN (7 * DAY)
#define BATCH 128

static const struct {
	const char *local, *domain, *list;
	enum action action;
} senders[] = {
	{ "offers", "cheap-pills.example", "spam", ACTION_REJECT },
	{ "winner", "lucky-draw.example", "spam", ACTION_REJECT },
	{ "security", "bank-verify.example", "phishing", ACTION_REJECT },
	{ "news", "daily-deals.example", "newsletters", ACTION_TAG },
	{ "sales", "seo-experts.example", "local", ACTION_REJECT },
	{ "x7k2", "ten-minutes.example", "disposable", ACTION_QUARANTINE },
	{ "invoices", "paper-supplier.example", "spam", ACTION_REJECT },
	{ "support", "parcel-notice.example", "phishing", ACTION_REJECT },
};
static const char *const recipients[] = { "bob@example.org", "carol@example.org", "info@example.org",
					  "dan@example.net" };

/* From 0 up to 1, and always the same for the same arguments. */
static double chance(uint64_t number, uint64_t purpose)
{
	return ldexp((double)(checksum(&number, sizeof(number), purpose) >> 11), -53);
}

/* Time runs unevenly, so that days have busy and quiet hours. It never runs backwards. */
static uint64_t time_of(uint64_t number, uint64_t count, uint64_t start)
{
	double turn = 2 * M_PI * ((double)number + chance(number, 0) / 2) / (double)count;

	turn += 0.55 * sin(7 * turn) / 7 + 0.25 * sin(2 * turn) / 2 + 0.15 * sin(23 * turn) / 23;
	return start + (uint64_t)(turn / (2 * M_PI) * (double)SPAN);
}

static int put(struct audit_keys *keys, struct batch *batch, struct audit_id id, uint64_t number, struct error *err)
{
	size_t kinds = COUNT_OF(senders), kind = (size_t)(pow(chance(number, 1), 2) * (double)kinds);
	char sender[96], client[16];

	if (chance(number, 2) < 0.7)
		snprintf(sender, sizeof(sender), "%s@%s", senders[kind].local, senders[kind].domain);
	else
		snprintf(sender, sizeof(sender), "%s%" PRIu64 "@%s", senders[kind].local, number % 997,
			 senders[kind].domain);
	snprintf(client, sizeof(client), "203.0.113.%zu", 10 + 7 * kind);

	const struct audit_record record = {
		.id = id,
		.time = id.time,
		.action = senders[kind].action,
		.role = ROLE_ENVELOPE,
		.mail.client = slice_of(client),
		.mail.sender = slice_of(sender),
		.mail.recipient = slice_of(recipients[checksum(&number, sizeof(number), 3) % COUNT_OF(recipients)]),
		.list = slice_of(senders[kind].list),
		.entry = slice_of(senders[kind].domain),
	};

	return audit_put(keys, batch, &record, err);
}

static int write_trail(const char *dir, uint64_t count, struct error *err)
{
	AUTO(config_release) struct config *config = NULL;
	AUTO(db_close) struct db *db = NULL;
	AUTO(audit_keys_free) struct audit_keys keys = { 0 };
	AUTO(batch_free) struct batch batch = { 0 };
	uint64_t start = env_now(env_system()) - SPAN;

	if (config_read(getenv("BLOOMGATE_CONFIG"), &config, err) < 0 ||
	    db_open(env_system(), dir, config, DB_WRITE, &db, err) < 0 || audit_keys_init(&keys, err) < 0)
		return -1;
	for (uint64_t i = 1; i <= count; i++) {
		struct audit_id id = { time_of(i - 1, count, start), 0, audit_host(db_store(db)) };

		if (put(&keys, &batch, id, i, err) < 0)
			return -1;
		if (i % BATCH && i < count)
			continue;
		if (store_write(db_store(db), &batch, i == count, err) < 0)
			return -1;
		batch_clear(&batch);
	}
	return store_flush(db_store(db), err);
}

int main(int argc, char **argv)
{
	struct error err = { .text = "usage: made-up-verdicts DIR COUNT" };
	uint64_t count;

	if (argc == 3 && parse_count(argv[2], &count, &err) == 0 && write_trail(argv[1], count, &err) == 0)
		return 0;
	fprintf(stderr, "%s\n", err.text);
	return 2;
}
