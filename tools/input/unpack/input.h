/*
 * The bytes of a file or pipe, decompressed if the content shows that it is compressed. It streams.
 * A spreadsheet comes as the rows of one sheet, in UTF-8, with tabs between the cells.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "tools/input/xlsx/xlsx.h"

struct input;

/* Takes over the descriptor, also on failure. `name` is for messages. */
int input_open(int fd, const char *name, struct input **input_r, struct error *err);
int input_open_sheet(int fd, const char *name, const struct sheet_choice *choice, struct input **input_r,
		     struct error *err);
void input_close(struct input **input);

bool input_is_spreadsheet(const struct input *input);
/* Whether it is compressed or in an archive. */
bool input_is_packed(const struct input *input);

/* As read(2): returns what is there, 0 at the end, or -1. A stream that is broken or cut short is an error. */
ssize_t input_read(void *opened, void *data, size_t len, struct error *err);

/* Bytes taken from the descriptor so far, from any thread. */
uint64_t input_position(const struct input *input);
/* XXH3-64 of all that input_read() has returned. */
uint64_t input_checksum(const struct input *input);
