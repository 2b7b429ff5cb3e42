#include <stdio.h>

#include "base/slice.h"
#include "tools/cli/manual/manual.h"

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} files[] = {
		{ "bloomgate.1", manual_command_page },       { "bloomgate-milter.8", manual_daemon_page },
		{ "bloomgate.conf.5", manual_settings_page }, { "bloomgate.conf", manual_example_configuration },
		{ "bloomgate.bash", manual_bash_completion }, { "bloomgate-spark.1", manual_spark_page },
	};

	for (size_t i = 0; argc == 2 && i < COUNT_OF(files); i++) {
		if (strcmp(argv[1], files[i].name) == 0) {
			files[i].print();
			return fflush(stdout) == 0 ? 0 : 2;
		}
	}
	fputs("usage: make-manual FILE, which mk/install.mk names\n", stderr);
	return 2;
}
