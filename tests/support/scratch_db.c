#include "tests/support/scratch_db.h"

#include "base/units.h"
#include "blocklist/service/requests.h"
#include "tests/support/unit.h"

static uint64_t read_set_clock(struct env *env)
{
	return ((struct scratch_db *)env)->now;
}

static struct config *read_settings(const char *dir, const char *settings)
{
	struct config *config = NULL;
	char path[PATH_MAX];
	struct error err;

	assert_ok(env_make_dir(env_system(), dir, &err));
	assert_ok(path_format(path, &err, "%s/test.conf", dir));

	FILE *file = fopen(path, "w");

	require(file && fputs(settings, file) >= 0 && fclose(file) == 0);
	assert_ok(config_read(path, &config, &err));
	return config;
}

void scratch_db_open(struct scratch_db *scratch, const char *dir, const char *settings)
{
	struct config *config = read_settings(dir, settings);
	struct error err;

	*scratch = (struct scratch_db){ { &scratch->calls }, *env_system()->calls, 20000 * DAY, dir };
	scratch->calls.now = read_set_clock;
	assert_ok(db_open(&scratch->env, dir, config, DB_WRITE, &scratch->db, &err));
	config_release(&config);
}

void scratch_db_close(struct scratch_db *scratch)
{
	db_close(&scratch->db);
}

int scratch_db_configure(struct scratch_db *scratch, const char *settings, struct error *err)
{
	struct config *config = read_settings(scratch->dir, settings);
	int result = db_reconfigure(scratch->db, config, err);

	config_release(&config);
	return result;
}

int scratch_db_run(struct scratch_db *scratch, const char *request, struct error *err)
{
	char text[1024];

	require(slice_copy(slice_of(request), text, sizeof(text)));
	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *parsed = json_loads(text, 0, NULL), *reply = NULL;

	require(parsed);

	int result = request_call_object(&(struct service){ scratch->db }, "tester", parsed, &reply, err);

	json_decref(parsed);
	json_decref(reply);
	return result;
}

enum action scratch_db_action(struct scratch_db *scratch, const char *sender)
{
	struct view *view = db_view(scratch->db);
	struct slice address = slice_of(sender);
	struct judge *judge = NULL;
	struct verdict verdict;
	struct error err;

	assert_ok(judge_create(&judge, &err));
	judge_addresses(judge, view, ROLE_ENVELOPE, &address, 1, &verdict);
	assert_null(verdict.failure);
	judge_destroy(&judge);
	view_release(&view);
	return verdict.action;
}
