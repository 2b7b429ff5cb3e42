/* Where the fleet's server is. No error repeats the URL, which may hold a password. */
#pragma once

#include <stdbool.h>

#include "blocklist/config/endpoint.h"

struct fleet_url {
	struct endpoint server;
	bool tls;
	unsigned database;
	char user[256], password[1024];
};

/* redis://[[user]:password@]host[:port][/db], the same with valkey:// or for TLS rediss://, or unix:PATH. */
int fleet_url_parse(const char *text, struct fleet_url *url_r, struct error *err);
/* Takes the password from the file's first line. */
int fleet_url_read_password(struct fleet_url *url, const char *path, struct error *err);
