/* The answer to one request. */
#ifndef QUERN_TRITON_RESPONSE_H
#define QUERN_TRITON_RESPONSE_H

#include "model.h"

/* Sends the outputs that the request asks for, and returns how many images it had; or sends the
 * cause of its failure, and returns 0. The caller still has to release the request. */
size_t respond(const struct model *model, triton_request *request);

#endif
