/* What the header of a message says of its sender, as it lies in a mailbox or as a person has pasted it. */
#pragma once

#include "base/buf.h"

struct delivered {
	bool is_message; /* it has a From header, or the marks of delivery */
	bool is_bounce; /* it has the null sender, or is a delivery report */
	struct slice from; /* the value of its first From header, for header_next_address(); it may be empty */
};

/* It may begin with an mbox `From ` line. Any bytes will do. */
struct delivered delivered_read(struct slice text);
