#include "blocklist/service/core/parameters.h"

#include "base/units.h"
#include "blocklist/config/config.h"
#include "blocklist/mail/scope.h"
#include "blocklist/state/lists/listing.h"

/* One value on its way from what was given to what is read. */
struct conversion {
	const struct caller *caller;
	uint64_t now;
	struct slice text; /* it ends in a NUL */
	uint64_t number;
	struct entry scope;
};

static int read_reason(struct conversion *value, struct error *err)
{
	return listing_check_reason(value->text, err);
}

static int read_list(struct conversion *value, struct error *err)
{
	if (!caller_has_list(value->caller, value->text))
		return error_code(err, EPERM, "this token has only the lists local and allow");
	return list_name_check(value->text, err) < 0 ? error_code(err, ENOENT, "%s", err->text) : 0;
}

static int read_party(struct conversion *value, struct error *err)
{
	if (value->text.len && scope_parse(value->text, &value->scope, err) < 0)
		return -1;
	if (!caller_covers(value->caller, entry_slice(&value->scope)))
		return error_code(err, EPERM, "this token is only for %.*s", SLICE_ARGS(value->caller->scope));
	return value->text.len
		       ? 0
		       : error_set(err,
				   "it is empty; give a mailbox or domain, or leave it out to mean the whole site");
}

static int read_scope(struct conversion *value, struct error *err)
{
	return read_party(value, err) < 0 ? -1 : scope_parse_untagged(value->text, &value->scope, err);
}

static int read_count(struct conversion *value, struct error *err)
{
	if (parse_count(value->text.data, &value->number, err) < 0)
		return -1;
	value->number = smaller(value->number, INT64_MAX);
	return 0;
}

static int read_moment(struct conversion *value, struct error *err)
{
	return parse_moment(value->text.data, value->now, &value->number, err);
}

static int read_expiry(struct conversion *value, struct error *err)
{
	const char *text = value->text.data;

	if (parse_duration(text, &value->number, err) == 0)
		value->number += value->now;
	else if (!strchr(text, '-') || read_moment(value, err) < 0)
		return error_set(err,
				 "'%.60s' is no time of expiry; give a number with s, m, h, d or w, up to 100 years, "
				 "or a date such as 2030-01-15",
				 text);
	return value->number > value->now ? 0 : error_set(err, "'%.60s' is not in the future", text);
}

static int read_role(struct conversion *value, struct error *err)
{
	enum role role = 0;
	int result = role_from_name(value->text, &role, err);

	value->number = role;
	if (value->caller->scope.len && !role_is(role, TRAIT_SENDER))
		return error_code(err, EPERM, "this token can ask only about senders");
	return result;
}

static int (*const readers[TYPE_FLAG])(struct conversion *value, struct error *err) = {
	[TYPE_REASON] = read_reason, [TYPE_LIST] = read_list,   [TYPE_SCOPE] = read_scope,
	[TYPE_PARTY] = read_party,   [TYPE_COUNT] = read_count, [TYPE_MOMENT] = read_moment,
	[TYPE_EXPIRY] = read_expiry, [TYPE_ROLE] = read_role,   [TYPE_SCOPE_FILTER] = read_party,
};

static bool is_hidden(const struct parameter *parameter, const struct caller *caller)
{
	return parameter->needs & RIGHT_OWNER & ~caller->rights;
}

static const struct parameter *find(const struct parameter *declared, const struct caller *caller, const char *name,
				    struct error *err)
{
	const char *separator = "; this request takes ";

	for (const struct parameter *parameter = declared; parameter && parameter->name; parameter++)
		if (strcmp(parameter->name, name) == 0 && !is_hidden(parameter, caller))
			return parameter;
	error_fill(err, EINVAL, "'%.64s' is unknown here", name);
	for (; declared && declared->name; declared++) {
		if (is_hidden(declared, caller))
			continue;
		error_fill(err, EINVAL, "%s%s%s", err->text, separator, declared->name);
		separator = " ";
	}
	return NULL;
}

bool parameter_is_declared(const struct parameter *declared, const char *name)
{
	return find(declared, &(struct caller){ .rights = RIGHT_OWNER }, name, &(struct error){ 0 });
}

/* Returns NULL if the value has the parameter's JSON type, and else what it should be. */
static const char *misfit(const struct parameter *parameter, const json_t *given)
{
	const char *text = json_string_value(given);

	switch (parameter->type) {
	case TYPE_FLAG:
		return json_is_boolean(given) || (text && (!strcmp(text, "0") || !strcmp(text, "1"))) ? NULL
												      : "true or false";
	case TYPE_OBJECT:
		return json_is_object(given) ? NULL : "an object";
	case TYPE_ITEMS:
		return json_is_array(given) ? NULL : "an array";
	case TYPE_COUNT:
		return text || (json_is_integer(given) && json_integer_value(given) >= 0) ? NULL : "a number";
	default:
		return text ? NULL : "a string";
	}
}

/* Checks the names and the JSON types, and that none is missing. */
static int check_object(const struct parameter *declared, const struct caller *caller, json_t *given, struct error *err)
{
	const json_t *value;
	const char *name;

	json_object_foreach(given, name, value) {
		const struct parameter *parameter = find(declared, caller, name, err);

		if (!parameter)
			return -1;
		if (!json_is_null(value) && misfit(parameter, value))
			return error_code(err, EINVAL, "'%s' must be %s", name, misfit(parameter, value));
	}
	for (; declared && declared->name; declared++) {
		value = json_object_get(given, declared->name);
		if (declared->required && (!value || json_is_null(value)))
			return error_code(err, EINVAL, "'%s' is needed", declared->name);
	}
	return 0;
}

static int check_items(const struct parameter *parameter, const struct caller *caller, const json_t *items,
		       struct error *err)
{
	json_t *item;
	size_t i;

	json_array_foreach(items, i, item) {
		if (!json_is_string(item) && !json_is_object(item))
			return error_code(err, EINVAL, "each of '%s' must be a string or an object", parameter->name);
		if (json_is_object(item) && check_object(parameter->items, caller, item, err) < 0)
			return -1;
	}
	return 0;
}

/* Gives a new reference, or NULL on error. */
static json_t *convert(const struct parameter *parameter, const struct caller *caller, json_t *given, uint64_t now,
		       struct error *err)
{
	struct conversion value = { caller, now, slice_make(json_string_value(given), json_string_length(given)) };
	enum parameter_type type = parameter->type;

	if ((parameter->needs && caller_check(caller, parameter->needs, err) < 0) ||
	    (type == TYPE_ITEMS && check_items(parameter, caller, given, err) < 0))
		return NULL;
	if (!json_is_string(given) || type == TYPE_TEXT || type > TYPE_FLAG)
		return json_incref(given);
	if (type == TYPE_FLAG)
		return json_boolean(value.text.data[0] == '1');
	if (readers[type](&value, err) < 0) {
		if (err->code != EPERM && type > TYPE_LIST)
			error_prefix(err, caller->rights & RIGHT_OWNER ? "--%s" : "%s", parameter->name);
		err->code = err->code ? err->code : EINVAL;
		return NULL;
	}
	error_fill(err, ENOMEM, "out of memory");
	if (type >= TYPE_COUNT)
		return json_integer((json_int_t)value.number);
	return type == TYPE_SCOPE || type == TYPE_SCOPE_FILTER ? json_text(entry_slice(&value.scope))
							       : json_incref(given);
}

int parameters_read(const struct parameter *declared, const struct caller *caller, json_t *given, uint64_t now,
		    json_t **read_r, struct error *err)
{
	if (!(*read_r = json_object()))
		return error_no_memory(err);
	if (check_object(declared, caller, given, err) < 0)
		return -1;
	for (; declared && declared->name; declared++) {
		json_t *value = json_object_get(given, declared->name);

		if (value && !json_is_null(value)) {
			if (!(value = convert(declared, caller, value, now, err)))
				return -1;
		} else if (caller->scope.len && declared->type >= TYPE_SCOPE && declared->type <= TYPE_PARTY) {
			value = json_text(caller->scope);
		} else {
			continue;
		}
		if (json_object_set_new_nocheck(*read_r, declared->name, value) < 0)
			return error_no_memory(err);
	}
	return 0;
}
