#include "tools/loader/rows/columns.h"

#include <stdio.h>

#include "base/coding.h"
#include "base/words.h"
#include "blocklist/mail/range.h"
#include "tools/loader/content/entries.h"
#include "tools/loader/content/vocabulary.h"

/* Headers are compared by their letters and digits alone. */
static const char entry_names[] =
	"email emails emailaddress emailaddresses emailaddr emailadresse mail mailaddress address addresses addr "
	"adresse adressen courriel correo sender senders senderemail senderaddress senderdomain absender from "
	"fromaddress spammer spammers domain domains domainname entry entries pattern indicator blocked blocklist "
	"blacklist denylist hash hashes digest md5 sha1 sha256 sha512 emailhash emailmd5 emailsha1 emailsha256 "
	"emailsha512 md5email sha256email hashedemail md5hash";
/* These hold what looks like entries, but of the people and things around the listing. */
static const char bystander_names[] =
	"reporter reporters reporteremail reportedby addedby createdby updatedby submittedby submitter by maintainer "
	"abusecontact support help error message note notes comment comments reason";
static const char identifier_names[] = "uuid guid token checksum etag messageid msgid file filename attachment";
static const char indicator_names[] = "value indicator ioc iocvalue indicatorvalue observable attributevalue";
static const char local_names[] = "user username local localpart mailbox account login alias userpart emailuser "
				  "senderuser senderlocal senderlocalpart email sender address benutzer";
/* These may have one or two of the first words before or after them. */
static const char *const network_words[] = { "ipv4",    "ipv6", "ip",    "address", "addr",
					     "network", "net",  "range", "subnet" };
static const char start_names[] = "start first from begin low min von", end_names[] = "end last to stop high max bis";
static const char network_names[] = "ip ips ipv4 ipv6 ipaddress ipaddresses ipaddr clientip sourceip srcip cidr "
				    "network networks subnet netblock range prefix start end";
static const char prefix_names[] = "prefix prefixlen prefixlength cidr mask masklen masklength bits";

static struct slice letters_of(struct slice header, char letters[32])
{
	size_t len = 0;

	if (after_last(header, '.').len)
		header = after_last(header, '.');
	for (size_t i = 0; i < header.len && len < 32 && !(len && header.data[i] == '#'); i++)
		if (header.data[i] != '.' && !is_filler(slice_make(header.data + i, 1)))
			letters[len++] = header.data[i];
	return slice_make(letters, len);
}

static bool is_named(struct slice header, const char *names)
{
	return is_one_of(letters_of(header, (char[32]){ 0 }), names);
}

static bool is_named_part(struct slice header, const char *names)
{
	char letters[32];
	struct slice name = letters_of(header, letters);

	for (size_t i = 0; i < 2 * COUNT_OF(network_words) && !is_one_of(name, names); i++) {
		const char *word = network_words[i % COUNT_OF(network_words)];

		if (!take_prefix(&name, word) && name.len > strlen(word) &&
		    slice_is_word(slice_skip(name, name.len - strlen(word)), word))
			name.len -= strlen(word);
	}
	return is_one_of(name, names);
}

bool names_role(struct slice header, unsigned roles)
{
	if (!role_is(roles, TRAIT_IP))
		return takes_any_word(roles) && is_named(header, role_type(roles)->name);
	return !may_be_entry(header) && is_named_part(header, network_names);
}

bool names_any_indicator(struct slice header)
{
	return is_named(header, indicator_names);
}

bool names_entries(struct slice header)
{
	return is_named(header, entry_names) && !may_be_entry(header);
}

static bool is_entry_column(const struct column *column)
{
	return is_named(slice_of(column->name), entry_names);
}

static bool is_identifier(const struct column *column)
{
	struct slice name = slice_of(column->name);
	bool ends_in_id = name.len > 3 && is_one_of(slice_skip(name, name.len - 3), "_id -id");

	return is_named(name, identifier_names) ||
	       (column_shape(column) == SHAPE_DIGEST && (ends_in_id || is_named(name, "id key")));
}

static uint64_t domain_hash(struct slice entry)
{
	uint64_t hash = 0;

	for (size_t i = entry.len; i > 0 && entry.data[i - 1] != '@'; i--) {
		char c = ascii_lower(entry.data[i - 1]);

		hash = checksum(&c, 1, hash);
	}
	return hash;
}

static bool is_small_word(struct slice value)
{
	return consists_of(value, "abcdefghijklmnopqrstuvwxyz0123456789._+-@") && ascii_is_letter(value.data[0]) &&
	       (cell_meaning(value) & CELL_TEXT);
}

static void count_network_part(struct column *column, struct slice value, struct slice left)
{
	char joined[2 * NETWORK_TEXT_MAX];
	struct network network;

	snprintf(joined, sizeof(joined), "%.*s/%.*s", SLICE_ARGS(left), SLICE_ARGS(after_last(value, '/')));
	column->masks += is_netmask(value) && value.data[0] != '0';
	column->ends += pair_of(left, value) >= PAIR_OF_ENDS;
	column->prefixes += !network_parse(slice_of(joined), &network);
}

void column_count_value(struct column *column, struct slice value, struct slice left, unsigned roles)
{
	if (is_filler(value))
		return;
	if (role_is(roles, TRAIT_IP))
		count_network_part(column, value, left);

	struct entries_summary summary = entries_summarise(value, roles);

	size_t local_len = before_first(summary.first, '@').len;

	column->filled++;
	column->whole += local_len && local_len + 1 < summary.first.len;
	column->locals += !has_char(value, ' ') && !is_number(value) && local_len && local_len + 1 >= value.len;
	column->small_words += local_len + 1 >= value.len && is_small_word(value);
	column->labels_sum += domain_hash(before_first(value, '.'));
	if (summary.has_note || !summary.count)
		return;
	column->shaped[summary.shape]++;
	column->domains_sum += domain_hash(summary.first);
}

enum shape column_shape(const struct column *column)
{
	const size_t *shaped = column->shaped;
	size_t entries = shaped[SHAPE_ADDRESS] + shaped[SHAPE_DOMAIN] + shaped[SHAPE_DIGEST];

	if (!entries || (2 * entries < column->filled && !is_entry_column(column)))
		return SHAPE_NONE;
	return shaped[SHAPE_ADDRESS] ? SHAPE_ADDRESS : shaped[SHAPE_DOMAIN] ? SHAPE_DOMAIN : SHAPE_DIGEST;
}

/* Whether a rival column, of the same array, can be set aside in favour of `column`. */
static bool outranks(const struct column *column, const struct column *rival)
{
	enum shape shape = column_shape(column), rival_shape = column_shape(rival);

	if (rival_shape == SHAPE_NONE || (is_identifier(rival) && !is_identifier(column)))
		return true;
	if (shape == SHAPE_ADDRESS && rival_shape == SHAPE_ADDRESS)
		return false;
	/* Domains that only repeat those of the addresses are not what is listed. */
	if (column->domains_sum == rival->domains_sum && !column->whole != !rival->whole)
		return column->whole;
	if (is_entry_column(column) != is_entry_column(rival) &&
	    (is_entry_column(column) || rival_shape == SHAPE_ADDRESS))
		return is_entry_column(column);
	if (rival_shape == SHAPE_DIGEST)
		return shape != SHAPE_DIGEST && (is_entry_column(column) || !is_entry_column(rival));
	/* Domains to the right of the addresses say where those came from. To the left, they may be what is listed. */
	return shape == SHAPE_ADDRESS &&
	       (column->domains_sum == rival->domains_sum || (column < rival && !is_entry_column(rival)));
}

static bool outranks_all(const struct column *columns, size_t count, size_t candidate)
{
	for (size_t i = 0; i < count; i++)
		if (i != candidate && !outranks(&columns[candidate], &columns[i]))
			return false;
	return true;
}

static void append_names(struct buf *names, const struct column *columns, size_t count, bool only_with_entries)
{
	for (size_t i = 0; i < count; i++)
		if (!only_with_entries || column_shape(&columns[i]) != SHAPE_NONE)
			buf_printf(names, "%s\"%s\"", names->len ? ", " : "", columns[i].name);
}

const char *holds_no_entries(unsigned roles)
{
	return role_is(roles, TRAIT_IP) ? "holds IP addresses, networks or names; name one with --column"
					: "holds addresses, domains or digests; name one with --column, or for "
					  "networks give --check client";
}

void columns_hint(const struct column *columns, size_t count, const char *noun, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };

	append_names(&names, columns, count, false);
	if (names.len)
		error_suffix(err, "the %ss are %s", noun, buf_string(&names));
}

static int refuse_several(const struct column *columns, size_t count, const char *noun, struct error *err)
{
	AUTO(buf_free) struct buf names = { 0 };

	append_names(&names, columns, count, true);
	error_fill(err, 0, "several %ss hold addresses or other entries (%.600s); choose one with --column", noun,
		   buf_string(&names));
	return -1;
}

static bool holds_domains(const struct column *column)
{
	return !column->whole &&
	       (column_shape(column) == SHAPE_DOMAIN || (column_shape(column) == SHAPE_ADDRESS && !column->locals));
}

/* `next` is the column to its right, or NULL. Under no header or a vague one, the values have to speak. */
static bool holds_local_parts(const struct column *column, const struct column *next)
{
	size_t others = column->shaped[SHAPE_DOMAIN] + column->shaped[SHAPE_DIGEST];
	struct slice name = slice_of(column->name);

	if (is_number(name) || is_named(name, "name"))
		return next && holds_domains(next) && column->labels_sum != next->labels_sum &&
		       column->small_words > 2 * others && 2 * column->small_words > column->filled;
	if (!is_named(name, local_names))
		return false;
	return column->filled ? column->locals > 2 * others && 2 * column->whole < column->filled
			      : !is_entry_column(column);
}

/* Whether `user` is half of the address, or only says who listed the domain, cannot be told. */
static int refuse_halves(const struct column *columns, size_t count, const char *noun, struct error *err)
{
	const struct column *local = NULL, *domain = NULL;

	for (const struct column *column = columns; column < columns + count; column++) {
		if (holds_local_parts(column, column + 1 < columns + count ? column + 1 : NULL))
			local = local ? local : column;
		else if (column->whole && is_entry_column(column))
			return 0;
		else if (holds_domains(column) && (!domain || (is_entry_column(column) && !is_entry_column(domain))))
			domain = column;
	}
	if (!local || !domain)
		return 0;
	return error_set(
		err,
		"the %ss \"%.80s\" and \"%.80s\" may be the two halves of an address; list those addresses with "
		"--column '%.80s@%.80s', or the whole domains with --column '%.80s'",
		noun, local->name, domain->name, local->name, domain->name, domain->name);
}

/* A threat feed has indicators of all types in one column, of which few may be entries. */
static bool is_last_resort(const struct column *column)
{
	struct slice name = slice_of(column->name);

	return is_entry_column(column) || (names_any_indicator(name) && column->domains_sum);
}

/* How plainly it holds IP addresses and networks; 0 if it does not. */
static int rank_as_networks(const struct column *column)
{
	size_t networks = column->shaped[SHAPE_NETWORK];

	if (networks && 2 * networks >= column->filled && 2 * column->masks <= networks)
		return column->shaped[SHAPE_DOMAIN] ? 2 : 3;
	return is_named_part(slice_of(column->name), "ip ipaddress ipaddr clientip");
}

const char *columns_find_range_end(const struct column *columns, size_t count, const struct column *start)
{
	const struct column *mask = NULL;

	for (const struct column *column = columns; column < columns + count && start->shaped[SHAPE_NETWORK];
	     column++) {
		struct slice name = slice_of(column->name);

		if (column == start || !column->filled)
			continue;
		if (rank_as_networks(column) > 1 &&
		    ((column == start + 1 && column->ends == column->filled) ||
		     (is_named_part(slice_of(start->name), start_names) && is_named_part(name, end_names))))
			return column->name;
		if (!mask && (2 * column->masks > column->filled ||
			      (!column->shaped[SHAPE_NETWORK] && is_named_part(name, prefix_names))))
			mask = column;
	}
	return mask ? mask->name : NULL;
}

static int choose_networks(const struct column *columns, size_t count, const char *noun, size_t *chosen_r,
			   struct error *err)
{
	const struct column *best = NULL, *end = columns + count;

	for (const struct column *column = columns; column < end; column++)
		if (rank_as_networks(column) > (best ? rank_as_networks(best) : 0))
			best = column;
	if (!best)
		return 0;
	/* The end may come first. */
	for (const struct column *column = best + 1; column < end; column++)
		if (rank_as_networks(column) > 1 && columns_find_range_end(columns, count, column) == best->name)
			best = column;

	const char *range_end = columns_find_range_end(columns, count, best);

	for (const struct column *rival = columns; rival < end; rival++) {
		bool may_be_prefix = !range_end && rival == best + 1 && is_number(slice_of(rival->name)) &&
				     rival->filled && rival->prefixes == rival->filled;

		if (rival != best && rival->name != range_end &&
		    (rank_as_networks(rival) == rank_as_networks(best) || may_be_prefix))
			return error_set(
				err,
				"the %ss \"%.80s\" and \"%.80s\" may both hold what is to be listed; choose one "
				"with --column, or if they are the halves of a range or a network, give "
				"--column '%.80s..%.80s'",
				noun, best->name, rival->name, best->name, rival->name);
	}
	*chosen_r = (size_t)(best - columns);
	return 1;
}

int columns_choose(const struct column *columns, size_t count, const char *noun, unsigned roles, size_t *chosen_r,
		   struct error *err)
{
	int found = role_is(roles, TRAIT_IP) ? choose_networks(columns, count, noun, chosen_r, err) : 0;
	bool any = false;

	if (found)
		return found;
	for (*chosen_r = 0; takes_any_word(roles) && *chosen_r < count; ++*chosen_r)
		if (names_role(slice_of(columns[*chosen_r].name), roles))
			return 1;
	if (refuse_halves(columns, count, noun, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (column_shape(&columns[i]) == SHAPE_NONE)
			continue;
		any = true;
		if (!outranks_all(columns, count, i))
			continue;
		if (is_identifier(&columns[i]) || columns[i].names_opposite ||
		    is_named(slice_of(columns[i].name), bystander_names))
			return error_set(err,
					 "only the %s \"%s\" looks like entries, and its name says otherwise; "
					 "if it is the one to list, name it with --column",
					 noun, columns[i].name);
		*chosen_r = i;
		return 1;
	}
	if (any)
		return refuse_several(columns, count, noun, err);
	for (size_t i = 0; i < count; i++) {
		*chosen_r = i;
		if (is_last_resort(&columns[i]))
			return 1;
	}
	return 0;
}
