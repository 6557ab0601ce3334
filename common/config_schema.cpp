#include "common/config_schema.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace gourmet::schema {

std::vector<const Field*> fields_of(const google::protobuf::Descriptor& type) {
  std::vector<const Field*> fields(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) fields[i] = type.field(i);
  return fields;
}

std::vector<std::string> choices(const Field& field) {
  const auto& type = *field.enum_type();
  std::vector<std::string> names(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) {
    names[i] = absl::AsciiStrToLower(type.value(i)->name().substr(type.name().size() + 1));
  }
  return names;
}

std::string value_text(const Message& message, const Field& field) {
  const auto& values = *message.GetReflection();
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return fmt::to_string(values.GetInt32(message, &field));
    case Field::CPPTYPE_INT64:
      return fmt::to_string(values.GetInt64(message, &field));
    case Field::CPPTYPE_DOUBLE:
      return fmt::to_string(values.GetDouble(message, &field));
    case Field::CPPTYPE_BOOL:
      return fmt::to_string(values.GetBool(message, &field));
    case Field::CPPTYPE_ENUM:
      return choices(field)[values.GetEnumValue(message, &field)];
    default:
      return values.GetString(message, &field);
  }
}

}  // namespace gourmet::schema
