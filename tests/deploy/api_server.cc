#include "tests/deploy/api_server.h"

#include <netinet/in.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/support/waiting.h"

namespace rbserve {
namespace {

constexpr const char* kTools = "'" SOURCE_DIR "/.env/deploy/bin/'";

}  // namespace

int FreePort() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool bound = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error("no port is free");
  return ntohs(address.sin_port);
}

ApiServer::ApiServer(std::string folder) : folder_(std::move(folder)) {
  const std::string etcd = absl::StrCat("http://127.0.0.1:", FreePort());
  etcd_ = std::make_unique<Process>(
      folder_, absl::Substitute("exec $0etcd --data-dir etcd --listen-client-urls $1 "
                                "--advertise-client-urls $1 --listen-peer-urls $2 "
                                "--initial-advertise-peer-urls $2 --initial-cluster default=$2",
                                kTools, etcd, absl::StrCat("http://127.0.0.1:", FreePort())));
  etcd_->AwaitLine("serving insecure client requests");
  server_ = std::make_unique<Process>(folder_, absl::Substitute(R"(
    openssl genrsa -out accounts.key 2048
    (umask 077; openssl rand -hex 16 >token; echo "$$(<token),test,1,system:masters" >tokens.csv)
    exec $0kube-apiserver --etcd-servers $1 --secure-port $2 --cert-dir certificates \
      --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
      --service-cluster-ip-range 10.0.0.0/24 --token-auth-file tokens.csv --authorization-mode RBAC \
      --service-account-issuer test --service-account-key-file accounts.key \
      --service-account-signing-key-file accounts.key)",
                                                                kTools, etcd, port_));
  server_->AwaitLine("Serving securely on");
  Await("the API server", [&] { return Kubectl("get --raw /readyz").status == 0; });
}

Ran ApiServer::Kubectl(const std::string& arguments) const {
  return Process(folder_,
                 absl::Substitute(
                     "$0kubectl --kubeconfig /dev/null --cache-dir cache --token $$(<token) "
                     "--certificate-authority certificates/apiserver.crt "
                     "--server https://127.0.0.1:$1 $2",
                     kTools, port_, arguments))
      .Wait();
}

}  // namespace rbserve
