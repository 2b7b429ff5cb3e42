/* The damage rig's feeds of patterns and of maps, in which a key is not an entry. */
#pragma once

#include <stdint.h>

/* A round for rig_repeat(): what a repair says that such a feed has lost must be just what no longer matches. */
uint64_t harm_ruled_feed(uint64_t seed);
