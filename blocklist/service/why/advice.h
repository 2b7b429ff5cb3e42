/* The commands with which an explanation ends. */
#pragma once

#include "blocklist/service/core/request.h"
#include "blocklist/service/why/explanation.h"

/* A lack of memory shows in its arena. */
void advice_add(const struct request *request, struct explanation *explanation);
