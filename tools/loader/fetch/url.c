#include "tools/loader/fetch/url.h"

bool is_url(const char *source)
{
	return slice_starts_with_word(slice_of(source), "http://") ||
	       slice_starts_with_word(slice_of(source), "https://");
}

static const char *authority_of(const char *url)
{
	return strchr(url, ':') + strlen("://");
}

struct slice url_without_user(const char *url)
{
	const char *authority = authority_of(url), *at = memrchr(authority, '@', strcspn(authority, "/?#"));

	return slice_of(at ? at + 1 : authority);
}

void url_append_public(struct buf *out, const char *url)
{
	const char *host = url_without_user(url).data, *path = host + strcspn(host, "/?#");
	const char *end = path + strcspn(path, "?#;&"), *name = memrchr(path, '/', end - path);

	buf_append(out, url, authority_of(url) - url);
	/* A password with a bare / or ? in it ends the authority early, and then any part may be secret. */
	if (strchr(path, '@')) {
		buf_append_string(out, "...");
		return;
	}
	buf_append(out, host, path - host);
	if (name)
		buf_printf(out, "%s%.*s", name == path ? "" : "/...", (int)(end - name), name);
}
