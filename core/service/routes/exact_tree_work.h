#pragma once

#include "core/service/routes/exact_use.h"

namespace sandpiper::service {

// These do only what the rules allow without asking. The client puts the rest to the routes for single files.

[[nodiscard]] Result<Json> listTreeExactly(const ExactUse &use);
[[nodiscard]] Result<Json> readManyExactly(const ExactUse &use);
[[nodiscard]] Result<Json> writeManyExactly(const ExactUse &use);

} // namespace sandpiper::service
