#pragma once

#include <stdexcept>
#include <string_view>

namespace gourmet {

/// A Protobuf message from bytes that Gourmet has just made or checked, so that a failure is a fault of ours.
template <class Message>
Message parsed(std::string_view bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw std::logic_error("a message between Gourmet's own parts is damaged");
  return message;
}

}  // namespace gourmet
