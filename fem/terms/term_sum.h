#pragma once

#include <memory>

#include "fem/terms/elastic_term.h"

namespace slipstick {

/// Several terms as one, such as the regions of a body. Its strains and elements are theirs, in order.
std::shared_ptr<const ElasticTerm> sum_of(std::vector<std::shared_ptr<const ElasticTerm>> terms);

}  // namespace slipstick
