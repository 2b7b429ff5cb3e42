/* A configuration file as it was written: its sections and keys are known ones, but its values are not yet read. */
#pragma once

#include "blocklist/config/settings.h"

struct draft_value {
	unsigned line; /* 0 if the key was not given */
	struct buf text;
};

struct draft_section {
	enum section_id id;
	char name[LIST_NAME_MAX + 1];
	struct draft_value values[SECTION_SETTINGS_MAX]; /* in the order of its settings */
};

/* { 0 } is an empty one. A section that was written twice is here once. */
struct draft {
	struct draft_section *sections;
	size_t count, capacity;
};

/* An error starts with PATH:LINE. */
int draft_parse(struct draft *draft, const char *path, struct slice text, struct error *err);
void draft_free(struct draft *draft);

/* NULL if it was not written. The name is "" for a section that takes none. */
struct draft_section *draft_find(const struct draft *draft, enum section_id id, const char *name);
