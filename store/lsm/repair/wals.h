/* If either WAL is damaged, puts the sound records of both in tables. */
#pragma once

#include "store/lsm/repair/job.h"

int repair_wals(struct repair_job *job, struct error *err);
