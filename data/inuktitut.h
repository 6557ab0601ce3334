#pragma once

#include <string>

namespace gourmet {

/// ICU rules between Inuktitut's syllabics and its roman spelling, both ways, by the standard of the Inuit Cultural
/// Institute. ICU's own rules for these syllabics are those of Cree, and lack its q, v, ng and ł.
std::string inuktitut_rules();

}  // namespace gourmet
