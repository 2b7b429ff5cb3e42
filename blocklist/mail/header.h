/* The addresses in the value of a From, Sender or Reply-To header. */
#pragma once

#include "base/buf.h"

/*
 * Appends the next address to `address`, as search_add() takes it, and moves `rest` on. False when there are no more.
 * Any bytes will do, and the whole value takes linear time.
 */
bool header_next_address(struct slice *rest, struct buf *address);
