// SPDX-License-Identifier: MIT
// Offers for the operands that do not come from the trash.
#ifndef BELAY_COMPLETE_OPERANDS_H
#define BELAY_COMPLETE_OPERANDS_H

#include "cli/complete/offer.h"

offer_maker offer_requests, offer_jobs, offer_shims, offer_hosts, offer_tools, offer_clients,
	offer_shells;

#endif
