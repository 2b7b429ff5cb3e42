/* Repairing a rig's store, of which one file was harmed, and holding the result against the model. */
#pragma once

#include "tests/store/rigs/rig.h"

/* What the repair reported. */
struct repair_report {
	int files;
	char file[64], family[FAMILY_NAME_MAX + 1];
	uint64_t lost;
	bool lost_more, in_bulk, in_previous;
	struct model_text after, before;
	char folder[PATH_MAX];
};

/* The store must be closed. */
bool repair_run(struct rig *rig, bool dry_run, struct repair_report *report_r);
/*
 * The store must verify, take writes, and differ from the model by just what was reported, which the model then lacks
 * too. Returns how many batches are gone.
 */
size_t repair_check(struct rig *rig, const struct repair_report *report);
