#pragma once

#include "languages/tree.h"

namespace gourmet::page {

/// An SVG file, with the root on the left. Leaves are labelled with their codes and the languages' English names.
std::string dendrogram(const Tree& tree);

}  // namespace gourmet::page
