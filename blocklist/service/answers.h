/* Answers another host's question from the table of requests. site/ask.c is the other end. */
#pragma once

#include "base/json.h"

/* For struct fleet_receiver. The context is a struct service. */
int answers_give(void *context, json_t *question, json_t **answer_r, struct error *err);
