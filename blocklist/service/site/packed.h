/* An audit record as one host sends it to another: its stored bytes in base64, which cost far less than its JSON. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "blocklist/state/audit/record.h"

/* `scope` is the caller's. NULL if memory runs out. */
json_t *packed_record(struct audit_record record, struct slice scope);
/* False if it is malformed or not for that scope, or if the arena fails. Its texts are in the arena, with no NUL after.
 */
bool packed_record_read(const json_t *row, struct slice scope, struct arena *arena, struct audit_record *record_r);
