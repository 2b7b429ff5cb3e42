#include "tools/loader/formats/postfix_network.h"

#include "base/words.h"
#include "blocklist/mail/range.h"

const char postfix_network_is_mapped[] = "Postfix sees an IPv4-mapped address as IPv4";

/* IPv4, and IPv6. */
static const struct network families[] = { { { [10] = 0xff, 0xff }, 96 }, { { 0 }, 0 } };

static bool is_ipv4(const struct network *network)
{
	return network_contains(&families[0], network);
}

const char *postfix_network_parse(struct slice text, struct network *network_r)
{
	if (!consists_of(text, "0123456789abcdefABCDEF.:/[]"))
		return "not an IP address or a network";
	const char *cause = network_parse(text, network_r);

	return !cause && has_char(text, ':') && is_ipv4(network_r) ? postfix_network_is_mapped : cause;
}

bool postfix_network_parse_start(struct slice text, struct network *network_r)
{
	/* No IPv4 number has four digits, and the first group of every IPv6 address in use has. */
	bool is_six = has_char(text, ':') || (text.len == 4 && is_number(text));

	return consists_of(text, is_six ? "0123456789abcdefABCDEF:." : "0123456789.") &&
	       network_parse_start(text, is_six, network_r);
}

struct network_text network_text(const struct network *network)
{
	struct network_text text = { "" };

	network_format(network, text.text);
	return text;
}

void region_everything(struct buf *out)
{
	buf_append(out, families, sizeof(families));
}

/* On the way down from the whole to the hole, each step leaves one half behind. */
static void append_around(const struct network *whole, const struct network *hole, struct buf *out)
{
	for (unsigned bit = whole->prefix; bit < hole->prefix; bit++) {
		struct network half = network_widen(*hole, bit + 1);

		half.address[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
		if (is_ipv4(&half) == is_ipv4(whole))
			buf_append(out, &half, sizeof(half));
	}
}

void region_restrict(const struct buf *region, const struct network *network, bool inside, struct buf *out)
{
	for (size_t i = 0; i < region_count(region); i++) {
		const struct network *part = region_at(region, i);

		if (is_ipv4(part) != is_ipv4(network))
			continue;
		if (network_contains(network, part)) {
			if (inside)
				buf_append(out, part, sizeof(*part));
		} else if (!network_contains(part, network)) {
			if (!inside)
				buf_append(out, part, sizeof(*part));
		} else if (inside) {
			buf_append(out, network, sizeof(*network));
		} else {
			append_around(part, network, out);
		}
	}
}
