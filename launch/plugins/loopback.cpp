// mpirun opens its control port on every interface, even for one host, and has no setting against that. Preloaded into
// it, this turns "every interface" into loopback.
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

extern "C" int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  union {
    sockaddr any;
    sockaddr_in version4;
    sockaddr_in6 version6;
  } own{};
  if (size >= sizeof own.version4 && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
    size = size < sizeof own ? size : sizeof own;
    std::memcpy(&own, address, size);
    address = &own.any;
  }
  if (own.any.sa_family == AF_INET && own.version4.sin_addr.s_addr == INADDR_ANY)
    own.version4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (own.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&own.version6.sin6_addr))
    own.version6.sin6_addr = in6addr_loopback;
  return static_cast<int>(syscall(SYS_bind, socket, address, size));
}
