#include "tools/filter/dedup.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/units.h"
#include "tools/cli/filter/shared.h"

/* Makes the signals that ask for a stop show on a descriptor. */
static int catch_stop(struct error *err)
{
	sigset_t caught;

	signals_to_end(&caught);
	pthread_sigmask(SIG_BLOCK, &caught, NULL);
	int stop = signalfd(-1, &caught, SFD_CLOEXEC);

	return stop < 0 ? error_sys(err, errno, "cannot catch signals") : stop;
}

static int run(struct cli *cli, struct error *err)
{
	struct dedup_settings settings = { STDIN_FILENO, STDOUT_FILENO, -1, cli_value(cli, "state"), 0, 10 * SECOND };

	if (filter_cli_rate(cli, &settings.rate, err) < 0 ||
	    cli_number(cli, "save-every", parse_duration, &settings.save_every, err) < 0)
		return -1;
	if (settings.state_path && (settings.stop = catch_stop(err)) < 0)
		return -1;

	int result = dedup_run(&settings, err);

	if (settings.stop >= 0)
		close(settings.stop);
	return filter_cli_finish(result, err);
}

const struct command command_filter_dedup = {
	.name = "filter dedup",
	.summary = "print each line of standard input the first time that it is seen",
	.description =
		"A false positive drops a line: a new line is taken for one already seen, and is never printed, with "
		"the chance that --fpr gives. No line is printed twice. The filter grows as needed and keeps that "
		"rate. Lines are compared byte for byte, and each is printed as soon as it arrives.\n"
		"With --state the lines are remembered across runs. The state is saved at the end of the input, on "
		"SIGTERM, SIGINT and SIGHUP, and every 10 seconds. A crash loses at most that interval: its lines "
		"will be printed again if they come again.",
	.options =
		(const struct cli_option[]){
			{ "state", 0, "FILE", "where to remember the lines; created if need be" },
			{ "fpr", 0, "RATE",
			  "the chance that a new line is dropped (default 1e-6, or the state's own)" },
			{ "save-every", 0, "TIME", "the most that a crash may lose (default 10s)" },
			{ 0 },
		},
	.examples = "bloomgate filter dedup --state seen.filter <found-urls.txt >new-urls.txt\n",
	.run = run,
};
