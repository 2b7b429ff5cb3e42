/* Asks Postfix's own `postconf` for its settings. */
#pragma once

#include "base/json.h"

/* `dir` is NULL for Postfix's own choice, and the arguments end in NULL. ENOENT means that there is no postconf. */
int postconf_run(const char *dir, const char *const *arguments, struct buf *output, struct error *err);
/* The same for output of "name = value" lines, which become an object. */
int postconf_read(const char *dir, const char *const *arguments, json_t **settings_r, struct error *err);
/* Every setting of main.cf, expanded, as it is under the overrides: an object, which may be NULL. */
int postconf_effective(const char *dir, json_t *overrides, json_t **settings_r, struct error *err);
/* Appends the text with each $name in it expanded, under the overrides and perhaps under stress. */
int postconf_expand(const char *dir, json_t *overrides, bool stress, struct slice text, struct buf *out,
		    struct error *err);

/* Takes the next word of a setting off `rest`. What stands in braces stays together. False at the end. */
bool postconf_next_word(struct slice *rest, struct slice *word_r);
/* The same where only those characters part words, as in master.cf. */
bool postconf_next_part(struct slice *rest, const char *separators, struct slice *word_r);
bool postconf_has_word(struct slice value, const char *wanted);
