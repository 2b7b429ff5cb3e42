#include "blocklist/config/settings.h"
#include "tools/cli/help.h"
#include "tools/cli/manual/manual.h"

static void comment(const char *text)
{
	help_wrap(stdout, slice_of(text), printf("\n# ") - 1, "# ");
}

void manual_example_configuration(void)
{
	puts("# The configuration of bloomgate, with each setting at its default. See bloomgate.conf(5).\n"
	     "# After a change, run: bloomgate reload");
	for (const struct section *section = config_sections; section < &config_sections[SECTION_FAMILY]; section++) {
		comment(section->help);
		printf(section->named ? "#[%s NAME]\n" : "[%s]\n", section->name);
		for (const struct setting *setting = section->settings; setting < section->settings + section->count;
		     setting++) {
			comment(setting->help);
			printf("#%s =%s%s\n", setting->key, *setting->initial ? " " : "", setting->initial);
		}
	}
}
