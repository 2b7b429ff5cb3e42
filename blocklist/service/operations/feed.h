#pragma once

#include "blocklist/service/core/transaction.h"

/* Puts in force the version of the list's feed whose id is the change's `after`, or with 0 none, and logs the change.
 */
int feed_return(struct transaction *transaction, struct request *request, const struct list *list,
		struct change_record *change, struct error *err);
