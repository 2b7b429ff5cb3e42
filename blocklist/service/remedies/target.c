/* From a reference, a message, an address or a client to the mails that a remedy makes its promise about. */
#include "base/words.h"
#include "blocklist/mail/delivered.h"
#include "blocklist/mail/header.h"
#include "blocklist/mail/wide.h"
#include "blocklist/service/remedies/remedy.h"
#include "blocklist/service/why/query.h"
#include "blocklist/service/why/records.h"

#define FROM_ADDRESSES_MAX 8
/* Other changes wait while they are judged. */
#define MAILS_MAX 200
#define ALL_ROLES (ROLES_END - 1U)

struct slice remedy_domain_of(struct remedy *remedy, struct address address)
{
	const char *at = strrchr(address.text, '@');

	return arena_text(&remedy->arena, slice_of(at ? domain_registered(at + 1) : ""));
}

static struct slice lasting(struct remedy *remedy, struct slice address)
{
	struct address entry = address_lasting(address);

	return arena_text(&remedy->arena, entry.text[0] ? slice_of(entry.text) : address);
}

/* Another address at the same host. */
static struct slice neighbour(struct remedy *remedy, struct slice address)
{
	return has_char(address, '@')
		       ? arena_text(&remedy->arena,
				    slice_of(address_under(after_last(lasting(remedy, address), '@')).text))
		       : address;
}

typedef struct slice address_changer(struct remedy *remedy, struct slice address);

static struct slice unchanged(struct remedy *remedy, struct slice address)
{
	return arena_text(&remedy->arena, address);
}

static void change_addresses(struct remedy *remedy, struct header_addresses *addresses, address_changer *change)
{
	struct slice changed[FROM_ADDRESSES_MAX];

	for (size_t i = 0; i < addresses->count; i++)
		changed[i] = change(remedy, addresses->items[i]);
	addresses->items = arena_copy(&remedy->arena, changed, addresses->count * sizeof(*changed));
}

static void add_probe(struct remedy *remedy, struct probe probe, address_changer *change)
{
	probe.mail.sender = change(remedy, probe.mail.sender);
	change_addresses(remedy, &probe.mail.from, change);
	change_addresses(remedy, &probe.mail.headers, change);
	probe.is_made_up |= change == neighbour;
	/* A list of recipients makes no block of a sender, and a domain only stands for its mailboxes. */
	if (remedy->blocks || !has_char(probe.mail.recipient, '@'))
		probe.skipped_roles |= roles_with(TRAIT_RECIPIENT);
	/* Mail must pass without proof, and be refused in spite of it. */
	if (!remedy->blocks)
		probe.mail.spf = SPF_NONE;
	ARENA_APPEND(&remedy->arena, remedy->target.probes, probe);
}

/* The mail, and for `let-through` the sender's next one. */
static void add_mail(struct remedy *remedy, struct probe probe)
{
	add_probe(remedy, probe, unchanged);
	if (remedy->blocks)
		return;
	if (!probe.mail.headers.count && probe.mail.sender.len)
		probe.mail.from = probe.mail.headers = (struct header_addresses){ &probe.mail.sender, 1 };
	add_probe(remedy, probe, lasting);
	if (remedy->target.is_domain)
		add_probe(remedy, probe, neighbour);
}

static struct probe probe_from(const struct remedy *remedy, const struct slice *addresses, size_t count)
{
	const struct header_addresses from = { addresses, count };

	return (struct probe){
		{ .sender = addresses[0], .recipient = remedy->target.scope, .headers = from, .from = from }
	};
}

/* A block must hold wherever its list looks, and where the address was seen, whatever else the next mail has. */
static void add_sample(struct remedy *remedy, struct address address)
{
	AUTO(view_release) struct view *view = db_view(remedy->request->service->db);
	const struct target *target = &remedy->target;
	unsigned roles = view_find_or_default(view, remedy_block_list(remedy)).settings.roles;
	const struct slice sender = slice_of(address.text);
	struct probe probe = probe_from(remedy, &sender, 1);

	probe.is_made_up = target->is_domain;
	if (!remedy->blocks) {
		add_probe(remedy, probe, unchanged);
		return;
	}
	probe.skipped_roles = roles_with(TRAIT_IN_HEADER);
	if ((roles & ROLE_ENVELOPE) || (!target->is_typed && target->role == ROLE_ENVELOPE))
		add_probe(remedy, probe, unchanged);
	probe.skipped_roles = ROLE_ENVELOPE;
	if (role_is(roles, TRAIT_IN_HEADER) || target->role != ROLE_ENVELOPE)
		add_probe(remedy, probe, unchanged);
}

/* A domain has its subdomains too. */
static void add_samples(struct remedy *remedy)
{
	struct slice entry = remedy->target.entry;
	char below[ENTRY_MAX + 2] = ".";

	add_sample(remedy, address_under(entry));
	if (!has_char(entry, '@') && entry.data[0] != '.' && slice_copy(entry, below + 1, sizeof(below) - 1) &&
	    address_under(slice_of(below)).text[0])
		add_sample(remedy, address_under(slice_of(below)));
}

static void aim_at_address(struct remedy *remedy, struct slice address, enum role role)
{
	struct target *target = &remedy->target;

	target->role = role;
	target->is_domain = request_flag(remedy->request, "domain");
	target->entry = target->is_domain ? remedy_domain_of(remedy, address_lasting(address))
					  : unchanged(remedy, slice_of(address_lasting(address).text));
}

static int read_client(struct remedy *remedy, struct slice text, struct error *err)
{
	struct target *target = &remedy->target;
	struct entry entry;

	if (remedy->request->caller.scope.len)
		return error_code(err, EPERM, "this token is only for senders, and not for an IP address");
	if (request_flag(remedy->request, "domain"))
		return error_code(err, EINVAL, "an IP address has no domain to take instead");
	if (listing_parse_for(text, ROLE_CLIENT, &entry, err) < 0)
		return -1;
	target->role = ROLE_CLIENT;
	target->entry = unchanged(remedy, entry_slice(&entry));
	add_probe(remedy,
		  (struct probe){ { .client = target->entry, .client_name = target->entry, .recipient = target->scope },
				  ALL_ROLES & ~ROLE_CLIENT },
		  unchanged);
	return 0;
}

static int read_typed(struct remedy *remedy, struct slice text, struct error *err)
{
	struct target *target = &remedy->target;
	struct entry entry;

	if (entry_parse(text, &entry) || !(entry.kind & (ENTRY_ADDRESS | ENTRY_DOMAIN_KINDS)))
		return error_code(err, EINVAL, "'%.*s' is not one sender's address or domain",
				  (int)smaller(text.len, 200), text.data);

	struct address address = address_under(entry_slice(&entry));
	const struct slice sender = slice_of(address.text);

	aim_at_address(remedy, sender, ROLE_ENVELOPE);
	if (entry.kind != ENTRY_ADDRESS && !target->is_domain) {
		target->is_domain = true;
		target->entry = unchanged(remedy, entry_slice(&entry));
	}
	if (entry.kind == ENTRY_ADDRESS)
		add_mail(remedy, probe_from(remedy, &sender, 1));
	return 0;
}

static int read_message(struct remedy *remedy, struct slice header, struct error *err)
{
	AUTO(buf_free) struct buf address = { 0 };
	struct slice addresses[FROM_ADDRESSES_MAX];
	size_t count = 0;

	for (; count < COUNT_OF(addresses) && header_next_address(&header, &address); address.len = 0)
		addresses[count++] = unchanged(remedy, buf_slice(&address));
	if (!count)
		return error_code(err, EINVAL, "the message has no From address");
	aim_at_address(remedy, addresses[0], ROLE_FROM);
	add_mail(remedy, probe_from(remedy, addresses, count));
	return buf_check(&address, err);
}

/* The mail as it would come to anyone in the scope, and to its own recipient, whose entries may differ. */
static void add_record(struct remedy *remedy, const struct audit_record *record, bool is_first)
{
	struct slice addresses[AUDIT_HEADERS_MAX], scope = remedy->target.scope;
	struct probe probe = { audit_record_mail(record, addresses), .stopped_by = record->list };

	if (audit_record_is_for(record, scope))
		add_mail(remedy, probe);
	probe.mail.recipient = scope;
	if (is_first)
		add_mail(remedy, probe);
}

static int read_records(struct remedy *remedy, const struct past_verdict *records, struct error *err)
{
	const struct audit_record *first = &records->record;
	struct slice header = first->role == ROLE_FROM || !first->from.len ? first->header_address : first->from;

	/* People know a sender by the From address, unless it was another that was stopped. */
	if (!remedy->blocks && role_is(first->role, TRAIT_SENDER) && !first->because_of.len)
		header = first->header_address;
	aim_at_address(remedy, header.len ? header : first->mail.sender, header.len ? ROLE_FROM : ROLE_ENVELOPE);
	remedy->target.records = records;
	remedy->target.lacks_header = !first->from.len && !first->header_address.len;

	size_t count = 0;

	for (const struct past_verdict *past = records; past; past = past->next) {
		if (++count > MAILS_MAX)
			return error_code(err, EINVAL,
					  "the text has references to over %d recipients; give one reference",
					  MAILS_MAX);
		if (strcmp(address_lasting(past->record.mail.sender).text, address_lasting(first->mail.sender).text) !=
		    0)
			return error_code(err, EINVAL,
					  "the text has references to mail from several senders; give one of them");
		add_record(remedy, &past->record, past == records);
	}
	return 0;
}

static int read_references(struct remedy *remedy, const struct query *query, struct error *err)
{
	const struct request *request = remedy->request;
	struct past_verdict *records = NULL;

	if (query->kind == QUERY_QUEUE_ID &&
	    records_of_queue_id(request, query->text, &remedy->arena, &records, err) < 0)
		return -1;
	for (size_t i = 0; i < query->references.count; i++)
		if (records_of_reference(request, query->references.items[i], &remedy->arena, &records, err) < 0)
			return -1;
	return records ? read_records(remedy, records, err) : records_missing(request, query, err);
}

static int read_query(struct remedy *remedy, struct error *err)
{
	struct slice text = request_text(remedy->request, "query");
	const struct delivered message = delivered_read(text);
	struct query query;

	if (message.is_message && (remedy->blocks || !message.is_bounce))
		return read_message(remedy, message.from, err);

	int result = query_read(text, 0, env_now(db_env(remedy->request->service->db)), &query, err);

	if (message.is_message && (result < 0 ? err->code == EINVAL : query.kind != QUERY_REFERENCE))
		return read_message(remedy, message.from, err);
	if (result < 0 || query.kind == QUERY_REFERENCE || query.kind == QUERY_QUEUE_ID)
		return result < 0 ? -1 : read_references(remedy, &query, err);
	remedy->target.is_typed = true;
	return (query.kind == QUERY_CLIENT ? read_client : read_typed)(remedy, query.text, err);
}

int remedy_read_target(struct remedy *remedy, struct error *err)
{
	struct target *target = &remedy->target;

	target->scope = request_text(remedy->request, "for");
	if (read_query(remedy, err) < 0)
		return -1;
	if ((remedy->blocks || target->is_domain) && role_is(target->role, TRAIT_SENDER) && target->entry.len)
		add_samples(remedy);
	return arena_check(&remedy->arena, err);
}
