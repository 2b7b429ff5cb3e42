/* Fetches a list's `source`, and loads it if it has changed. */
#pragma once

#include "tools/loader/fetch/download.h"
#include "tools/loader/load.h"

struct update {
	const struct list_config *list;
	int fd, open_failure; /* of a source that is a path; the second is an errno value */
	struct download_limits limits;
	struct load_options load;
	struct load_result result;
};

/* Opens a source that is a path, while this is still the user who may read it. */
void update_open(struct update *update);
/* The list's settings are laid over `load`. It closes the source. */
int update_run(struct admin *admin, struct update *update, struct error *err);
