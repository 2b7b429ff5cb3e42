/* The error that a failing function leaves for its caller. */
#pragma once

#include <errno.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Runs the destructor on a local variable when it goes out of scope. The variable must be initialised. */
#define AUTO(destructor) __attribute__((cleanup(destructor)))

struct error {
	int code; /* an errno value where one fits, else 0; EBADMSG is damage, EWOULDBLOCK a lock that is held */
	char text[1024];
};

void error_fill(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_fill_sys(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_suffix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each of these is -1, for `return error_set(...)`. They are macros so that the analyzers can see that. */
#define error_set(err, ...) (error_fill(err, 0, __VA_ARGS__), -1)
#define error_code(err, code, ...) (error_fill(err, code, __VA_ARGS__), -1)
/* "MESSAGE: what strerror() says of the code" */
#define error_sys(err, code, ...) (error_fill_sys(err, code, __VA_ARGS__), -1)
#define error_no_memory(err) (error_fill(err, ENOMEM, "out of memory"), -1)
/* "CONTEXT: the error so far" */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), -1)
/* "the error so far; WAY OUT" */
#define error_hint(err, ...) (error_suffix(err, __VA_ARGS__), -1)
