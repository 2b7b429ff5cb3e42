/* The checks of `bloomgate doctor`. Each reports what it finds, and changes nothing. */
#pragma once

#include "blocklist/config/config.h"
#include "tools/cli/cli.h"

enum health { HEALTH_OK, HEALTH_WARNING, HEALTH_PROBLEM };

/* What Postfix's settings say that bears on the lists. */
struct postfix_facts {
	json_t *asked; /* for each list that a policy_context names, a setting that does; NULL without Postfix */
	bool only_by_name; /* it uses neither the milter nor the plain policy server */
	bool has_later_milter;
};

struct doctor {
	struct cli *cli;
	const char *topic; /* of the findings that follow */
	unsigned problems;
	bool has_proxy_filter; /* so that the MTA does not show the milter a message's headers or its end */
	struct postfix_facts postfix;
};

/* The text is the finding and, unless all is well, "; " and its remedy, as an error's is. */
void doctor_report(struct doctor *doctor, enum health health, const char *format, ...) PRINTF_LIKE(3, 4);

/* Before the command gives up root. Each returns whether that MTA is there. */
bool doctor_check_postfix(struct doctor *doctor, const char *config_dir);
bool doctor_check_sendmail(struct doctor *doctor, const char *config_file);
void doctor_check_owner(struct doctor *doctor);

/* As the state directory's owner. */
void doctor_check_lists(struct doctor *doctor);
void doctor_check_zones(struct doctor *doctor);
void doctor_check_senders(struct doctor *doctor, const struct view *view);
void doctor_check_triggers(struct doctor *doctor, const struct view *view);
void doctor_check_postfix_lists(struct doctor *doctor, const struct view *view);
void doctor_check_daemon(struct doctor *doctor);

/* Whether only this machine can connect there. */
bool doctor_is_local(const struct endpoint *endpoint);
/* Whether an MTA that connects to `named` would find the milter that listens on `listen`. */
bool doctor_same_socket(const struct endpoint *named, const struct endpoint *listen);
/* Tries the connection, as that user if it is not NULL and this is root. */
void doctor_check_reach(struct doctor *doctor, const char *what, const struct endpoint *named, const char *user);
