/* What the header of a message says of its sender, as it lies in a mailbox or as a person has pasted it. */
#pragma once

#include "base/buf.h"

struct delivered {
	bool has_from; /* if not, the text is no message */
	bool is_bounce; /* it has the null sender, or is a delivery report */
	struct slice from; /* the value of its first From header, for header_next_address() */
};

/* It may begin with an mbox `From ` line. Any bytes will do. */
struct delivered delivered_read(struct slice text);
