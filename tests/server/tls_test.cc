#include "tests/server/real_server.h"

namespace rbserve {
namespace {

class Tls : public ServerTest {
 protected:
  void SetUp() override {
    MustRun(R"(
      new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2"
      for name in ca other-ca; do $new -subj /CN=$name -keyout $name.key -out $name.pem; done
      sign() {
        $new -CA $2.pem -CAkey $2.key -subj /CN=$1 -keyout $1.key -out $1.pem \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1,DNS:$1.test
      }
      sign server ca; sign client ca; sign stranger other-ca)");
  }

  // Its message, or "served".
  std::string Try(const std::string& options) const {
    const Ran ran = Client("models " + options);
    return ran.status == 0 && ran.out.find("generic") != std::string::npos ? "served" : ran.err;
  }
  std::string Refusal(const std::string& options) const { return Try("--timeout 0.5 " + options); }

  const std::string tls = "--tls-cert server.pem --tls-key server.key ";
};

TEST_F(Tls, TheClientChecksTheServerAndSaysWhatIsWrong) {
  Connect(tls);
  EXPECT_EQ(Client("load --seconds 0.1 --tls-ca ca.pem").status, 0);
  EXPECT_EQ(Try("--tls-ca ca.pem --tls-name server.test"), "served");
  EXPECT_THAT(Refusal(""), AllOf(HasSubstr(address()), HasSubstr("give --tls")));
  EXPECT_THAT(Refusal("--tls"), HasSubstr("--tls-ca names"));
  EXPECT_THAT(Refusal("--tls-ca other-ca.pem"), HasSubstr("--tls-ca names"));
  EXPECT_THAT(Refusal("--tls-ca ca.pem --tls-name client.test"), HasSubstr("--tls-name gives"));
  EXPECT_FALSE(Score(Star()).ok());

  EXPECT_EQ(Health(health_address()), "SERVING");
  EXPECT_THAT(Run("rb-client models --server " + health_address()).err,
              HasSubstr("does not score"));
}

TEST_F(Tls, MutualTlsServesOnlyTheAuthoritysClients) {
  Connect(tls + "--tls-client-ca ca.pem");
  EXPECT_EQ(Try("--tls-ca ca.pem --tls-cert client.pem --tls-key client.key"), "served");
  for (const std::string who : {"", "--tls-cert stranger.pem --tls-key stranger.key"}) {
    EXPECT_THAT(Refusal("--tls-ca ca.pem " + who), HasSubstr("client certificate"));
  }
}

TEST_F(Tls, ARenewedCertificateNeedsNoRestart) {
  Connect(tls);
  MustRun("mv stranger.pem server.pem");
  EXPECT_THAT(server().AwaitLine("new connections will fail: "), StartsWith("server.key is not"));
  MustRun("mv stranger.key server.key");
  Await("the new certificate", [&] { return Try("--tls-ca other-ca.pem") == "served"; });
}

TEST_F(Tls, BadFilesAreNamedAtTheStart) {
  MustRun(R"(
    openssl pkey -in server.key -aes128 -passout pass:secret -out locked.key
    openssl req -x509 -key server.key -subj /CN=old -out old.pem \
        -not_before 20200101000000Z -not_after 20200102000000Z)");
  for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
           {"--tls-cert server.pem", "--tls-key"},
           {"--tls-cert '' --tls-key ''", "it is empty"},
           {tls + "--tls-client-ca ''", "it is empty"},
           {"--tls-client-ca ca.pem", "--tls-cert"},
           {tls + "--tls-client-ca ca.key", "ca.key: there is no certificate"},
           {"--tls-cert server.pem --tls-key client.key", "client.key is not the key"},
           {"--tls-cert server.pem --tls-key locked.key", "without a password"},
           {"--tls-cert old.pem --tls-key server.key", "expired"},
           {"--tls-cert absent.pem --tls-key server.key", "absent.pem: No such file"}}) {
    const Ran ran = Run("timeout 60 rb-server --listen 127.0.0.1:0 " + options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_THAT(ran.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace rbserve
