#include "base/url.h"

#include <event2/http.h>

#include "base/coding.h"
#include "base/words.h"

struct evhttp_uri *url_parse(const char *text)
{
	return evhttp_uri_parse_with_flags(text, EVHTTP_URI_NONCONFORMANT);
}

void url_free(struct evhttp_uri **url)
{
	if (*url)
		evhttp_uri_free(*url);
	*url = NULL;
}

bool url_is_http(const char *text)
{
	return slice_starts_with_word(slice_of(text), "http://") || slice_starts_with_word(slice_of(text), "https://");
}

static void append_path(struct buf *out, struct slice path, unsigned parts)
{
	if (parts & URL_FOLDERS) {
		buf_append_slice(out, path);
	} else if (path.len) {
		path = before_first(before_first(path, ';'), '&');

		struct slice name = after_last(path, '/');

		buf_printf(out, "%s/%.*s", name.len + 1 < path.len ? "/..." : "", SLICE_ARGS(name));
	}
}

void url_append(struct buf *out, const char *text, unsigned parts)
{
	AUTO(url_free) struct evhttp_uri *url = url_parse(text);
	const char *host = url ? evhttp_uri_get_host(url) : NULL;

	buf_printf(out, "%.*s://", SLICE_ARGS(before_first(slice_of(text), ':')));
	/* A password that is digits up to a bare / passes for a port, and its rest for a path. */
	if (!host || (!(parts & URL_FOLDERS) && !evhttp_uri_get_userinfo(url) && strchr(text, '@'))) {
		buf_append_string(out, "...");
		return;
	}

	struct slice user = before_first(slice_of(evhttp_uri_get_userinfo(url)), ':');

	if (user.len && (parts & URL_USER))
		buf_printf(out, "%.*s@", SLICE_ARGS(user));
	buf_append_string(out, host);
	if (evhttp_uri_get_port(url) >= 0)
		buf_printf(out, ":%d", evhttp_uri_get_port(url));
	append_path(out, slice_of(evhttp_uri_get_path(url)), parts);
	if (evhttp_uri_get_query(url) && (parts & URL_QUERY))
		buf_printf(out, "?%s", evhttp_uri_get_query(url));
}

uint64_t url_checksum(const char *text)
{
	AUTO(buf_free) struct buf shown = { 0 };
	struct slice end = after_last(slice_of(text), '@');

	url_append(&shown, text, URL_FOLDERS | URL_QUERY);
	/* The end is all that tells malformed ones apart. */
	return checksum(end.data, slice_is_word(after_last(buf_slice(&shown), '/'), "...") ? end.len : 0,
			checksum(buf_slice(&shown).data, shown.len, 0));
}
