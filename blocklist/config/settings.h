/* Every setting, declared once. This table drives the parser, the defaults and the manual. */
#pragma once

#include "blocklist/config/values.h"

struct setting {
	const char *key;
	const char *initial; /* as it would be written; NULL where it differs from family to family */
	const struct value_type *type;
	size_t offset; /* in the struct that its section fills */
	const char *help; /* sentences */
	bool remembered; /* a list keeps it when its section is deleted. Its default must be all zeros. */
};

enum section_id {
	SECTION_MILTER,
	SECTION_CONTROL,
	SECTION_TOKENS,
	SECTION_AUDIT,
	SECTION_FLEET,
	SECTION_DNS,
	SECTION_LIST,
	SECTION_TRIGGER,
	SECTION_ZONE,
	SECTION_FAMILY,
	SECTIONS
};

#define SECTION_SETTINGS_MAX 32

struct section {
	const char *name;
	bool named; /* it is written [list NAME] */
	const struct setting *settings;
	size_t count;
	const char *help;
};

extern const struct section config_sections[SECTIONS];

/* The places of the settings that others depend on. */
enum { MILTER_ALIASES = 1 };
enum { LIST_ACTION, LIST_CHECK, LIST_AFTER };
enum { TRIGGER_ON, TRIGGER_KEY };
enum { ZONE_LIST, ZONE_NAME_SERVERS };
enum { FAMILY_BLOCK_SIZE, FAMILY_CACHE, FAMILY_MEMSTORE, FAMILY_VERSIONS, FAMILY_TTL, FAMILY_SETTINGS };

struct family_defaults {
	const char *name;
	const char *initial[FAMILY_SETTINGS]; /* in the order of the section's settings; NULL where it cannot be set */
	const char *help;
};

/* By enum family, and then the one that stands for every feed. */
extern const struct family_defaults config_families[FAMILIES + 1];
