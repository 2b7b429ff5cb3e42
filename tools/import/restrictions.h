/* Finds the tables and policy servers in a site's restrictions, at the very place where each is typed. */
#pragma once

#include "tools/import/site.h"

/* Its texts are the site's, but for `argument`, which is valid only during the visit. */
struct restriction {
	const struct smtpd_service *service; /* under whose settings it was reached */
	const char *root; /* the list of restrictions from which it was; NULL for a class */

	const char *setting; /* in whose value it stands */
	bool in_master; /* that setting is the service's own */
	struct slice value, text; /* the latter lies within the former */

	struct slice name; /* for a table that stands alone, the check that its list implies, if there is one */
	struct slice typed_argument, argument;
	const char *doubt; /* NULL, or why `text` cannot be taken for this restriction and nothing else */
};

typedef int restriction_visitor(void *context, const struct restriction *restriction, struct error *err);

/* Shows those that the service can reach, perhaps more than once: through its lists, classes and $names. */
int restrictions_each(const struct site *site, const struct smtpd_service *service, restriction_visitor *visit,
		      void *context, struct error *err);

/* Of check_policy_service. */
struct policy_use {
	struct slice socket, list; /* the list is empty unless policy_context names one */
};

/* False for a table. */
bool restriction_is_policy(const struct restriction *restriction, struct policy_use *use_r);
