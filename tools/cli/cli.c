#include "tools/cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/io.h"
#include "base/text.h"
#include "base/units.h"
#include "base/words.h"

static const struct cli_given *last_given(const struct cli *cli, const char *name)
{
	for (size_t i = cli->given_count; i-- > 0;)
		if (strcmp(cli->given[i].option->name, name) == 0)
			return &cli->given[i];
	return NULL;
}

bool cli_flag(const struct cli *cli, const char *name)
{
	return last_given(cli, name) != NULL;
}

const char *cli_value(const struct cli *cli, const char *name)
{
	const struct cli_given *given = last_given(cli, name);

	return given ? given->value : NULL;
}

char **cli_values(const struct cli *cli, const char *name, size_t *count_r)
{
	char **values = calloc(cli->given_count + 1, sizeof(*values));

	*count_r = 0;
	for (size_t i = 0; values && i < cli->given_count; i++)
		if (strcmp(cli->given[i].option->name, name) == 0)
			values[(*count_r)++] = (char *)cli->given[i].value;
	return values;
}

int cli_number(const struct cli *cli, const char *name, int (*parse)(const char *, uint64_t *, struct error *),
	       uint64_t *value, struct error *err)
{
	const char *text = cli_value(cli, name);

	return text && parse(text, value, err) < 0 ? error_wrap(err, "--%s", name) : 0;
}

int cli_rate(const struct cli *cli, const char *name, double *rate, struct error *err)
{
	const char *text = cli_value(cli, name);

	return text && parse_rate(text, rate, err) < 0 ? error_wrap(err, "--%s", name) : 0;
}

void cli_print_line(FILE *stream, const char *start, const char *format, va_list args)
{
	struct buf escaped = { 0 };
	char *line = NULL;

	if (vasprintf(&line, format, args) < 0) {
		fprintf(stream, "%sout of memory\n", start);
		return;
	}
	text_escape(&escaped, slice_of(line));
	fprintf(stream, "%s%s\n", start, buf_string(&escaped));
	buf_free(&escaped);
	free(line);
}

void cli_print(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	cli_print_line(stdout, "", format, args);
	va_end(args);
}

void cli_say(const char *format, ...)
{
	va_list args;

	/* So that results and messages keep their order where both go to one place. */
	fflush(stdout);
	va_start(args, format);
	cli_print_line(stderr, "bloomgate: ", format, args);
	va_end(args);
}

int cli_print_json(json_t *value, struct error *err)
{
	AUTO(buf_free) struct buf line = { 0 };

	json_append_line(&line, value);
	json_decref(value);

	return buf_check(&line, err) < 0 ? -1 : cli_write(buf_slice(&line), err);
}

int cli_write(struct slice bytes, struct error *err)
{
	if (bytes.len && fwrite(bytes.data, 1, bytes.len, stdout) != bytes.len)
		return error_sys(err, errno, "cannot write to standard output");
	return 0;
}

int cli_save(const char *path, struct buf *content, struct error *err)
{
	struct slice bytes = buf_slice(content);
	int result = buf_check(content, err) < 0 ? -1 : io_replace_file(path, &bytes, 1, err);

	buf_free(content);
	return result;
}

const struct view *cli_view(struct cli *cli, struct error *err)
{
	bool first = !cli->admin.view;
	const struct view *view = admin_view(&cli->admin, err);

	if (view && first && !store_exists(view->store))
		cli_say("warning: the state directory %s holds nothing yet; load a list, or choose another with --dir",
			cli->admin.dir);
	return view;
}

static bool is_common(const struct cli_option *option)
{
	return is_one_of(slice_of(option->name), "dir config json");
}

json_t *cli_parameters(const struct cli *cli, const char *names)
{
	json_t *parameters = json_object();
	struct slice rest = slice_of(names), name;
	bool failed = false;

	for (const struct cli_given *given = cli->given; given < cli->given + cli->given_count; given++) {
		char key[32];

		slice_copy(slice_of(given->option->name), key, sizeof(key));
		for (char *hyphen; (hyphen = strchr(key, '-'));)
			*hyphen = '_';
		if (!is_common(given->option))
			failed |=
				json_object_set_new(parameters, key,
						    given->value ? json_string_nocheck(given->value) : json_true()) < 0;
	}
	for (int i = 0; i < cli->argument_count && slice_next_word(&rest, " ", &name); i++)
		failed |= json_object_setn_new(parameters, name.data, name.len,
					       json_string_nocheck(cli->arguments[i])) < 0;
	if (!failed)
		return parameters;
	json_decref(parameters);
	return NULL;
}

int cli_open(struct cli *cli, const char *name, json_t *parameters, struct request *request, struct error *err)
{
	AUTO(json_decrefp) json_t *given = parameters;
	const struct request_type *type = request_find(slice_of(name), err);

	if (!type || !cli_view(cli, err))
		return -1;
	request->service = &cli->admin.service;
	request->caller = caller_owner(cli->admin.author);
	return given ? request_open(request, type, given, err) : error_no_memory(err);
}

int cli_query(struct cli *cli, const char *name, const char *names, row_taker *take, void *context, struct error *err)
{
	AUTO(request_close) struct request request = { .take = take, .context = context };
	int found = cli_open(cli, name, cli_parameters(cli, names), &request, err) < 0
			    ? -1
			    : request.type->run(&request, err);

	if (found < 0 || (request.type->shape == RESULT_OBJECT && take(context, request.reply, err) < 0))
		return -1;
	cli_say_missing(request.reply);
	return found ? CLI_DONE : CLI_NOTHING_FOUND;
}

int cli_operate(struct cli *cli, const char *name, const char *names, json_t **reply_r, struct error *err)
{
	return admin_operate(&cli->admin, name, cli_parameters(cli, names), reply_r, err);
}
