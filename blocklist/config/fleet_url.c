#include "blocklist/config/fleet_url.h"

#include <event2/http.h>
#include <stdlib.h>

#include "base/env.h"
#include "base/url.h"

#define FORMS \
	"give redis://[[user]:password@]host:port/db, with any of @ / ? # % in the password written as %40 and so " \
	"on, or unix:PATH"

static bool decode_part(struct slice part, char *out, size_t size)
{
	size_t len = 0;
	char *decoded = slice_copy(part, out, size) ? evhttp_uridecode(out, 0, &len) : NULL;
	bool fits = decoded && strlen(decoded) == len && slice_copy(slice_make(decoded, len), out, size);

	free(decoded);
	return fits;
}

static bool read_login(const char *login, struct fleet_url *url)
{
	const char *colon = strchr(login, ':');

	/* With no colon it is the user, whose password is then in a file. */
	return decode_part(slice_make(login, strcspn(login, ":")), url->user, sizeof(url->user)) &&
	       decode_part(slice_of(colon ? colon + 1 : ""), url->password, sizeof(url->password));
}

static bool read_parts(const struct evhttp_uri *uri, struct fleet_url *url)
{
	struct slice scheme = slice_of(evhttp_uri_get_scheme(uri)), host = slice_of(evhttp_uri_get_host(uri));
	const char *path = evhttp_uri_get_path(uri), *login = evhttp_uri_get_userinfo(uri);
	const char *database = path && *path ? path + 1 : "";
	int port = evhttp_uri_get_port(uri);

	url->tls = slice_is_word(scheme, "rediss") || slice_is_word(scheme, "valkeys");
	if (!url->tls && !slice_is_word(scheme, "redis") && !slice_is_word(scheme, "valkey"))
		return false;
	if (host.len > 2 && host.data[0] == '[')
		host = slice_make(host.data + 1, host.len - 2);
	url->server.kind = ENDPOINT_INET;
	url->server.port = port < 0 ? 6379 : (uint16_t)port;
	url->database = (unsigned)strtoul(database, NULL, 10);
	return host.len && port && slice_copy(host, url->server.name, sizeof(url->server.name)) &&
	       strlen(database) < 7 && !database[strspn(database, "0123456789")] && !evhttp_uri_get_query(uri) &&
	       !evhttp_uri_get_fragment(uri) && (!login || read_login(login, url));
}

int fleet_url_parse(const char *text, struct fleet_url *url_r, struct error *err)
{
	*url_r = (struct fleet_url){ 0 };
	if (slice_starts_with_word(slice_of(text), "unix:"))
		return endpoint_parse(text, &url_r->server, err);

	AUTO(url_free) struct evhttp_uri *uri = url_parse(text);

	if (!uri || !read_parts(uri, url_r))
		return error_set(err, "the URL is not understood; %s", FORMS);
#ifndef HAVE_HIREDIS_TLS
	if (url_r->tls)
		return error_set(
			err, "rediss:// needs TLS, which this build's hiredis lacks; point redis:// at a local tunnel "
			     "such as stunnel, or build bloomgate against a hiredis that has hiredis_ssl");
#endif
	return 0;
}

int fleet_url_read_password(struct fleet_url *url, const char *path, struct error *err)
{
	struct file *file = NULL;
	uint64_t size = 0;
	int result = file_open(env_system(), path, OPEN_READ, &file, err) < 0 ? -1 : file_size(file, &size, err);

	if (result == 0 && size >= sizeof(url->password))
		result = error_set(err, "%s is too long to be a password", path);
	memset(url->password, 0, sizeof(url->password));
	if (result == 0)
		result = file_read(file, url->password, size, 0, err);
	file_close(&file);
	url->password[strcspn(url->password, "\r\n")] = '\0';
	if (result == 0 && !*url->password)
		result = error_set(err, "%s has no password on its first line", path);
	return result < 0 ? error_wrap(err, "[fleet] password-file") : 0;
}
