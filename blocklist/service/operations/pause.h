#pragma once

#include "blocklist/service/core/transaction.h"

/* Pauses the list until the change's `after`, or with 0 resumes it, and logs the change. For a plan that runs alone. */
int pause_put(struct transaction *transaction, const struct list *list, struct change_record *change,
	      struct error *err);
