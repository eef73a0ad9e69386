#include "core/service/tls_identity.h"

#include "core/base/path.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include <set>
#include <unistd.h>

namespace sandpiper::service {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

std::string alternativeNames(const std::string &host)
{
    std::array<char, 256> own = {};
    gethostname(own.data(), own.size() - 1);
    std::vector<std::string> names;
    for (const std::string &name : std::set<std::string>{"localhost", "127.0.0.1", "::1", own.data(), host}) {
        in6_addr parsed = {};
        const bool isAddress =
            inet_pton(AF_INET, name.c_str(), &parsed) == 1 || inet_pton(AF_INET6, name.c_str(), &parsed) == 1;
        if (!name.empty() && name != "0.0.0.0" && name != "::")
            names.push_back((isAddress ? "IP:" : "DNS:") + name);
    }
    return joined(names, ",");
}

Certificate signItself(EVP_PKEY *key, const std::string &host)
{
    Certificate certificate(X509_new(), X509_free);
    X509 *made = certificate.get();
    X509_set_version(made, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), parseInteger<std::uint64_t>(randomHex(15), 16).value_or(1));
    X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, nullptr);
    X509_time_adj_ex(X509_getm_notAfter(made), 20 * 365, 0, nullptr);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char *>("Sandpiper"), -1, -1, 0);
    X509_set_issuer_name(made, X509_get_subject_name(made));
    X509_set_pubkey(made, key);

    X509_EXTENSION *names = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternativeNames(host).c_str());
    const bool isNamed = names && X509_add_ext(made, names, -1) == 1;
    X509_EXTENSION_free(names);
    if (!isNamed || X509_sign(made, key, EVP_sha256()) == 0)
        certificate.reset();
    return certificate;
}

Result<void> savePem(const std::string &file, const std::function<int(BIO *)> &write)
{
    const Bio memory(BIO_new(BIO_s_mem()), BIO_free);
    if (write(memory.get()) != 1)
        return fail(ErrorKind::Failed, "Could not make " + printable(file) + ".");
    BUF_MEM *written = nullptr;
    BIO_get_mem_ptr(memory.get(), &written);
    return savePrivateFile(file, {written->data, written->length});
}

} // namespace

Result<TlsIdentity> TlsIdentity::selfSigned(const std::string &folder, const std::string &host)
{
    SP_TRY(makePrivateFolder(folder));
    const Descriptor lock = SP_TRY(lockFolder(folder, Call().within(10s)));
    TlsIdentity files{path::join(folder, "cert.pem"), path::join(folder, "key.pem")};
    if (fileExists(files.certificateFile))
        return files;

    const PrivateKey key(EVP_EC_gen("P-256"), EVP_PKEY_free);
    const Certificate certificate = key ? signItself(key.get(), host) : Certificate(nullptr, X509_free);
    if (!certificate)
        return fail(ErrorKind::Failed, "Could not make a certificate for " + printable(host) + ".");
    SP_TRY(savePem(files.keyFile, [&key](BIO *into) {
        return PEM_write_bio_PrivateKey(into, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    }));
    SP_TRY(savePem(files.certificateFile,
                   [&certificate](BIO *into) { return PEM_write_bio_X509(into, certificate.get()); }));
    return files;
}

Result<std::string> TlsIdentity::pin() const
{
    const std::string text = SP_TRY(readFile(certificateFile, mebibyte));
    const Bio memory(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
    const Certificate certificate(PEM_read_bio_X509(memory.get(), nullptr, nullptr, nullptr), X509_free);
    unsigned char *publicKey = nullptr;
    const int length = certificate ? i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate.get()), &publicKey) : 0;
    if (length <= 0)
        return fail(ErrorKind::Invalid, printable(certificateFile) + " is not a certificate in PEM format.");
    std::string digest(SHA256_DIGEST_LENGTH, 0);
    SHA256(publicKey, length, reinterpret_cast<unsigned char *>(digest.data()));
    OPENSSL_free(publicKey);
    return "sha256//" + encodeBase64(digest);
}

Result<std::optional<TlsIdentity>> TlsChoice::identity(const std::string &dataFolder, const std::string &host) const
{
    if (isSelfSigned)
        return SP_TRY(TlsIdentity::selfSigned(path::join(dataFolder, "tls"), host));
    return files.certificateFile.empty() ? std::nullopt : std::optional(files);
}

} // namespace sandpiper::service
