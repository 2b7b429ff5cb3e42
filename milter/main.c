#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/user.h"
#include "base/version.h"
#include "milter/daemon.h"

#define EXIT_ERROR 2

static const char help[] = "usage: bloomgate-milter [-d DIR] [-c FILE]\n"
			   "\n"
			   "The mail filter that Postfix or Sendmail asks about each message. It stays in the\n"
			   "foreground and logs to standard error. SIGHUP reloads the configuration; SIGTERM\n"
			   "and SIGINT stop it. Lists are managed with the bloomgate command.\n"
			   "\n"
			   "options:\n"
			   "  -d, --dir DIR      the state directory (BLOOMGATE_DIR, else /var/lib/bloomgate)\n"
			   "  -c, --config FILE  the configuration (BLOOMGATE_CONFIG, else\n"
			   "                     /etc/bloomgate/bloomgate.conf if it exists)\n"
			   "  -h, --help         show this help\n"
			   "  -V, --version      show the version\n"
			   "\n"
			   "examples:\n"
			   "  bloomgate-milter -d ./state\n"
			   "  postconf -e smtpd_milters=inet:127.0.0.1:8895 && postfix reload\n";

static _Noreturn void exit_with_usage_hint(void)
{
	fputs("Try 'bloomgate-milter --help'.\n", stderr);
	exit(EXIT_ERROR);
}

static void read_options(int argc, char **argv, struct daemon *daemon)
{
	static const struct option options[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "config", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *dir = NULL;

	for (int letter; (letter = getopt_long(argc, argv, "d:c:hV", options, NULL)) != -1;) {
		const char **value = letter == 'd' ? &dir : letter == 'c' ? &daemon->config_option : NULL;

		if (value && *value && strcmp(*value, optarg) != 0) {
			fprintf(stderr, "bloomgate-milter: -%c is given twice; give it once\n", letter);
			exit_with_usage_hint();
		} else if (value) {
			*value = optarg;
		} else if (letter == 'h' || letter == 'V') {
			fputs(letter == 'h' ? help : "bloomgate-milter " BLOOMGATE_VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		} else {
			exit_with_usage_hint();
		}
	}
	if (optind < argc || (dir && !*dir)) {
		fputs(optind < argc ? "bloomgate-milter: it takes only options; commands belong to bloomgate\n"
				    : "bloomgate-milter: --dir must not be empty\n",
		      stderr);
		exit_with_usage_hint();
	}
	daemon->dir = config_choose_dir(dir);
}

static void take_over_signals(void)
{
	sigset_t signals;

	daemon_signals(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
	struct daemon daemon = { 0 };
	struct error err;

	read_options(argc, argv, &daemon);
	take_over_signals();
	raise_file_limit();

	bool failed = occupy_standard_descriptors(&err) < 0 || log_relay_start(&daemon.log, &err) < 0 ||
		      daemon_run(&daemon, &err) < 0;
	if (failed)
		log_error("exit", "%s", err.text);
	log_relay_finish(daemon.log);
	return failed ? EXIT_ERROR : EXIT_SUCCESS;
}
