#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void log_fields(const char *level, const char *event, struct slice fields)
{
	fprintf(stderr, "level=%s event=%s%.*s\n", level, event, SLICE_ARGS(fields));
}

void log_message(const char *level, const char *event, const char *format, ...)
{
	AUTO(buf_free) struct buf field = { 0 };
	char message[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	text_field(&field, "message", slice_of(message));
	log_fields(level, event, buf_slice(&field));
}
