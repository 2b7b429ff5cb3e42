#include "tests/support/scratch_gate.h"

#include "base/units.h"
#include "tests/support/unit.h"

static uint64_t read_set_clock(struct env *env)
{
	return ((struct scratch_gate *)env)->now;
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

void scratch_gate_open(struct scratch_gate *scratch, const char *dir, const char *settings)
{
	struct config *config = read_settings(dir, settings);
	struct error err;

	*scratch = (struct scratch_gate){ { &scratch->calls }, *env_system()->calls, 20000 * DAY, dir };
	scratch->calls.now = read_set_clock;
	assert_ok(gate_open(&scratch->env, dir, config, GATE_WRITE, &scratch->gate, &err));
	config_release(&config);
}

void scratch_gate_close(struct scratch_gate *scratch)
{
	gate_close(&scratch->gate);
}

int scratch_gate_configure(struct scratch_gate *scratch, const char *settings, struct error *err)
{
	struct config *config = read_settings(scratch->dir, settings);
	int result = gate_reconfigure(scratch->gate, config, err);

	config_release(&config);
	return result;
}

int scratch_gate_run(struct scratch_gate *scratch, const char *request, struct error *err)
{
	const struct operation_context context = { scratch->gate, .author = "tester" };
	char text[1024];

	require(slice_copy(slice_of(request), text, sizeof(text)));
	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *parsed = json_loads(text, 0, NULL), *reply = NULL;

	require(parsed);

	int result = operation_run(&context, parsed, &reply, err);

	json_decref(parsed);
	json_decref(reply);
	return result;
}

enum action scratch_gate_action(struct scratch_gate *scratch, const char *sender)
{
	struct view *view = gate_view(scratch->gate);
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
