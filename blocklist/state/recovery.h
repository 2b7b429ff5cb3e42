/* After a repair: a list's record may be lost while its listings are not, and without it they have no effect. */
#pragma once

#include "blocklist/config/config.h"

/* Opens the state directory as its writer, and makes each list's record cover its listings again. */
int recover_lists(struct env *env, const char *dir, struct config *config, struct error *err);

struct bulk;

/* For struct repair_options. */
void recovery_describe_feed(struct slice bytes, double *rate_r, bool *vital_r);
int recovery_amend_note(struct buf *bytes, struct bulk *left, uint64_t *lost, struct error *err);
