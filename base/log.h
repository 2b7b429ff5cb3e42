/* Lines on standard error. Each is escaped and written whole, so threads and odd text cannot mix or forge lines. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/* "level=LEVEL event=EVENT message=..." */
void log_message(const char *level, const char *event, const char *format, ...) PRINTF_LIKE(3, 4);

#define log_info(event, ...) log_message("info", event, __VA_ARGS__)
#define log_warning(event, ...) log_message("warning", event, __VA_ARGS__)
#define log_error(event, ...) log_message("error", event, __VA_ARGS__)

/* "level=LEVEL event=EVENT" and then fields that text_field() made. */
void log_fields(const char *level, const char *event, struct slice fields);
