#include "tools/import/restrictions.h"

#include "base/words.h"

#define DEPTH_MAX 32
#define POLICY_CHECK "check_policy_service"

static const struct {
	const char *setting, *implied_check;
} roots[] = {
	{ "smtpd_client_restrictions", "check_client_access" },
	{ "smtpd_helo_restrictions", "check_helo_access" },
	{ "smtpd_sender_restrictions", "check_sender_access" },
	{ "smtpd_relay_restrictions", "check_recipient_access" },
	{ "smtpd_recipient_restrictions", "check_recipient_access" },
	{ "smtpd_data_restrictions" },
	{ "smtpd_end_of_data_restrictions" },
	{ "smtpd_etrn_restrictions", "check_etrn_access" },
};

struct walk {
	const struct site *site;
	restriction_visitor *visit;
	void *context;
	struct error *err;
	struct restriction at; /* as far as it is known */
	const char *implied_check;
	struct slice awaiting; /* a restriction whose argument comes next */
	int depth;
};

static bool is_reported(struct slice name)
{
	return slice_is_word(name, POLICY_CHECK) ||
	       (slice_starts_with_word(name, "check_") && is_one_of(after_last(name, '_'), "access map"));
}

static bool takes_argument(struct slice name)
{
	return is_reported(name) || slice_starts_with_word(name, "reject_rhsbl") ||
	       is_one_of(name, "reject_rbl reject_rbl_client permit_dnswl_client permit_rhswl_client sleep");
}

static bool is_one_word(struct slice text)
{
	struct slice word;

	return postconf_next_word(&text, &word) && !postconf_next_word(&text, &word);
}

/* `start` is where the restriction begins, or NULL if that is in another text than its argument. */
static int report(struct walk *walk, struct slice name, const char *start, struct slice typed)
{
	AUTO(buf_free) struct buf usual = { 0 }, stressed = { 0 };
	struct restriction found = walk->at;

	found.name = name;
	found.typed_argument = found.argument = found.text = typed;
	if (start)
		found.text = slice_make(start, (size_t)(typed.data + typed.len - start));
	if (has_char(typed, '$')) {
		if (postconf_expand(walk->site->dir, found.service->overrides, false, typed, &usual, walk->err) < 0 ||
		    postconf_expand(walk->site->dir, found.service->overrides, true, typed, &stressed, walk->err) < 0)
			return -1;
		found.argument = buf_slice(&usual);
	}
	found.doubt = !start                         ? "its check is typed in another place"
		      : !is_one_word(found.argument) ? "its $name stands for more than the table"
		      : !slice_equal(buf_slice(&usual), buf_slice(&stressed)) ? "under stress it is another table"
									      : NULL;
	return has_char(found.argument, ':') ? walk->visit(walk->context, &found, walk->err) : 0;
}

static int walk_text(struct walk *walk, struct slice text);

static int walk_setting(struct walk *walk, struct slice name)
{
	const struct restriction outer = walk->at;
	char key[256];

	slice_copy(name, key, sizeof(key));
	void *own = json_object_iter_at(walk->at.service->overrides, key);
	void *item = own ? own : json_object_iter_at(walk->site->typed, key);

	if (!item || walk->depth == DEPTH_MAX)
		return 0;
	walk->at.setting = json_object_iter_key(item);
	walk->at.in_master = own;
	walk->at.value = slice_of(json_string_value(json_object_iter_value(item)));
	walk->depth++;
	int result = walk_text(walk, walk->at.value);

	walk->depth--;
	walk->at = outer;
	return result;
}

static struct slice inside(struct slice bracketed)
{
	return slice_make(bracketed.data + 1, bracketed.len - (bracketed.len > 1) - 1);
}

/* What follows the ? or : of ${name?{a}:{b}}, ${name:text} and the like. Every branch may be taken. */
static int walk_branches(struct walk *walk, struct slice rest)
{
	struct slice branch;

	if (!slice_starts_with(slice_trim(rest), slice_of("{")))
		return walk_text(walk, rest);
	while (postconf_next_part(&rest, ": ", &branch))
		if (walk_text(walk, inside(branch)) < 0)
			return -1;
	return 0;
}

static bool is_name(struct slice text)
{
	return consists_of(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

/* A word that starts with $, and is no restriction's argument. */
static int walk_reference(struct walk *walk, struct slice word)
{
	struct slice name = slice_skip(word, 1), condition;
	bool is_bracketed =
		name.len > 2 && ascii_is_among(name.data[0], "{(") && ascii_is_among(name.data[name.len - 1], "})");
	char key[256];

	name = is_bracketed ? inside(name) : name;
	slice_copy(name, key, sizeof(key));
	struct slice meant = service_setting(walk->at.service, key), rest = name;

	/* A setting that is just a table may serve elsewhere as one, so it is the $name that stands for the table. */
	if (is_name(name) && !(is_one_word(meant) && has_char(meant, ':')))
		return walk_setting(walk, name);
	if (is_bracketed && postconf_next_part(&rest, "?:", &condition) && rest.len &&
	    !has_char(before_first(condition, '{'), '}'))
		return walk_branches(walk, slice_skip(rest, 1));
	return report(walk, slice_of(walk->implied_check), word.data, word);
}

static int walk_text(struct walk *walk, struct slice text)
{
	const char *start = NULL;
	int result = 0;

	for (struct slice word; result == 0 && postconf_next_word(&text, &word);) {
		struct slice name = walk->awaiting;

		walk->awaiting = !name.len && takes_argument(word) ? word : slice_of("");
		if (name.len)
			result = is_reported(name) ? report(walk, name, start, word) : 0;
		else if (word.data[0] == '$')
			result = walk_reference(walk, word);
		else if (has_char(word, ':'))
			result = report(walk, slice_of(walk->implied_check), word.data, word);
		start = walk->awaiting.data == word.data ? word.data : NULL;
	}
	return result;
}

int restrictions_each(const struct site *site, const struct smtpd_service *service, restriction_visitor *visit,
		      void *context, struct error *err)
{
	struct slice classes = service_setting(service, "smtpd_restriction_classes"), class;

	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (walk_setting(
			    &(struct walk){
				    site, visit, context, err, { service, roots[i].setting }, roots[i].implied_check },
			    slice_of(roots[i].setting)) < 0)
			return -1;
	while (postconf_next_word(&classes, &class))
		if (walk_setting(&(struct walk){ site, visit, context, err, { service } }, class) < 0)
			return -1;
	return 0;
}

bool restriction_is_policy(const struct restriction *restriction, struct policy_use *use_r)
{
	struct slice rest = restriction->argument, word;
	struct slice context = service_setting(restriction->service, "smtpd_policy_service_policy_context");

	*use_r = (struct policy_use){ slice_of(""), slice_of("") };
	slice_next_word(&rest, "{}, ", &use_r->socket);
	while (slice_next_word(&rest, "{}, =", &word))
		if (slice_is_word(word, "policy_context"))
			slice_next_word(&rest, "{}, =", &context);
	if (take_prefix(&context, "list:"))
		use_r->list = context;
	return slice_is_word(restriction->name, POLICY_CHECK);
}
