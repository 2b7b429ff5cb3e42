#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into `text` first, since an argument may be the error's own text. */
#define FORMAT_ARGUMENTS(text, format) \
	do { \
		va_list args; \
		va_start(args, format); \
		vsnprintf(text, sizeof(text), format, args); \
		va_end(args); \
	} while (0)

static void join(struct error *err, const char *first, const char *between, const char *second)
{
	char text[sizeof(err->text)];

	if (snprintf(text, sizeof(text), "%s%s%s", first, between, second) >= (int)sizeof(text))
		memcpy(text + sizeof(text) - 4, "...", 4);
	memcpy(err->text, text, strlen(text) + 1);
}

void error_fill(struct error *err, int code, const char *format, ...)
{
	char text[sizeof(err->text)];

	FORMAT_ARGUMENTS(text, format);
	join(err, text, "", "");
	err->code = code;
}

void error_fill_sys(struct error *err, int code, const char *format, ...)
{
	char text[sizeof(err->text)], cause[128];

	FORMAT_ARGUMENTS(text, format);
	join(err, text, ": ", strerror_r(code, cause, sizeof(cause)));
	err->code = code;
}

void error_prefix(struct error *err, const char *format, ...)
{
	char text[sizeof(err->text)];

	FORMAT_ARGUMENTS(text, format);
	join(err, text, ": ", err->text);
}

void error_suffix(struct error *err, const char *format, ...)
{
	char text[sizeof(err->text)];

	FORMAT_ARGUMENTS(text, format);
	join(err, err->text, "; ", text);
}
