#include "tools/cli/doctor/doctor.h"

static void check_mtas(struct doctor *doctor)
{
	const char *postfix = cli_value(doctor->cli, "postfix"), *sendmail = cli_value(doctor->cli, "sendmail");
	bool found = (postfix || !sendmail) && doctor_check_postfix(doctor, postfix);

	/* A sendmail.cf beside Postfix is a leftover. */
	if (sendmail || !found)
		found = doctor_check_sendmail(doctor, sendmail);
	doctor->topic = "mta";
	if (!found)
		doctor_report(doctor, HEALTH_WARNING,
			      "neither Postfix nor Sendmail was found here; point the MTA at %s, and check with: "
			      "bloomgate try",
			      endpoint_for_postfix(&doctor->cli->admin.config->listen).text);
}

static void check_exposure(struct doctor *doctor)
{
	const struct config *config = doctor->cli->admin.config;

	if (!doctor_is_local(&config->http))
		doctor_report(
			doctor, HEALTH_WARNING,
			"[control] http listens beyond loopback, on %s, and its tokens travel unencrypted; bind it to "
			"127.0.0.1, behind a proxy with TLS",
			endpoint_for_postfix(&config->http).text);
	if (!doctor_is_local(&config->policy))
		doctor_report(doctor, HEALTH_WARNING,
			      "[control] policy listens beyond loopback, on %s, and asks for no login; bind it to "
			      "127.0.0.1, or let a firewall admit only the MTAs",
			      endpoint_for_postfix(&config->policy).text);
}

static int run(struct cli *cli, struct error *err)
{
	struct doctor doctor = { cli, "config" };

	if (admin_configure(&cli->admin, err) < 0) {
		doctor_report(&doctor, HEALTH_PROBLEM, "%s%s", err->text,
			      strstr(err->text, "; ") ? "" : "; see bloomgate.conf(5)");
		return error_set(err, "nothing else can be checked until the configuration is mended");
	}
	doctor_report(&doctor, HEALTH_OK, "%s is in order",
		      cli->admin.config->path ? cli->admin.config->path : "the default configuration");
	if (cli->admin.config->shadow)
		doctor_report(
			&doctor, HEALTH_WARNING,
			"shadow mode is on, so all mail passes; when `bloomgate report` looks right, set shadow = no");
	check_exposure(&doctor);
	check_mtas(&doctor);
	doctor_check_owner(&doctor);
	doctor_check_lists(&doctor);
	doctor_check_daemon(&doctor);
	doctor_check_zones(&doctor);
	json_decref(doctor.postfix.asked);
	return doctor.problems ? error_set(err, "%u problem%s found", doctor.problems, doctor.problems == 1 ? "" : "s")
			       : CLI_DONE;
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "check the whole installation, and say how to mend it",
	.description =
		"Checks the configuration, whether the local Postfix or Sendmail shows all mail to the milter and can "
		"reach it, "
		"the state directory's owner, the feeds' age, the resolver, the free disk, the daemon, its clock and "
		"its zones. Each "
		"finding "
		"comes with "
		"its remedy. It changes nothing. The exit status is 2 if there is a problem, but 0 for a warning.",
	.options =
		(const struct cli_option[]){
			{ "postfix", 0, "DIR", "the configuration directory of the Postfix instance to check" },
			{ "sendmail", 0, "FILE", "the sendmail.cf to check" },
			{ 0 },
		},
	.examples = "sudo bloomgate doctor\n",
	.run = run,
};
