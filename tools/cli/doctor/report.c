#include <stdarg.h>

#include "tools/cli/doctor/doctor.h"

void doctor_report(struct doctor *doctor, enum health health, const char *format, ...)
{
	static const char *const names[] = { "ok", "warning", "problem" };
	struct error ignored;
	char finding[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(finding, sizeof(finding), format, args);
	va_end(args);

	char *remedy = health == HEALTH_OK ? NULL : strstr(finding, "; ");

	if (remedy) {
		*remedy = '\0';
		remedy += 2;
	}
	doctor->problems += health == HEALTH_PROBLEM;
	if (doctor->cli->json) {
		cli_print_json(json_pack("{s:s, s:s, s:o, s:o?}", "check", doctor->topic, "status", names[health],
					 "finding", json_text(slice_of(finding)), "remedy",
					 remedy ? json_text(slice_of(remedy)) : NULL),
			       &ignored);
		return;
	}
	cli_print("%-8s %-9s %s", names[health], doctor->topic, finding);
	if (remedy)
		cli_print("%-18s -> %s", "", remedy);
}
