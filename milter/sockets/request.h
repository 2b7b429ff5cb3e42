/* Takes the requests of the control socket and the socketmap off a stream of any bytes. */
#pragma once

#include "base/slice.h"

#define REQUEST_LINE_MAX 65536
#define REQUEST_NETSTRING_MAX 100000

/* Only REQUEST_WHOLE moves the input on. After REQUEST_BROKEN the next request cannot be found. */
enum request_state { REQUEST_WHOLE, REQUEST_PARTIAL, REQUEST_BROKEN };

enum control_verb { CONTROL_UNKNOWN, CONTROL_CHECK, CONTROL_STATUS, CONTROL_RELOAD, CONTROL_CHANGE, CONTROL_JSON };

struct control_request {
	enum control_verb verb;
	struct slice line; /* without its end */
	struct slice word, rest; /* its first word, and what follows the blanks after that */
	bool cut_short; /* the input ended before the line did */
};

enum request_state request_take_control(struct slice *input, bool ended, struct control_request *request_r);

struct socketmap_request {
	struct slice map, key;
};

enum request_state request_take_socketmap(struct slice *input, struct socketmap_request *request_r);
