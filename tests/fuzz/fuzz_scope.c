/* The input as a scope and as a recipient. */
#include "blocklist/mail/scope.h"
#include "tests/fuzz/fuzz.h"

static bool holds(struct slice scope, struct slice recipient, const char *delimiters)
{
	struct scopes scopes;
	bool found = false;

	scopes_of(recipient, delimiters, &scopes);
	if (!scopes.count || scopes.count > COUNT_OF(scopes.items) || scopes.items[scopes.count - 1].len)
		abort();
	for (size_t i = 0; i < scopes.count; i++) {
		if (i && scope_level(scopes.items[i]) < scope_level(scopes.items[i - 1]))
			abort();
		found |= slice_equal(scopes.items[i], scope);
	}
	return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct slice text = slice_make(data, size);
	struct entry scope, again;
	struct error err;

	if (!holds(slice_of(""), text, "+-"))
		abort();
	if (scope_parse(text, &scope, &err) < 0)
		return 0;

	/* It is never the site's, its spelling is final, and it holds a recipient who is written so. */
	struct slice spelt = entry_slice(&scope);

	if (!spelt.len || scope_parse(spelt, &again, &err) < 0 || !slice_equal(entry_slice(&again), spelt) ||
	    !holds(spelt, spelt, "+") || !holds(spelt, spelt, "-"))
		abort();
	return 0;
}
