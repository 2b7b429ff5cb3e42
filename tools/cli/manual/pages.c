#include <ctype.h>
#include <stdio.h>

#include "base/version.h"
#include "blocklist/config/settings.h"
#include "tools/cli/commands.h"
#include "tools/cli/manual/manual.h"

/* Prints the text as one line of roff, after a request's line if one is given. Backquotes set bold. */
static void put(const char *request, struct slice text)
{
	bool bold = false;

	printf("%s%s\\&", request, *request ? "\n" : "");
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		if (c == '`')
			fputs((bold = !bold) ? "\\fB" : "\\fP", stdout);
		else if (c == '\\' || c == '-' || c == '\'')
			fputs(c == '\\' ? "\\e" : c == '-' ? "\\-" : "\\(aq", stdout);
		else
			putchar(c);
	}
	putchar('\n');
}

static void put_lines(const char *request, const char *text)
{
	struct slice rest = slice_of(text), line;

	while (slice_next_word(&rest, "\n", &line))
		put(request, line);
}

static void put_example(const char *lines)
{
	puts(".PP\n.RS 4\n.EX");
	put_lines("", lines);
	puts(".EE\n.RE");
}

static void begin(const char *name, int section, const char *summary)
{
	printf(".TH %s %d \"\" \"bloomgate %s\"\n.ad l\n.nh\n.SH NAME\n%s \\- %s\n", name, section, BLOOMGATE_VERSION,
	       name, summary);
}

static void end(const char *others)
{
	put(".SH FILES\n.TP\n.I /etc/bloomgate/bloomgate.conf", slice_of("The configuration."));
	put(".TP\n.I /var/lib/bloomgate",
	    slice_of("The state directory: lists, listings, the audit trail and the control socket."));
	put(".SH SEE ALSO", slice_of(others));
	put(".PP", slice_of("The guides to feeds, MTAs, complaints, the store and fleets are in share/doc/bloomgate."));
}

static void put_options(const struct cli_option *option)
{
	for (; option && option->name; option++) {
		char letter[8] = "", term[128];

		if (option->letter)
			snprintf(letter, sizeof(letter), "`-%c`, ", option->letter);
		snprintf(term, sizeof(term), "%s`--%s` %s", letter, option->name, option->value ? option->value : "");
		put(".TP", slice_trim(slice_of(term)));
		put("", slice_of(option->help));
	}
}

void manual_command_page(void)
{
	begin("bloomgate", 1, "manage and query the lists of a mail filter");
	put(".SH SYNOPSIS", slice_of("`bloomgate` COMMAND [ARGUMENT...] [OPTION...]"));
	puts(".SH DESCRIPTION");
	put_lines(
		".PP",
		"Loads and changes the lists against which `bloomgate-milter`(8) checks senders, and explains its "
		"verdicts. Every command gives the same result whether or not the daemon runs, but `status`, `reload` "
		"and `try` need it. A change is durable, and in force, when the command returns.\n"
		"Run as root, a command opens the files that were named and then becomes the owner of the state "
		"directory.");
	puts(".SH OPTIONS");
	put_options(common_options);
	for (size_t at = 0; command_sections[at]; at++) {
		const struct command_section *section = command_sections[at];

		fputs(".SH ", stdout);
		for (const char *c = section->title; *c; c++)
			putchar(toupper((unsigned char)*c));
		putchar('\n');
		for (size_t i = 0; i < section->count; i++) {
			const struct command *command = section->commands[i];

			printf(".SS %s %s\n", command->name, command->arguments ? command->arguments : "");
			put_lines(".PP", command->description);
			put_options(command->options);
			put_example(command->examples);
		}
	}
	put(".SH EXIT STATUS", slice_of("0 if it is done, 1 if nothing was found, 2 on an error."));
	end("`bloomgate-milter`(8), `bloomgate.conf`(5)");
}

void manual_daemon_page(void)
{
	const char *request = ".SH SYNOPSIS";
	char line[256];

	begin("bloomgate-milter", 8, "refuse mail from listed senders");
	while (fgets(line, sizeof(line), stdin)) {
		struct slice text = slice_make(line, strcspn(line, "\n"));

		if (slice_starts_with_word(text, "usage: ")) {
			put(request, slice_skip(text, strlen("usage: ")));
			request = ".SH DESCRIPTION";
		} else if (slice_is_word(text, "options:") || slice_is_word(text, "examples:")) {
			request = line[0] == 'o' ? ".SH OPTIONS\n.nf" : ".SH EXAMPLES\n.nf";
		} else if (text.len) {
			put(request, text);
			request = "";
		}
	}
	put(".fi\n.SH EXIT STATUS",
	    slice_of("0 after a clean stop; 2 if it cannot start, as when another daemon has the state directory."));
	end("`bloomgate`(1), `bloomgate.conf`(5)");
}

void manual_spark_page(void)
{
	begin("bloomgate-spark", 1, "train and apply a Bloom filter on a Spark cluster");
	put(".SH SYNOPSIS", slice_of("`bloomgate-spark` [SPARK-OPTION...] `train` INPUT... `-o` FILTER [OPTION...]"));
	put(".br", slice_of("`bloomgate-spark` [SPARK-OPTION...] `apply` FILTER INPUT... `-o` FOLDER [OPTION...]"));
	puts(".SH DESCRIPTION");
	put_lines(".PP", "Does the work of `bloomgate filter train` and `bloomgate filter apply` by piping each "
			 "partition through `bloomgate`(1), which the driver and every executor must have. Paths may "
			 "be on any file system that Hadoop knows.\n"
			 "Options before the command go to `spark-submit`. `bloomgate-spark train --help` and "
			 "`bloomgate-spark apply --help` list the others.");
	put(".SH ENVIRONMENT\n.TP\n.B SPARK_SUBMIT",
	    slice_of("The path of `spark-submit`. Otherwise it is sought in `SPARK_HOME`/bin, or else on `PATH`."));
	put(".SH SEE ALSO", slice_of("`bloomgate`(1), and the guide to filters in share/doc/bloomgate."));
}

static void put_families(void)
{
	const struct section *section = &config_sections[SECTION_FAMILY];

	for (size_t i = 0; i < COUNT_OF(config_families); i++) {
		const struct family_defaults *family = &config_families[i];

		printf(".TP\n.B [family %s]\n", family->name);
		put("", slice_of(family->help));
		fputs("Defaults:", stdout);
		for (size_t j = 0; j < FAMILY_SETTINGS; j++)
			if (family->initial[j] && *family->initial[j])
				printf("%s %s %s", j ? "," : "", section->settings[j].key, family->initial[j]);
		puts(".");
	}
}

void manual_settings_page(void)
{
	begin("bloomgate.conf", 5, "the configuration of bloomgate");
	put(".SH DESCRIPTION",
	    slice_of("Sections of `key = value` lines; a line that starts with # is a comment. Each setting is shown "
		     "with its default. An unknown key or a bad value is an error with its line, which `bloomgate "
		     "config "
		     "check` shows. `bloomgate reload` puts a change in force."));
	for (const struct section *section = config_sections; section < config_sections + SECTIONS; section++) {
		printf(".SH [%s%s]\n", section->name, section->named ? " NAME" : "");
		put("", slice_of(section->help));
		for (const struct setting *setting = section->settings; setting < section->settings + section->count;
		     setting++) {
			char term[128];

			snprintf(term, sizeof(term), "`%s` = %s", setting->key,
				 setting->initial ? setting->initial : "(see below)");
			put(".TP", slice_trim(slice_of(term)));
			put("", slice_of(setting->help));
		}
	}
	put_families();
	end("`bloomgate`(1), `bloomgate-milter`(8)");
}
