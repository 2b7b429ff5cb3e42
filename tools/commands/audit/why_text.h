/* Puts an answer of blocklist/explain into words. */
#pragma once

#include <stdint.h>

#include "base/json.h"

int why_print(const json_t *answer, uint64_t now, struct error *err);
