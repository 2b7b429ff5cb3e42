/* Rewrites each damaged table without its damaged blocks. */
#pragma once

#include "store/lsm/repair/job.h"

int repair_tables(struct repair_job *job, struct error *err);
