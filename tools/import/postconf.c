#include "tools/import/postconf.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/words.h"

/* Returns an errno value. /usr/sbin is often missing from an ordinary user's PATH. */
static int spawn(char *const *argv, int output, int errors, pid_t *child_r)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	if (!(code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO)) &&
	    !(code = posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO)) &&
	    posix_spawnp(child_r, "postconf", &actions, NULL, argv, environ) != 0)
		code = posix_spawn(child_r, "/usr/sbin/postconf", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static void read_back(int fd, struct buf *out)
{
	char part[4096];
	ssize_t got;

	for (off_t offset = 0; (got = pread(fd, part, sizeof(part), offset)) > 0; offset += got)
		buf_append(out, part, (size_t)got);
}

static int run(char *const *argv, int output_fd, int errors_fd, struct buf *output, struct error *err)
{
	AUTO(buf_free) struct buf errors = { 0 };
	int status = -1;
	pid_t child = 0;
	int code = spawn(argv, output_fd, errors_fd, &child);

	if (code)
		return error_sys(err, code, "cannot run postconf");
	if (waitpid(child, &status, 0) == child && status == 0) {
		read_back(output_fd, output);
		return buf_check(output, err);
	}
	read_back(errors_fd, &errors);
	return error_set(err, "cannot read Postfix's settings: %.*s",
			 SLICE_ARGS(after_last(slice_trim(buf_slice(&errors)), '\n')));
}

int postconf_run(const char *dir, const char *const *arguments, struct buf *output, struct error *err)
{
	size_t count = 0, used = 0;

	while (arguments[count])
		count++;
	const char **argv = calloc(count + 4, sizeof(*argv));

	if (!argv)
		return error_no_memory(err);
	argv[used++] = "postconf";
	if (dir) {
		argv[used++] = "-c";
		argv[used++] = dir;
	}
	memcpy(argv + used, arguments, count * sizeof(*argv));

	int output_fd = memfd_create("output", MFD_CLOEXEC), errors_fd = memfd_create("errors", MFD_CLOEXEC);
	int result = output_fd < 0 || errors_fd < 0 ? error_sys(err, errno, "cannot run postconf")
						    : run((char *const *)argv, output_fd, errors_fd, output, err);

	if (output_fd >= 0)
		close(output_fd);
	if (errors_fd >= 0)
		close(errors_fd);
	free(argv);
	return result;
}

int postconf_read(const char *dir, const char *const *arguments, json_t **settings_r, struct error *err)
{
	AUTO(buf_free) struct buf output = { 0 };
	AUTO(json_decrefp) json_t *settings = json_object();

	if (postconf_run(dir, arguments, &output, err) < 0)
		return -1;
	for (struct slice rest = buf_slice(&output), line; take_line(&rest, &line);) {
		struct slice name = take_word(&line);

		take_word(&line);
		line = slice_trim(line);
		if (json_object_setn_new_nocheck(settings, name.data, name.len,
						 json_stringn_nocheck(line.data, line.len)) < 0)
			return error_no_memory(err);
	}
	*settings_r = json_incref(settings);
	return 0;
}

int postconf_effective(const char *dir, json_t *overrides, json_t **settings_r, struct error *err)
{
	AUTO(buf_free) struct buf options = { 0 };
	size_t count = json_object_size(overrides);
	const char **arguments = calloc(count + 2, sizeof(*arguments)), *name;
	json_t *value;
	int result;

	json_object_foreach(overrides, name, value)
		buf_printf(&options, "-o%s=%s%c", name, json_string_value(value), '\0');
	const char *next = buf_string(&options);

	if (!arguments || options.failed) {
		result = error_no_memory(err);
	} else {
		for (size_t i = 0; i < count; i++, next += strlen(next) + 1)
			arguments[i] = next;
		arguments[count] = "-x";
		result = postconf_read(dir, arguments, settings_r, err);
	}
	free(arguments);
	return result;
}

/* postconf expands only the values of settings, so the text is lent to one that no other refers to. */
int postconf_expand(const char *dir, json_t *overrides, bool stress, struct slice text, struct buf *out,
		    struct error *err)
{
	AUTO(json_decrefp) json_t *lent = overrides ? json_copy(overrides) : json_object(), *settings = NULL;

	if (json_object_set_new(lent, "smtpd_banner", json_stringn_nocheck(text.data, text.len)) < 0 ||
	    json_object_set_new(lent, "stress", json_string(stress ? "yes" : "")) < 0)
		return error_no_memory(err);
	if (postconf_effective(dir, lent, &settings, err) < 0)
		return -1;
	buf_append_slice(out, json_get_text(settings, "smtpd_banner"));
	return buf_check(out, err);
}

bool postconf_next_part(struct slice *rest, const char *separators, struct slice *word_r)
{
	size_t len = 0;

	while (rest->len && ascii_is_among(rest->data[0], separators))
		*rest = slice_skip(*rest, 1);
	for (size_t depth = 0; len < rest->len && (depth || !ascii_is_among(rest->data[len], separators)); len++) {
		if (rest->data[len] == '{')
			depth++;
		else if (rest->data[len] == '}' && depth)
			depth--;
	}
	*word_r = slice_make(rest->data, len);
	*rest = slice_skip(*rest, len);
	return len;
}

bool postconf_next_word(struct slice *rest, struct slice *word_r)
{
	return postconf_next_part(rest, ", \t\r\n", word_r);
}

bool postconf_has_word(struct slice value, const char *wanted)
{
	for (struct slice word; postconf_next_word(&value, &word);)
		if (slice_is_word(word, wanted))
			return true;
	return false;
}
