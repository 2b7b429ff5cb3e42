#include "blocklist/mail/range.h"

#include <stdio.h>

#include "base/coding.h"
#include "base/words.h"

#define ADDRESS_BYTES "0123456789abcdefABCDEF.:[]"

static const char malformed[] = "not an IP address, a network or a range";

static size_t count_of(struct slice text, char c)
{
	size_t count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += text.data[i] == c;
	return count;
}

/* Takes what may be an address off the text, and before it any tag of SPF's or of a mail header's. */
static struct slice take_address(struct slice *text)
{
	size_t len = 0;

	if (!take_prefix(text, "ip4:") && !take_prefix(text, "ip6:") && !take_prefix(text, "IPv6:"))
		take_prefix(text, "[IPv6:");
	while (len < text->len && ascii_is_among(text->data[len], ADDRESS_BYTES))
		len++;
	*text = slice_skip(*text, len);
	struct slice address = slice_make(text->data - len, len);

	take_prefix(&address, "[");
	address.len -= address.len && address.data[address.len - 1] == ']';
	return address;
}

bool starts_like_network(struct slice text)
{
	struct slice address = take_address(&text);

	if (text.len && (ascii_is_letter(text.data[0]) || ascii_is_among(text.data[0], "@_*?")))
		return false;
	if (has_char(address, ':'))
		return count_of(address, ':') > 2 || memmem(address.data, address.len, "::", 2);
	size_t dots = count_of(address, '.');

	/* `9.` alone is more likely the number of a row. */
	return consists_of(address, "0123456789.") && ascii_is_digit(address.data[0]) &&
	       (dots > 2 || (dots == 2 && address.data[address.len - 1] == '.') ||
		(dots && slice_starts_with_word(text, "/")));
}

bool is_like_network(struct slice word)
{
	struct slice rest = word;

	take_address(&rest);
	return (!rest.len || consists_of(rest, ADDRESS_BYTES "/-–")) && starts_like_network(word);
}

bool is_netmask(struct slice word)
{
	return (slice_starts_with_word(word, "255.") || slice_starts_with_word(word, "0.")) &&
	       count_of(word, '.') == 3 && consists_of(word, "0123456789.");
}

static struct network last_of(struct network network)
{
	for (unsigned i = network.prefix / 8; i < 16; i++)
		network.address[i] |= i == network.prefix / 8U ? 0xff >> network.prefix % 8 : 0xff;
	network.prefix = ADDRESS_BITS;
	return network;
}

static int compare(struct network a, struct network b)
{
	return memcmp(a.address, b.address, sizeof(a.address));
}

/* Some lists pad each number to three digits, so that they sort. Any other leading zero may mean octal. */
static bool parse_padded(struct slice text, struct network *network_r)
{
	char bare[sizeof("192.000.002.001")];
	size_t len = 0;

	for (size_t i = 0; text.len == sizeof(bare) - 1 && count_of(text, '.') == 3 && i < text.len; i++) {
		if ((text.data[i] == '.') != (i % 4 == 3))
			return !network_parse(text, network_r);
		if (text.data[i] != '0' || i % 4 == 2 || (len && bare[len - 1] != '.'))
			bare[len++] = text.data[i];
	}
	return !network_parse(len ? slice_make(bare, len) : text, network_r);
}

bool network_parse_start(struct slice text, bool is_six, struct network *network_r)
{
	size_t parts = count_of(text, is_six ? ':' : '.') + 1;
	char whole[2 * NETWORK_TEXT_MAX];

	if (!network_parse(text, network_r))
		return true;
	if (text.len >= NETWORK_TEXT_MAX || parts >= (is_six ? 8 : 4))
		return false;
	snprintf(whole, sizeof(whole), "%.*s%s/%zu", SLICE_ARGS(text), is_six ? "::" : &".0.0.0"[2 * (parts - 1)],
		 parts * (is_six ? 16 : 8));
	return !network_parse(slice_of(whole), network_r);
}

static bool parse_start(struct slice text, bool is_abbreviated, struct network *network_r)
{
	if (text.len && text.data[text.len - 1] == '.')
		is_abbreviated = --text.len;
	return is_abbreviated ? network_parse_start(text, has_char(text, ':'), network_r)
			      : parse_padded(text, network_r);
}

/* A length, a netmask, or a router's wildcard mask, which is its inverse. */
static const char *apply_prefix(struct slice text, struct network *network)
{
	char whole[2 * NETWORK_TEXT_MAX];
	struct network mask;

	network->prefix = ADDRESS_BITS;
	size_t len = network_format(network, whole);

	if (is_number(text)) {
		snprintf(whole + len, sizeof(whole) - len, "/%.*s", SLICE_ARGS(text));
	} else if (has_char(text, ':') || !network_is_ipv4(network) || network_parse(text, &mask)) {
		return malformed;
	} else {
		uint32_t bits = __builtin_bswap32(load_le32(mask.address + IPV4_OFFSET)),
			 hosts = bits >> 31 ? ~bits : bits;

		if (!bits || (hosts & (hosts + 1)))
			return "its mask is not that of a network";
		snprintf(whole + len, sizeof(whole) - len, "/%d", 32 - __builtin_popcount(hosts));
	}
	return network_parse(slice_of(whole), network);
}

const char *range_parse(struct slice text, bool is_abbreviated, struct range *range_r)
{
	struct slice start = take_address(&text), gap = text;
	struct network first, last;
	const char *cause = NULL;
	char whole[2 * NETWORK_TEXT_MAX];

	while (gap.len && ascii_is_among(gap.data[gap.len - 1], ADDRESS_BYTES))
		gap.len--;
	struct slice end = slice_skip(text, gap.len);
	bool is_dash = is_one_of(gap = trim_blanks(gap), "- – to");

	if (!parse_start(start, is_abbreviated, &first) || (!end.len && text.len) ||
	    (gap.len && !is_dash && !consists_of(gap, "/,;| \t\"'") && !is_one_of(gap, "mask netmask")))
		return malformed;
	/* In 192.0.2.16-31 the end gives only the last number. */
	if (is_dash && is_number(end) && gap.len + end.len < text.len)
		return "the number may end a range or be a note; leave out the spaces, or put # before it";
	if (is_dash && is_number(end) && has_char(start, '.')) {
		start.len -= start.data[start.len - 1] == '.';
		snprintf(whole, sizeof(whole), "%.*s%.*s", (int)(start.len - after_last(start, '.').len), start.data,
			 SLICE_ARGS(end));
		end = slice_of(whole);
		is_abbreviated = true;
	}
	if (end.len && (is_dash || (!has_char(gap, '/') && !is_number(end) && !is_netmask(end))))
		cause = parse_start(end, is_abbreviated, &last) && network_is_ipv4(&last) == network_is_ipv4(&first)
				? NULL
				: malformed;
	else if (!end.len || !(cause = apply_prefix(end, &first)))
		last = first;
	if (cause)
		return cause;
	first.prefix = ADDRESS_BITS;
	*range_r = (struct range){ first, last_of(last) };
	return compare(first, range_r->last) > 0 ? "it is a range whose end is before its start" : NULL;
}

static struct network widest_at_start(const struct range *range)
{
	struct network network = range->first;

	while (network.prefix) {
		struct network wider = network_widen(network, network.prefix - 1U);

		if (compare(wider, network) != 0 || compare(last_of(wider), range->last) > 0)
			break;
		network = wider;
	}
	return network;
}

bool range_take(struct range *rest, struct entry *entry_r)
{
	if (rest->is_empty)
		return false;
	struct network network = widest_at_start(rest);

	entry_r->kind = ENTRY_NETWORK;
	entry_r->len = (uint16_t)network_format(&network, entry_r->text);
	rest->first = last_of(network);
	rest->is_empty = compare(rest->first, rest->last) == 0;
	for (int i = 15; i >= 0 && !++rest->first.address[i]; i--)
		;
	return true;
}

enum pair pair_of(struct slice first, struct slice second)
{
	struct range range = { 0 };

	if (has_char(first, '/') || has_char(second, '/') || !parse_padded(first, &range.first) ||
	    !parse_padded(second, &range.last))
		return PAIR_OF_OTHERS;
	struct network widest = widest_at_start(&range),
		       near = network_widen(range.first, network_is_ipv4(&range.first) ? IPV4_PREFIX + 16 : 32);

	if (compare(last_of(widest), range.last) == 0)
		return widest.prefix < ADDRESS_BITS - 1 ? PAIR_OF_ENDS : PAIR_IS_WHOLE;
	if (compare(range.first, range.last) > 0)
		return PAIR_OF_HOSTS;
	return !range.first.address[15] && range.last.address[15] == 0xff ? PAIR_SPANS
	       : network_contains(&near, &range.last)                     ? PAIR_RISES
									  : PAIR_OF_HOSTS;
}
