#include "tools/loader/formats/postfix_network.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/words.h"

static const char no_network[] = "it is not an IP address or a network";

struct cidr cidr_widen(const struct cidr *cidr, unsigned prefix)
{
	struct cidr wide = { .prefix = (uint8_t)prefix, .bits = cidr->bits };

	memcpy(wide.bytes, cidr->bytes, prefix / 8);
	if (prefix % 8)
		wide.bytes[prefix / 8] = (uint8_t)(cidr->bytes[prefix / 8] & 0xff00 >> prefix % 8);
	return wide;
}

static bool covers(const struct cidr *outer, const struct cidr *inner)
{
	if (outer->bits != inner->bits || outer->prefix > inner->prefix)
		return false;
	struct cidr wide = cidr_widen(inner, outer->prefix);

	return memcmp(wide.bytes, outer->bytes, sizeof(wide.bytes)) == 0;
}

static struct slice without_brackets(struct slice text)
{
	return text.len > 2 && text.data[0] == '[' && text.data[text.len - 1] == ']'
		       ? slice_make(text.data + 1, text.len - 2)
		       : text;
}

const char *cidr_parse(struct slice text, struct cidr *cidr_r)
{
	text = without_brackets(text);
	struct slice address = before_first(text, '/'), length = slice_skip(text, address.len);
	bool is_six = has_char(address, ':');
	char spelling[INET6_ADDRSTRLEN], digits[5];
	struct cidr cidr = { .bits = is_six ? 128 : 32 };
	unsigned long prefix = cidr.bits;

	if (has_char(address, '\0') || !slice_copy(without_brackets(address), spelling, sizeof(spelling)) ||
	    inet_pton(is_six ? AF_INET6 : AF_INET, spelling, cidr.bytes) != 1)
		return no_network;
	if (length.len && (!is_number(slice_skip(length, 1)) || !slice_copy(length, digits, sizeof(digits)) ||
			   (prefix = strtoul(digits + 1, NULL, 10)) > cidr.bits))
		return "the length after its / is not that of a network";
	*cidr_r = cidr_widen(&cidr, (unsigned)prefix);
	return memcmp(cidr_r->bytes, cidr.bytes, sizeof(cidr.bytes)) == 0 ? NULL : "the network has host bits set";
}

bool cidr_parse_start(struct slice text, struct cidr *cidr_r)
{
	/* No IPv4 number has four digits, and the first group of every IPv6 address in use has. */
	bool is_six = has_char(text, ':') || (text.len == 4 && is_number(text));
	unsigned parts = 1;
	char whole[2 * INET6_ADDRSTRLEN];

	if (text.len >= INET6_ADDRSTRLEN || !consists_of(text, is_six ? "0123456789abcdefABCDEF:." : "0123456789."))
		return false;
	if (!cidr_parse(text, cidr_r))
		return true;
	for (size_t i = 0; i < text.len; i++)
		parts += text.data[i] == (is_six ? ':' : '.');
	if (parts >= (is_six ? 8 : 4))
		return false;
	snprintf(whole, sizeof(whole), "%.*s%s/%u", SLICE_ARGS(text), is_six ? "::" : &".0.0.0"[2 * (parts - 1)],
		 parts * (is_six ? 16 : 8));
	return !cidr_parse(slice_of(whole), cidr_r);
}

void cidr_append(struct buf *out, const struct cidr *cidr)
{
	char spelling[INET6_ADDRSTRLEN] = "";

	inet_ntop(cidr->bits == 32 ? AF_INET : AF_INET6, cidr->bytes, spelling, sizeof(spelling));
	buf_append_string(out, spelling);
	if (cidr->prefix < cidr->bits)
		buf_printf(out, "/%u", cidr->prefix);
}

bool cidr_is_mapped(const struct cidr *cidr)
{
	static const struct cidr mapped = { { [10] = 0xff, 0xff }, 96, 128 };

	return covers(&mapped, cidr);
}

void region_everything(struct buf *out)
{
	static const struct cidr families[] = { { .bits = 32 }, { .bits = 128 } };

	buf_append(out, families, sizeof(families));
}

/* On the way down from the whole to the hole, each step leaves one half behind. */
static void append_around(const struct cidr *whole, const struct cidr *hole, struct buf *out)
{
	for (unsigned bit = whole->prefix; bit < hole->prefix; bit++) {
		struct cidr half = cidr_widen(hole, bit + 1);

		half.bytes[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
		buf_append(out, &half, sizeof(half));
	}
}

void region_restrict(const struct buf *region, const struct cidr *cidr, bool inside, struct buf *out)
{
	for (size_t i = 0; i < region_count(region); i++) {
		const struct cidr *part = region_at(region, i);

		if (part->bits != cidr->bits)
			continue;
		if (covers(cidr, part)) {
			if (inside)
				buf_append(out, part, sizeof(*part));
		} else if (!covers(part, cidr)) {
			if (!inside)
				buf_append(out, part, sizeof(*part));
		} else if (inside) {
			buf_append(out, cidr, sizeof(*cidr));
		} else {
			append_around(part, cidr, out);
		}
	}
}
