#include "tools/cli/store/saved_config.h"

#include "base/url.h"
#include "base/words.h"
#include "blocklist/config/pending.h"

static void append_setting(struct buf *out, const struct setting *setting, struct buf *value)
{
	struct slice rest = slice_of(buf_string(value)), line;
	bool is_fleet = strcmp(setting->key, "url") == 0;

	if ((is_fleet || strcmp(setting->key, "source") == 0) && strstr(rest.data, "://")) {
		buf_printf(out, "%s = ", setting->key);

		size_t start = out->len;

		/* A feed's user and query go too, since either can be a token. */
		url_append(out, rest.data, URL_FOLDERS | (is_fleet ? URL_USER : 0));
		buf_append_string(out,
				  out->len - start != rest.len ? "  # its password or query was left out\n" : "\n");
		return;
	}
	if (!rest.len)
		buf_printf(out, "%s =\n", setting->key);
	while (take_line(&rest, &line))
		buf_printf(out, "%s = %.*s\n", setting->key, SLICE_ARGS(line));
}

int saved_config_make(const char *path, struct buf *out, struct error *err)
{
	AUTO(pending_free) struct pending_config pending = { 0 };

	if (pending_read(&pending, path, err) < 0)
		return -1;
	buf_append_string(out, "# The settings when this backup was made, without comments and passwords.\n");
	for (size_t i = 0; i < pending.count; i++) {
		struct pending_section *written = &pending.sections[i];
		const struct section *section = &config_sections[written->id];

		buf_printf(out, "\n[%s%s%s]\n", section->name, section->named ? " " : "", written->name);
		for (size_t j = 0; j < section->count; j++)
			if (written->values[j].line)
				append_setting(out, &section->settings[j], &written->values[j].text);
	}
	return buf_check(out, err);
}
