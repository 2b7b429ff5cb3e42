/* One XML file inside a spreadsheet's zip archive, parsed a piece at a time in bounded memory. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/slice.h"

struct package {
	int fd; /* of the archive. Only one part may be open at a time. */
	uint64_t budget; /* how many more bytes may be unpacked */
};

/* Elements come without their prefixes. `end` and `text` may be NULL. */
struct part_listener {
	int (*start)(void *context, struct slice element, const char **attributes, struct error *err);
	int (*end)(void *context, struct slice element, struct error *err);
	int (*text)(void *context, struct slice text, struct error *err);
};

struct part;

/* Returns 1, 0 if there is no such part, or -1. */
int part_open(struct package *package, const char *name, const struct part_listener *listener, void *context,
	      struct part **part_r, struct error *err);
void part_close(struct part **part);
/* Parses the next piece. Returns 1, 0 once it has ended, or -1. */
int part_step(struct part *part, struct error *err);

/* Parses all of a part that must be there. */
int part_read(struct package *package, const char *name, const struct part_listener *listener, void *context,
	      struct error *err);

/* Whatever its prefix. It is empty if there is none. */
struct slice part_attribute(const char **attributes, const char *name);

#define error_spreadsheet(err, format, ...) \
	error_set(err, "the spreadsheet is damaged (" format "); save it again", __VA_ARGS__)
