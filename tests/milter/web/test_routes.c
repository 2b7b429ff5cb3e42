#include "base/words.h"
#include "milter/web/routes.h"
#include "tests/support/unit.h"

static const json_t *resolve(const json_t *description, const json_t *item)
{
	struct slice path = json_get_text(item, "$ref"), key;

	for (item = path.len ? description : item; slice_next_word(&path, "#/", &key);)
		item = json_object_getn(item, key.data, key.len);
	return item;
}

/* The keys of the query or the body, as those of an object. */
static json_t *described_keys(const json_t *description, const json_t *operation)
{
	json_t *keys = json_object(), *properties = NULL, *item;
	const char *key;
	size_t i;

	json_array_foreach(json_object_get(operation, "parameters"), i, item) {
		if (json_says(resolve(description, item), "in", "query"))
			json_object_set_new(keys, json_get_string(resolve(description, item), "name"), json_true());
	}
	if (json_unpack((json_t *)operation, "{s{s{s{so}}}}", "requestBody", "content", "application/json", "schema",
			&item) == 0)
		properties = json_object_get(resolve(description, item), "properties");
	json_object_foreach(properties, key, item) {
		json_object_set_new(keys, key, json_true());
	}
	/* It chooses the request. */
	json_object_del(keys, "verb");
	return keys;
}

static json_t *declared_keys(const struct route *route, const struct request_type *type)
{
	struct slice in_path = before_first(after_last(slice_of(route->path), '{'), '}');
	json_t *keys = json_object();

	for (const struct parameter *parameter = type ? type->parameters : NULL; parameter && parameter->name;
	     parameter++)
		if (!(parameter->needs & RIGHT_OWNER) && !slice_is_word(in_path, parameter->name))
			json_object_set_new(keys, parameter->name, json_true());
	return keys;
}

static void test_the_description_is_the_table_of_routes(void **state)
{
	AUTO(json_decrefp) json_t *description = json_load_file("milter/web/page/openapi.json", 0, NULL);
	json_t *paths = json_object_get(description, "paths"), *methods;
	size_t described = 0, declared = 0;
	struct error err;
	const char *path;

	json_object_foreach(paths, path, methods) {
		described += json_object_size(methods);
	}
	for (const struct route *route = routes; route->path; route++, declared++) {
		const json_t *operation = json_object_get(json_object_get(paths, route->path),
							  strcmp(route->method, "GET") ? "post" : "get");
		const struct request_type *type = route->request ? request_find(slice_of(route->request), &err) : NULL;
		unsigned needs = type ? type->needs : route->needs;
		AUTO(json_decrefp)
		json_t *said = described_keys(description, operation), *taken = declared_keys(route, type);

		require(operation && (type || !route->request));
		if (!json_equal(said, taken))
			fail_msg("%s %s takes %s", route->method, route->path, json_dumps(taken, 0));
		assert_string_equal(json_get_text(operation, "x-access").data, needs & RIGHT_WRITE  ? "write"
									       : needs & RIGHT_SITE ? "site"
									       : needs              ? "read"
												    : "public");
	}
	assert_int_equal(described, declared);
}

static void test_each_request_has_its_own_name_and_says_who_may_make_it(void **state)
{
	struct error err;

	for (const struct request_type *const *type = request_types; *type; type++) {
		assert_ptr_equal(request_find(slice_of((*type)->name), &err), *type);
		assert_true((*type)->needs & (RIGHT_OWNER | ((*type)->cost < COST_CHANGE ? RIGHT_READ : RIGHT_WRITE)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_description_is_the_table_of_routes),
		cmocka_unit_test(test_each_request_has_its_own_name_and_says_who_may_make_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
