#include "milter/web/assets.h"

#define HTML "text/html; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

#define EACH_ASSET(X) \
	X(index, html, HTML) \
	X(style, css, "text/css; charset=utf-8") \
	X(icon, svg, "image/svg+xml") \
	X(openapi, json, "application/json") \
	X(api, js, SCRIPT) \
	X(changes, js, SCRIPT) \
	X(chart, js, SCRIPT) \
	X(dialog, js, SCRIPT) \
	X(dom, js, SCRIPT) \
	X(edit, js, SCRIPT) \
	X(health, js, SCRIPT) \
	X(lists, js, SCRIPT) \
	X(main, js, SCRIPT) \
	X(overview, js, SCRIPT) \
	X(place, js, SCRIPT) \
	X(remedy, js, SCRIPT) \
	X(search, js, SCRIPT) \
	X(table, js, SCRIPT) \
	X(triggers, js, SCRIPT) \
	X(verdicts, js, SCRIPT) \
	X(words, js, SCRIPT)

/* The assembler reads the file, and a NUL ends it. */
#define EMBED(stem, suffix, type) \
	__asm__(".pushsection .rodata\nasset_" #stem ":\n.incbin \"milter/web/page/" #stem "." #suffix "\"\n" \
		".byte 0\n.popsection"); \
	extern const char asset_##stem[] __attribute__((visibility("hidden")));
#define ROW(stem, suffix, type) { #stem "." #suffix, type, asset_##stem },

EACH_ASSET(EMBED)

static const struct {
	const char *name, *type, *text;
} assets[] = { EACH_ASSET(ROW) };

bool asset_reply(const char *name, struct http_reply *reply)
{
	for (size_t i = 0; i < COUNT_OF(assets); i++) {
		if (strcmp(name, assets[i].name) != 0)
			continue;
		*reply = (struct http_reply){ 200, assets[i].type, .constant_body = slice_of(assets[i].text) };
		return true;
	}
	return false;
}
