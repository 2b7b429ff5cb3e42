#pragma once

#include "blocklist/service/core/transaction.h"

/* For a plan that runs alone: puts the reverse of that pause or resume, on every host if it was made for all. */
int pause_undo(struct transaction *transaction, const struct list *list, const struct change_record *target,
	       struct change_record *change, struct error *err);

/* A shared_visitor, which carries out the record of `pause --fleet` or `resume --fleet`. */
int pause_as_other_did(void *db, json_t *record, struct error *err);
