#include <signal.h>
#include <stdio.h>

#include "base/user.h"
#include "tools/cli/arguments.h"

int main(int argc, char **argv)
{
	struct cli cli = { 0 };
	struct error err;

	/* A write past the file size limit is then an error with a message. */
	signal(SIGXFSZ, SIG_IGN);
	raise_file_limit();

	int status = occupy_standard_descriptors(&err) < 0 ? -1 : arguments_parse(&cli, argc, argv, &err);

	if (status > 0)
		status = cli.command->run(&cli, &err);
	if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		status = error_sys(&err, errno, "cannot write to standard output");
	if (status < 0)
		cli_say("%s", err.text);
	admin_close(&cli.admin);
	arguments_free(&cli);
	return status < 0 ? CLI_FAILED : status;
}
