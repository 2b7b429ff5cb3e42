/* The stage that turns one sheet of an .xlsx file into text. Its parts come in any order, so it is copied first. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* { 0 } is the first sheet that is not hidden and has an address, or else the first that has text. */
struct sheet_choice {
	const char *name;
	bool (*is_entry)(struct slice cell);
	bool (*shuns)(const char *name); /* whether to pass over a sheet of that name */
};

struct stage;

/* Reads `below`, and leaves it to the caller to destroy. */
int xlsx_open(struct stage *below, const struct sheet_choice *choice, struct stage **stage_r, struct error *err);
