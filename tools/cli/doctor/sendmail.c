#include "tools/cli/doctor/doctor.h"

#define USUAL_FILE "/etc/mail/sendmail.cf"

/* One line of sendmail.cf: Xname, S=socket, F=flags, T=limits */
struct filter {
	struct slice name, flags;
	struct endpoint socket;
};

static bool read_filter(struct slice line, struct filter *filter_r)
{
	struct error ignored;
	struct slice field;
	char socket[PATH_MAX] = "";

	*filter_r = (struct filter){ .flags = slice_of("") };
	if (line.data[0] != 'X' || !slice_next_word(&line, ", \t", &filter_r->name))
		return false;
	filter_r->name = slice_skip(filter_r->name, 1);
	while (slice_next_word(&line, ", \t", &field)) {
		if (slice_starts_with_word(field, "S="))
			slice_copy(slice_skip(field, 2), socket, sizeof(socket));
		if (slice_starts_with_word(field, "F="))
			filter_r->flags = slice_skip(field, 2);
	}
	return endpoint_parse(socket, &filter_r->socket, &ignored) == 0;
}

static bool is_used(struct slice lines, struct slice name)
{
	struct slice line, word;

	while (slice_next_word(&lines, "\n", &line)) {
		bool lists_filters = line.data[0] == 'O' &&
				     memmem(line.data, line.len, "InputMailFilters", strlen("InputMailFilters"));

		while (lists_filters && slice_next_word(&line, "=,; \t", &word))
			if (slice_equal(word, name))
				return true;
	}
	return false;
}

static void examine(struct doctor *doctor, const char *path, struct slice lines)
{
	const struct endpoint *listen = &doctor->cli->admin.config->listen;
	struct filter filter;
	struct slice line;

	for (struct slice rest = lines; slice_next_word(&rest, "\n", &line);) {
		if (!read_filter(line, &filter) || !doctor_same_socket(&filter.socket, listen) ||
		    !is_used(lines, filter.name))
			continue;
		if (!slice_is_word(filter.flags, "T") && !slice_is_word(filter.flags, "4"))
			doctor_report(doctor, HEALTH_WARNING,
				      "while the milter is down, mail is %s; give its INPUT_MAIL_FILTER line F=T",
				      filter.flags.len ? "refused for good" : "let in unchecked");
		doctor_check_reach(doctor, "the milter", &filter.socket, NULL);
		return;
	}
	doctor_report(doctor, HEALTH_PROBLEM,
		      "%s does not use the milter; add INPUT_MAIL_FILTER(`bloomgate', `S=%s, F=T') to "
		      "sendmail.mc, make sendmail.cf again, and restart Sendmail",
		      path, endpoint_for_sendmail(listen).text);
}

bool doctor_check_sendmail(struct doctor *doctor, const char *config_file)
{
	const char *path = config_file ? config_file : USUAL_FILE;
	AUTO(buf_free) struct buf lines = { 0 };
	struct error err;
	bool present = true;

	doctor->topic = "sendmail";
	if (env_read_file(env_system(), path, &lines, &err) == 0)
		examine(doctor, path, buf_slice(&lines));
	else if (config_file || err.code != ENOENT)
		doctor_report(doctor, HEALTH_PROBLEM, "%s; run doctor with sudo, or name the file with --sendmail",
			      err.text);
	else
		present = false;
	return present;
}
