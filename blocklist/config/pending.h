/* A configuration file as it was written: its sections and keys are known ones, but its values are not yet read. */
#pragma once

#include <glob.h>

#include "blocklist/config/settings.h"

#define CONFIG_DEFAULT_PATH "/etc/bloomgate/bloomgate.conf"

struct pending_value {
	const char *path;
	unsigned line; /* 0 if the key was not given */
	struct buf text;
};

struct pending_section {
	enum section_id id;
	char name[DOMAIN_MAX + 1];
	const char *path; /* of its first heading */
	unsigned line;
	struct pending_value values[SECTION_SETTINGS_MAX]; /* in the order of its settings */
};

/* { 0 } is an empty one. A section that was written twice is here once. */
struct pending_config {
	struct pending_section *sections;
	size_t count, capacity;
	glob_t parts;
};

/* Adds one file, whose path it borrows. An error starts with PATH:LINE. */
int pending_parse(struct pending_config *pending, const char *path, struct slice text, struct error *err);
/* Likewise a file and its parts. */
int pending_read(struct pending_config *pending, const char *path, struct error *err);
void pending_free(struct pending_config *pending);

/* NULL if it was not written. The name is "" for a section that takes none. */
struct pending_section *pending_find(const struct pending_config *pending, enum section_id id, const char *name);
