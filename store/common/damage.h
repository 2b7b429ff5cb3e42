/* Errors that come of damaged files. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

#define REPAIR_HINT "stop the daemon and run `bloomgate store repair`"

/* Whether the fault lies in the file, so that trying again is of no use. */
static inline bool error_is_lasting(const struct error *err)
{
	return err->code == EBADMSG || err->code == EPROTONOSUPPORT;
}

/* A file that the disk cannot read counts too. A lack of memory, descriptors or rights says nothing of it. */
static inline bool error_blames_file(const struct error *err)
{
	return error_is_lasting(err) || err->code == EIO;
}

/* Gives an error about damage its way out, once. Is -1. */
static inline int error_name_repair(struct error *err)
{
	if (err->code == EBADMSG && !strstr(err->text, REPAIR_HINT))
		error_suffix(err, REPAIR_HINT);
	return -1;
}

/* Whether a reader that was given `first` to report damage in may go on after this error. */
static inline bool damage_is_passed(struct error *first, const struct error *err)
{
	if (!first || !error_blames_file(err))
		return false;
	if (!first->code) {
		*first = *err;
		error_name_repair(first);
	}
	return true;
}
