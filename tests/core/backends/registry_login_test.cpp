#include "core/backends/engine/images/client_settings.h"
#include "core/base/formats/json.h"
#include "core/base/path.h"
#include "core/gate/host_images.h"
#include "tests/support/checks.h"
#include "tests/support/front_door.h"
#include "tests/support/outsider.h"
#include "tests/support/review_desk.h"

namespace sandpiper::test {

class RegistryLoginTest : public QObject
{
    Q_OBJECT

    static std::string auth(const std::string &key, const std::string &user)
    {
        return json("'" + key + "': {'auth': '" + encodeBase64(user + ":a:b") + "'}");
    }

    static std::string userFor(const Environment &environment, const std::string &image, bool isPodman = false)
    {
        const Result<std::string> header = engine::registryLoginFor(image, isPodman, environment, {});
        if (!header)
            return header.error().message;
        const Json login = parseJson(decodeBase64(replacedAll(replacedAll(*header, "-", "+"), "_", "/")).value_or(""))
                               .value_or(Json());
        return JsonView(login)["username"].text() + JsonView(login)["identitytoken"].text();
    }

private Q_SLOTS:
    void eachRegistryGetsOnlyItsOwn()
    {
        const Desk desk;
        writeFile(desk.scratch("home/.docker/config.json"),
                  json("{'credHelpers': {'helped.example': 'test', 'lost.example': 'missing'}, 'auths': {")
                      + auth("https://index.docker.io/v1/", "hub") + "," + auth("ghcr.io", "docker") + ","
                      + auth("localhost:5000", "near")
                      + json(",'plain.example': {'username': 'spelt', 'password': 'out'}}}"));
        writeFile(desk.scratch("home/.config/containers/auth.json"),
                  json("{'auths': {") + auth("ghcr.io", "podman") + "," + auth("ghcr.io/acme", "team") + "}}");
        writeFile(desk.scratch("bin/docker-credential-test"), "#!/bin/sh\nread -r server; echo '"
                                                                  + json("{'Username': '<token>', 'Secret': 'for-")
                                                                  + "'$server'" + json("'}") + "'\n");
        SP_MUST(shellIn(desk.scratch("bin"), "chmod +x *"));
        const Environment environment({{"HOME", desk.scratch("home")}, {"PATH", desk.scratch("bin")}});

        const std::map<std::string, std::string> onDocker = {{"debian:12", "hub"},
                                                             {"acme/app", "hub"},
                                                             {"docker.io/acme/app", "hub"},
                                                             {"ghcr.io/acme/app:1", "docker"},
                                                             {"localhost:5000/app", "near"},
                                                             {"localhost:5001/app", ""},
                                                             {"MyOrg/app", ""},
                                                             {"plain.example/app", "spelt"},
                                                             {"ghcr.io.other.example/app", ""},
                                                             {"other.example/ghcr.io/app", ""},
                                                             {"helped.example/app", "for-helped.example"}};
        for (const auto &[image, user] : onDocker)
            QCOMPARE(image + " " + userFor(environment, image), image + " " + user);
        SP_CONTAINS(userFor(environment, "lost.example/app"), "docker-credential-missing, which is not installed");

        const std::map<std::string, std::string> onPodman = {{"debian:12", ""},
                                                             {"docker.io/acme/app", "hub"},
                                                             {"ghcr.io/acme/app:1", "team"},
                                                             {"ghcr.io/acme2/app", "podman"}};
        for (const auto &[image, user] : onPodman)
            QCOMPARE(image + " " + userFor(environment, image, true), image + " " + user);
    }

    void aPrivateImageIsPulledWithTheUsersLogin()
    {
        Desk desk;
        SP_SKIP_IF(desk.addHost("docker"));
        SP_SKIP_IF(whyNoImagesToMake());
        // A second registry serves the rig's images, but only to someone who has logged in.
        const std::string address = "127.0.0.1:" + std::to_string(listenOnLoopback().port);
        const std::string image = address + "/" + path::name(SP_MUST(publishImage()));
        SP_MUST(shellIn(desk.scratch(""), "perl -e 'print q(me:), crypt(q(a:b), q($2b$04$) . q(.) x 22)' >passwords"));
        writeFile(desk.scratch("registry.json"),
                  json("{'version': '0.1', 'http': {'addr': '" + address
                       + "'}, 'auth': {'htpasswd': {'realm': 'test', 'path': '" + desk.scratch("passwords")
                       + "'}}, 'storage': {'filesystem': {'rootdirectory': '"
                       + path::parent(qgetenv("SANDPIPER_TEST_LAYER").toStdString()) + "/registry'}}}"));
        QProcess registry;
        registry.start("docker-registry", {"serve", desk.scratch("registry.json").c_str()});
        const auto stop = qScopeGuard([&registry] {
            registry.kill();
            registry.waitForFinished();
        });
        SP_EVENTUALLY(runProgram("curl", {"-s", "--noproxy", "*", address.c_str()}).has_value());

        Outsider engine("docker");
        engine.adoptImage(image);
        const auto pull = [&] {
            return desk.fleet().host("docker").value()->imageMaker().pull(image, [](const ImageProgress &) {}, {});
        };
        SP_CONTAINS(errorText(pull()), "docker login");
        writeFile(desk.scratch("home/.docker/config.json"), json("{'auths': {") + auth(address, "stranger") + "}}");
        SP_CONTAINS(errorText(pull()), "may have expired");
        writeFile(desk.scratch("home/.docker/config.json"), json("{'auths': {") + auth(address, "me") + "}}");
        SP_MUST(pull());
    }
};

SP_REGISTER_TEST(RegistryLoginTest)

} // namespace sandpiper::test

#include "registry_login_test.moc"
