/* Rewrites each damaged run without its damaged blocks. */
#pragma once

#include "store/lsm/repair/job.h"

int repair_runs(struct repair_job *job, struct error *err);
