#include <list>
#include <nlohmann/json.hpp>

#include "absl/strings/str_replace.h"
#include "tests/deploy/api_server.h"
#include "tests/server/real_server.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;

class Kubernetes : public ServerTest, public testing::WithParamInterface<std::string> {
 protected:
  std::string Kubectl(const std::string& arguments) const {
    const Ran ran = api.Kubectl("--namespace sky --warnings-as-errors " + arguments);
    if (ran.status != 0) throw std::runtime_error(arguments + ": " + ran.err);
    return ran.out;
  }
  Json Get(const std::string& kinds) const {
    return Json::parse(Kubectl("get -o json " + kinds))["items"];
  }

  // The level is enforced on pods, and no controller here makes any.
  Ran CreatePod(Json pod, const std::string& name) const {
    pod.update({{"apiVersion", "v1"}, {"kind", "Pod"}});
    pod["metadata"]["name"] = name;
    return api.Kubectl("--namespace sky create -f " + Write("pod.json", pod.dump()));
  }

  // With a folder here for each volume, and a loopback port for each of its own.
  std::string CommandLine(const Json& pod, const Json& container) {
    std::map<std::string, std::string> local;
    for (const Json& mount : container["volumeMounts"]) {
      for (const Json& volume : pod["spec"]["volumes"]) {
        if (volume["name"] != mount["name"] || volume.contains("emptyDir")) continue;
        const bool secret = volume.contains("secret");
        const std::string name =
            secret ? volume["secret"]["secretName"] : volume["persistentVolumeClaim"]["claimName"];
        Kubectl((secret ? "get secret " : "get pvc ") + name);
        fs::create_directories(Path(name));
        for (const std::string before : {" ", "="})
          local[before + mount["mountPath"].get<std::string>()] = before + name;
      }
    }
    for (const Json& port : container.value("ports", Json::array())) {
      local[absl::StrCat("0.0.0.0:", port["containerPort"].get<int>())] =
          addresses[port["containerPort"]] = absl::StrCat("127.0.0.1:", FreePort());
    }
    std::string line = "exec " + container["command"][0].get<std::string>();
    for (const Json& argument : container["args"]) {
      line += absl::StrReplaceAll(" " + argument.get<std::string>(), local);
    }
    if (testing::Value(line, testing::ContainsRegex("[ =]/|0\\.0\\.0\\.0"))) {
      throw std::runtime_error("a path with no volume, or a port that is not declared: " + line);
    }
    return line;
  }

  void ExpectProbesPass(const Json& container, Process& server) {
    server.AwaitLine("listening on ");
    for (const char* kind : {"startupProbe", "livenessProbe", "readinessProbe"}) {
      const Json& probe = container.at(kind).at("grpc");
      Await(kind, [&] {
        return Health(addresses.at(probe["port"]), probe.value("service", "")) == "SERVING";
      });
    }
    MustRun(
        "rb-client load --seconds 0.1 --tls-ca rbserve-tls/tls.crt --tls-name rbserve --server " +
        addresses.at(50051));
  }

  ApiServer api{Path("")};
  std::map<int, std::string> addresses;
};

TEST_P(Kubernetes, IsAcceptedAsRestrictedAndItsContainersServe) {
  Kubectl("create namespace sky");
  Kubectl("label namespace sky pod-security.kubernetes.io/{enforce,warn}=restricted");
  Kubectl("create serviceaccount default");
  MustRun(R"(
    mkdir rbserve-tls; cd rbserve-tls
    openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=rbserve -keyout tls.key -out tls.crt \
      -addext subjectAltName=DNS:rbserve,DNS:rbserve-headless)");
  Kubectl("create secret tls rbserve-tls --cert rbserve-tls/tls.crt --key rbserve-tls/tls.key");
  Kubectl("apply --validate=strict -k '" SOURCE_DIR "/k8s/" + GetParam() + "'");

  std::vector<Json> pods = {Get("deployments").at(0)["spec"]["template"]};
  for (Json& job : Get("cronjobs")) pods.push_back(job["spec"]["jobTemplate"]["spec"]["template"]);
  for (size_t i = 0; i < pods.size(); ++i) {
    EXPECT_EQ(CreatePod(pods[i], absl::StrCat("pod-", i)).err, "");
  }
  Json as_root = pods[0];
  as_root["spec"]["securityContext"]["runAsUser"] = 0;
  EXPECT_THAT(CreatePod(as_root, "root").err, HasSubstr("violates PodSecurity"));
  // A trainer's pod must get no calls, and must not count as a server.
  for (Json& one : Get("services,poddisruptionbudgets")) {
    Json& selector = one["spec"]["selector"];
    std::string labels;
    const Json wanted = selector.value("matchLabels", selector);
    for (const auto& [key, value] : wanted.items()) {
      absl::StrAppend(&labels, labels.empty() ? "" : ",", key, "=", value.get<std::string>());
    }
    EXPECT_EQ(Kubectl("get pods -o name -l " + labels), "pod/pod-0\n");
  }

  std::list<Process> running;
  for (const Json& pod : pods) {
    for (const Json& container : pod["spec"]["containers"]) {
      EXPECT_EQ(container["image"].get<std::string>(),
                absl::StrCat("rbserve-", container["name"].get<std::string>(), ":", VERSION));
      EXPECT_EQ(container["securityContext"]["readOnlyRootFilesystem"], true);
      EXPECT_EQ(container["resources"]["limits"].size(), 2);
      running.emplace_back(Path(""), CommandLine(pod, container));
    }
  }
  ExpectProbesPass(pods[0]["spec"]["containers"][0], running.front());
  EXPECT_EQ(running.size(), GetParam() == "base" ? 1 : 2);
  if (pods.size() > 1) {
    EXPECT_EQ(running.back().Wait().status, 0);
    running.pop_back();
  }
  for (Process& process : running) EXPECT_EQ(process.Terminate().status, 0);
}

INSTANTIATE_TEST_SUITE_P(Manifests, Kubernetes,
                         testing::Values("base", "overlays/sidecar", "overlays/scale-out"));

}  // namespace
}  // namespace rbserve
