/* Asks today's lists about the mail in a log. It audits nothing, and counts no hits. */
#pragma once

#include "blocklist/service/core/request.h"
#include "tools/replay/log_reader.h"

struct replay;

/* With a list's name, only that list is asked. Each recipient that would be stopped is given as a row. */
int replay_create(const struct view *view, const char *name, row_taker *take, void *context, struct replay **replay_r,
		  struct error *err);
void replay_destroy(struct replay **replay);

/* The logs are to be read into this. */
struct log_reader *replay_reader(const struct replay *replay);

/* A row for each list and action that stopped mail: `list`, `action`, `shadow` and `recipients`. It is borrowed. */
json_t *replay_totals(const struct replay *replay);
