#include "tools/replay/journal.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/units.h"

static const char *field(const json_t *entry, const char *key)
{
	return json_get_text(entry, key).len ? json_get_string(entry, key) : "-";
}

bool journal_append_line(struct buf *out, struct slice text)
{
	AUTO(json_decrefp) json_t *entry = json_loadb(text.data, text.len, 0, NULL);
	const json_t *message = json_object_get(entry, "MESSAGE");
	uint64_t time = strtoull(field(entry, "__REALTIME_TIMESTAMP"), NULL, 10);

	if (!message)
		return false;
	if (time)
		buf_printf(out, "%s %s %s[%s]: ", format_moment(time).text, field(entry, "_HOSTNAME"),
			   field(entry, "SYSLOG_IDENTIFIER"), field(entry, "_PID"));
	buf_append_slice(out, json_get_text(entry, "MESSAGE"));
	/* A message that is not printable UTF-8 comes as an array of its bytes. */
	for (size_t i = 0; i < json_array_size(message); i++)
		buf_append_char(out, (char)json_integer_value(json_array_get(message, i)));
	return true;
}
