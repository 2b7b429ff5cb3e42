#include "tools/loader/formats/dns_name.h"

#include "base/words.h"
#include "blocklist/mail/classify.h"

bool dns_name_read(struct slice name, enum dns_reach reach, struct dns_name *entry_r)
{
	bool below = take_prefix(&name, "*.");

	if (!name.len || name.len >= ENTRY_MAX || name.data[0] == '.' || is_ip_address(name))
		return false;
	for (size_t i = 0; i < name.len; i++)
		if (!ascii_is_letter(name.data[i]) && !ascii_is_digit(name.data[i]) && !(name.data[i] & 0x80) &&
		    !ascii_is_among(name.data[i], ".-_"))
			return false;
	entry_r->text[0] = below ? '.' : '@';
	entry_r->len = below || reach == DNS_NAME_ALONE;
	memcpy(entry_r->text + entry_r->len, name.data, name.len);
	entry_r->len += name.len;
	return true;
}
