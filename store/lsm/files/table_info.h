/* What the manifest knows of a table: enough to plan for it, and to drop it, without reading it. */
#pragma once

#include <stdint.h>

struct table_info {
	uint64_t number, bytes, filter_bytes;
	uint64_t keys; /* distinct */
	uint64_t last_sequence;
	uint64_t oldest_timestamp, newest_timestamp;
};
