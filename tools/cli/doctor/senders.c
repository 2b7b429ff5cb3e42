/* What the verdicts on senders need besides the lists: the aliases, and a resolver for SPF. */
#include "blocklist/verdict/spf/prover.h"
#include "tools/cli/doctor/doctor.h"

static void check_resolver(struct doctor *doctor, const struct view *view)
{
	/* RFC 2606 keeps the domain for examples, and any answer about it will do. */
	const struct envelope probe = { slice_of("192.0.2.1"), .sender = slice_of("postmaster@example.com") };
	struct slice resolvers = buf_slice(&view->config->resolvers);
	const char *name = resolvers.len ? resolvers.data : "/etc/resolv.conf";
	AUTO(prover_stop) struct prover *prover = NULL;
	struct error err;

	if (prover_start(&prover, &err) < 0)
		doctor_report(doctor, HEALTH_PROBLEM, "%s; check the limits on threads and descriptors", err.text);
	else if (prover_ask(prover, resolvers, &probe, PROVER_PATIENCE) != SPF_TEMPERROR)
		doctor_report(doctor, HEALTH_OK, "the resolver (%s) answers", name);
	else
		doctor_report(doctor, view->verifies ? HEALTH_PROBLEM : HEALTH_WARNING,
			      "the resolver (%s) gives no answer within 2 s, so mail that needs SPF is deferred; mend "
			      "it, or set resolver under [dns]",
			      name);
}

void doctor_check_senders(struct doctor *doctor, const struct view *view)
{
	const struct aliases *aliases = &view->config->aliases;

	doctor->topic = "aliases";
	if (aliases->complaint.len)
		doctor_report(doctor, HEALTH_WARNING, "%s; mend it, and reload", aliases->complaint.data);
	doctor->topic = "dns";
	if (view->verifies || view->config->resolvers.len)
		check_resolver(doctor, view);
}
