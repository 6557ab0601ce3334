#pragma once

#include "models/checks/op_checks.h"

namespace gourmet {

/// Some steps of AdamW and of Muon, beside the textbook's in double precision. The errors are of the weights' change.
std::vector<OpError> check_optimizers(const Compute& compute);

}  // namespace gourmet
