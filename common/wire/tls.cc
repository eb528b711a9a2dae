#include "common/wire/tls.h"

#include <openssl/crypto.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "common/base/files.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
absl::StatusOr<Owned<T>> ReadPem(const std::string& path, std::string_view what,
                                 T* (*read)(BIO*, T**, pem_password_cb*, void*), void (*free)(T*)) {
  // gRPC's threads may still be using OpenSSL as the program exits.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  RB_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  const Owned<BIO> in(BIO_new_mem_buf(text.data(), text.size()), BIO_vfree);
  // OpenSSL's own way would be to ask at the terminal.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  Owned<T> object(read(in.get(), nullptr, no_password, nullptr), free);
  if (!object) return Invalid(path, ": there is no ", what, " in it, in PEM form");
  return object;
}

absl::StatusOr<Owned<X509>> ReadCertificate(const std::string& path) {
  return ReadPem(path, "certificate", PEM_read_bio_X509, X509_free);
}

}  // namespace

absl::Status CheckAuthorityFile(const std::string& path) { return ReadCertificate(path).status(); }

absl::Status CheckIdentityFiles(const std::string& certificate, const std::string& key) {
  RB_ASSIGN_OR_RETURN(const Owned<X509> x509, ReadCertificate(certificate));
  RB_ASSIGN_OR_RETURN(
      const Owned<EVP_PKEY> secret,
      ReadPem(key, "private key without a password", PEM_read_bio_PrivateKey, EVP_PKEY_free));
  if (X509_check_private_key(x509.get(), secret.get()) != 1) {
    return Invalid(key, " is not the key of the first certificate in ", certificate);
  }
  if (X509_cmp_current_time(X509_get0_notAfter(x509.get())) < 0) {
    return Invalid(certificate, ": the certificate has expired");
  }
  return absl::OkStatus();
}

}  // namespace rbserve
