/* The connections on which one thread at a time asks questions. The daemon keeps a line for its next request. */
#pragma once

#include <stdlib.h>

#include "blocklist/config/config.h"
#include "blocklist/fleet/link.h"

struct line {
	struct config *config; /* that names its server */
	struct link out, in; /* `in` is opened for the first question, and listens for the answers to `id` */
	uint64_t id, number, idle_since;
};

static inline void line_free(struct line **line)
{
	if (!*line)
		return;
	link_close(&(*line)->out);
	link_close(&(*line)->in);
	config_release(&(*line)->config);
	free(*line);
	*line = NULL;
}
