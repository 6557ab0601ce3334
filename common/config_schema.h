#pragma once

#include <string>
#include <vector>

#include "common/config.pb.h"

/// How the schema's fields are spelt for users.
namespace gourmet::schema {

using Field = google::protobuf::FieldDescriptor;
using Message = google::protobuf::Message;

std::vector<const Field*> fields_of(const google::protobuf::Descriptor& type);

/// The values of an enum field, in the order of their numbers: DECAY_INVERSE_SQRT is `inverse_sqrt`.
std::vector<std::string> choices(const Field& field);

/// A singular scalar field's value, or its default.
std::string value_text(const Message& message, const Field& field);

}  // namespace gourmet::schema
