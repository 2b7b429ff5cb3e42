/* Answers another host's question from the table of requests. site/ask.c is the other end. */
#pragma once

#include "base/json.h"

/* For struct fleet_receiver. */
int answers_give(void *service, json_t *question, json_t **answer_r, struct error *err);
