/* What message.h needs of an MTA, in the milter protocol's flags. The benchmarks' do-nothing milter asks the same. */
#pragma once

#include <stdbool.h>

#include <libmilter/mfapi.h>

/* All of them, whatever the configuration: they cost nothing, and a reload may need them on an open connection. */
#define MILTER_ACTIONS (SMFIF_ADDHDRS | SMFIF_CHGHDRS | SMFIF_DELRCPT | SMFIF_QUARANTINE)

/* The client, the sender, the recipients and the end; headers only on request. Neither client nor header is answered.
 */
#define MILTER_STEPS_WITH_HEADERS \
	(SMFIP_NR_CONN | SMFIP_NOHELO | SMFIP_NODATA | SMFIP_NR_HDR | SMFIP_NOEOH | SMFIP_NOBODY | SMFIP_NOUNKNOWN)
#define MILTER_STEPS (MILTER_STEPS_WITH_HEADERS | SMFIP_NOHDRS)
