/* The daemon's single numbers, declared once for `status` and for the metrics. */
#pragma once

#include "blocklist/service/core/request.h"

enum figure_kind { FIGURE_NUMBER, FIGURE_FLAG };

struct figure {
	const char *key; /* in the reply to `status` */
	const char *metric; /* without "bloomgate_" */
	const char *help;
	uint64_t value;
	enum figure_kind kind;
};

struct figures {
	struct figure general[19];
	bool has_fleet;
	struct figure fleet[9];
};

/* From any thread. It never waits for I/O. */
void figures_gather(struct service *service, struct figures *figures_r);
