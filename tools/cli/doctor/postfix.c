#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/doctor/doctor.h"

struct postfix {
	const char *config_dir; /* NULL for Postfix's own choice */
	struct buf milters, queue, owner, services;
};

static bool start_postconf(char *const *argv, int output, pid_t *child_r)
{
	posix_spawn_file_actions_t actions;

	if (posix_spawn_file_actions_init(&actions) != 0)
		return false;

	bool started = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
		       (posix_spawnp(child_r, "postconf", &actions, NULL, argv, environ) == 0 ||
			posix_spawn(child_r, "/usr/sbin/postconf", &actions, NULL, argv, environ) == 0);

	posix_spawn_file_actions_destroy(&actions);
	return started;
}

/* Returns 1 with the answer, 0 if there is no postconf, -1 if it failed. */
static int postconf(const struct postfix *postfix, const char *flags, const char *name, struct buf *answer)
{
	const char *with_dir[] = { "postconf", "-c", postfix->config_dir, flags, name, NULL };
	const char *without[] = { "postconf", flags, name, NULL };
	int ends[2], status = -1;
	char part[4096];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	bool started = start_postconf((char *const *)(postfix->config_dir ? with_dir : without), ends[1], &child);

	close(ends[1]);
	for (ssize_t got; (got = read(ends[0], part, sizeof(part))) > 0;)
		buf_append(answer, part, (size_t)got);
	close(ends[0]);
	if (answer->len && answer->data[answer->len - 1] == '\n')
		answer->len--;
	if (!started)
		return 0;
	return waitpid(child, &status, 0) == child && status == 0 ? 1 : -1;
}

/* From master.cf's lines: service, type, private, unprivileged, chroot, wakeup, limit, command. */
static bool smtpd_is_chrooted(struct slice services)
{
	struct slice line, columns[8];

	while (slice_next_word(&services, "\n", &line)) {
		size_t count = 0;

		while (count < COUNT_OF(columns) && slice_next_word(&line, " \t", &columns[count]))
			count++;
		if (count == COUNT_OF(columns) && slice_is_word(columns[7], "smtpd") && slice_is_word(columns[4], "y"))
			return true;
	}
	return false;
}

/* Finds the milter among those named, as Postfix would resolve it: from its queue directory, or in its chroot there. */
static bool find_milter(struct postfix *postfix, bool chrooted, const struct endpoint *listen, struct endpoint *found_r)
{
	struct slice rest = buf_slice(&postfix->milters), word;
	struct error ignored;

	while (slice_next_word(&rest, " \t\n,{}", &word)) {
		struct slice path =
			slice_skip(word, slice_starts_with_word(word, "unix:") ? strlen("unix:") : word.len);
		char text[PATH_MAX];

		slice_copy(word, text, sizeof(text));
		if (path.len && (chrooted || path.data[0] != '/'))
			snprintf(text, sizeof(text), "unix:%s%s%.*s", buf_string(&postfix->queue),
				 path.data[0] == '/' ? "" : "/", SLICE_ARGS(path));
		if (endpoint_parse(text, found_r, &ignored) == 0 && doctor_same_socket(found_r, listen))
			return true;
	}
	return false;
}

static void examine(struct doctor *doctor, struct postfix *postfix)
{
	const char *queue = buf_string(&postfix->queue), *others = buf_string(&postfix->milters);
	bool chrooted = smtpd_is_chrooted(buf_slice(&postfix->services));
	struct endpoint listen = doctor->cli->admin.config->listen, named;

	if (find_milter(postfix, chrooted, &listen, &named)) {
		doctor_check_reach(doctor, &named, buf_string(&postfix->owner));
		return;
	}
	if (listen.kind == ENDPOINT_UNIX && slice_starts_with(slice_of(listen.name), slice_of(queue)) &&
	    listen.name[strlen(queue)] == '/') {
		slice_copy(slice_of(doctor->cli->admin.config->listen.name + strlen(queue) + 1), listen.name,
			   sizeof(listen.name));
	} else if (listen.kind == ENDPOINT_UNIX && chrooted) {
		doctor_report(doctor, HEALTH_PROBLEM,
			      "smtpd is chrooted in %s and cannot see %s; set [milter] listen to an inet socket, "
			      "or to a path under that folder",
			      queue, listen.name);
		return;
	}
	doctor_report(doctor, HEALTH_PROBLEM,
		      "smtpd_milters does not lead to the milter; run: postconf -e 'smtpd_milters = %s%s%s' && postfix "
		      "reload",
		      others, *others ? ", " : "", endpoint_for_postfix(&listen).text);
}

bool doctor_check_postfix(struct doctor *doctor, const char *config_dir)
{
	struct postfix postfix = { config_dir };
	int found = postconf(&postfix, "-hx", "smtpd_milters", &postfix.milters);

	doctor->topic = "postfix";
	if (found > 0 && postconf(&postfix, "-hx", "queue_directory", &postfix.queue) > 0 &&
	    postconf(&postfix, "-hx", "mail_owner", &postfix.owner) > 0 &&
	    postconf(&postfix, "-M", NULL, &postfix.services) > 0)
		examine(doctor, &postfix);
	else if (found || config_dir)
		doctor_report(
			doctor, HEALTH_PROBLEM,
			"postconf could not read Postfix's settings; run `postfix check`, or name them with --postfix");
	buf_free(&postfix.milters);
	buf_free(&postfix.queue);
	buf_free(&postfix.owner);
	buf_free(&postfix.services);
	return found || config_dir;
}
