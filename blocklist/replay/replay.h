/* Asks today's lists about the mail in a log. It audits nothing, and counts no hits. */
#pragma once

#include "blocklist/queries/query.h"
#include "blocklist/replay/log_reader.h"

struct replay;

/* The request may have `list`. Each recipient that would be stopped is given as a row. It borrows the query. */
int replay_create(const struct query *query, struct replay **replay_r, struct error *err);
void replay_destroy(struct replay **replay);

/* The logs are to be read into this. */
struct log_reader *replay_reader(const struct replay *replay);

/* A row for each list and action that stopped mail: `list`, `action`, `shadow` and `recipients`. It is borrowed. */
json_t *replay_totals(const struct replay *replay);
