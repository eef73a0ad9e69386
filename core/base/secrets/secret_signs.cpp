#include "core/base/secrets/secret_signs.h"

#include "core/base/text.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

namespace sandpiper {
namespace {

/// How a program is given a secret.
struct SecretUsage
{
    enum Kind {
        Option,      ///< As the value of an option, joined to it or in the next argument.
        Joined,      ///< Only when joined to the option: alone, it makes the program ask.
        UserAndPass, ///< As the value of an option, after a user's name and a colon or a percent sign.
        Last,        ///< As the last argument, which may not be an option.
    };

    const char *programs;
    const char *subcommand; ///< Words that must come between, or nothing.
    Kind kind;
    const char *options;
};

constexpr SecretUsage secretUsages[] = {
    {"mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlsh mariadb mariadb-dump mariadb-admin 7z 7za "
     "7zz "
     "rar unrar",
     "", SecretUsage::Joined, "-p"},
    {"sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine useradd usermod",
     "", SecretUsage::Option, "-p"},
    {"docker podman nerdctl buildah skopeo helm oras crane az oc cf", "login", SecretUsage::Option, "-p"},
    {"redis-cli valkey-cli", "", SecretUsage::Option, "-a"},
    {"sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool", "", SecretUsage::Option, "-P"},
    {"ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "", SecretUsage::Option, "-w"},
    {"openssl", "", SecretUsage::Option, "-k -K -hmac -passin -passout"},
    {"ssh-keygen", "", SecretUsage::Option, "-N -P"},
    {"keytool jarsigner", "", SecretUsage::Option, "-storepass -keypass -srcstorepass -deststorepass"},
    {"curl", "", SecretUsage::Option, "--oauth2-bearer"},
    {"gh", "secret set", SecretUsage::Option, "-b --body"},
    {"az", "secret set", SecretUsage::Option, "--value"},
    {"aws", "put-parameter", SecretUsage::Option, "--value"},
    {"curl", "", SecretUsage::UserAndPass, "-u -U --user --proxy-user"},
    {"http https xh", "", SecretUsage::UserAndPass, "-a"},
    {"smbclient rpcclient", "", SecretUsage::UserAndPass, "-U --user"},
    {"skopeo podman buildah", "", SecretUsage::UserAndPass, "--creds --src-creds --dest-creds"},
    {"vault cargo", "login", SecretUsage::Last, ""},
    {"redis-cli valkey-cli", "auth", SecretUsage::Last, ""},
    {"htpasswd", "-b", SecretUsage::Last, ""},
    {"htpasswd", "-bc", SecretUsage::Last, ""},
    {"htpasswd", "-cb", SecretUsage::Last, ""},
    {"htpasswd", "-nb", SecretUsage::Last, ""},
    {"ngrok", "add-authtoken", SecretUsage::Last, ""},
    {"wandb", "login", SecretUsage::Last, ""},
};

std::string_view programIn(std::string_view word)
{
    return word.substr(word.rfind('/') + 1);
}

void findByUsage(const SecretUsage &usage, const std::vector<std::string> &argv, size_t program,
                 std::vector<SecretArgument> &found)
{
    size_t first = program + 1;
    for (const std::string &word : split(usage.subcommand, ' ')) {
        while (first < argv.size() && lowercase(argv[first]) != word)
            ++first;
        if (first++ >= argv.size())
            return;
    }
    if (usage.kind == SecretUsage::Last && first < argv.size() && !argv.back().starts_with('-'))
        found.push_back({argv.size() - 1});

    // What sshpass runs has options of its own, such as the port in "ssh -p 22".
    const bool runsAnother = programIn(argv[program]) == "sshpass";
    const size_t end = runsAnother ? std::min(first + 1, argv.size()) : argv.size();
    for (const std::string &option : split(usage.options, ' ')) {
        for (size_t place = first; place < end; ++place) {
            SecretArgument value{place, option.size()};
            if (argv[place] == option && usage.kind != SecretUsage::Joined && place + 1 < argv.size())
                value = {place + 1, 0};
            else if (argv[place].starts_with(option + "="))
                ++value.offset;
            else if (!argv[place].starts_with(option) || option.size() > 2 || programIn(argv[program]) == "openssl")
                continue;
            if (usage.kind == SecretUsage::UserAndPass) {
                const size_t separator = argv[value.place].find_first_of(":%", value.offset);
                value.offset = separator == std::string::npos ? argv[value.place].size() : separator + 1;
            }
            found.push_back(value);
        }
    }
}

/// The secret of "-H 'Cookie: a=1; b=2'" or "env 'TOKEN=a b'", where the quotes cannot be holding a script.
void findInNamedValues(const std::vector<std::string> &argv, std::vector<SecretArgument> &found)
{
    static const RE2 header(R"(([\w-]+):\s*(.*))", RE2::Latin1);
    static const RE2 assignment(R"((?s)((?:--[\w-]+=)?(?:--?)?([\w.-]+)=).*)", RE2::Latin1);
    bool takesAssignments = false;
    bool startsContainers = false;
    for (size_t place = 1; place < argv.size(); ++place) {
        const std::string_view before = programIn(argv[place - 1]);
        const std::string &word = argv[place];
        startsContainers = startsContainers || before == "docker" || before == "podman";
        takesAssignments =
            before == "env" || before == "export" || (takesAssignments && contains(argv[place - 1], "="));
        const bool isVariable = takesAssignments || word.starts_with("--") || before == "--env"
                                || before == "--build-arg" || (startsContainers && before == "-e");
        std::string name;
        std::string part;
        if ((before == "-H" || before == "--header") && RE2::FullMatch(word, header, &name, &part)
            && isSecretName(name))
            found.push_back({place, word.size() - part.size()});
        else if (isVariable && RE2::FullMatch(word, assignment, &part, &name) && isSecretName(name))
            found.push_back({place, part.size()});
        else if ((before == "-b" || before == "--cookie") && programIn(argv.front()) == "curl" && contains(word, "="))
            found.push_back({place});
    }
}

} // namespace

bool mayHaveSecretSigns(std::string_view text)
{
    static const RE2 hints(
        [] {
            std::string pattern = R"((?i)pass|secret|token|credential|key|auth|cookie|pat\b|sig\b|signature|pw|://)"
                                  "|identified|sudo|kinit|cryptsetup";
            for (const SecretUsage &usage : secretUsages)
                pattern += R"(|\b(?:)" + replacedAll(usage.programs, " ", "|") + R"()\b)";
            return pattern;
        }(),
        RE2::Latin1);
    return RE2::PartialMatch({text.data(), text.size()}, hints);
}

bool isSecretName(std::string_view name)
{
    static const RE2 telling(R"(passw(or)?d|passphrase|secret|token|credential|(api|access|private|account|license)key)"
                             R"(|(^|_)(pass|auth|authorization|cookie|pat|key|sig|signature)$|_pwd?$|pgpass)"
                             R"(|(api|access|private)_key)",
                             RE2::Latin1);
    static const RE2 harmless(R"(tokeniz|secretar|^(no|with|ask|use|show|skip|print|has|is)_)"
                              R"(|_(file|path|dir|stdin|name|length|len|count|limit|budget|size|type|ttl|env)$)"
                              R"(|(^|_)(max|min|num|n|total|input|output|prompt|completion)_(\w+_)?tokens?$|^tokens_)"
                              R"(|(^|_)(public|primary|foreign|sort|partition|cache)_key$)",
                              RE2::Latin1);
    // "AccountKey", "account-key" and "ACCOUNT_KEY" all become "account_key".
    std::string words;
    char previous = '\0';
    for (const char c : name.substr(std::min(name.find_first_not_of('-'), name.size()))) {
        if (c >= 'A' && c <= 'Z' && previous >= 'a' && previous <= 'z')
            words += '_';
        words += c == '-' || c == '.' ? '_' : c;
        previous = c;
    }
    words = lowercase(words);
    return (RE2::PartialMatch(words, telling) || RE2::PartialMatch(replacedAll(words, "pass_", "pass"), telling))
           && !RE2::PartialMatch(words, harmless);
}

std::vector<SecretArgument> secretArgumentsIn(const std::vector<std::string> &argv)
{
    static const auto byProgram = [] {
        std::multimap<std::string, const SecretUsage *, std::less<>> all;
        for (const SecretUsage &usage : secretUsages) {
            for (const std::string &program : split(usage.programs, ' '))
                all.emplace(program, &usage);
        }
        return all;
    }();

    std::vector<SecretArgument> found;
    // A program may stand anywhere, as after "sudo" or "docker exec db". Each counts once, to keep the time linear.
    std::vector<const SecretUsage *> tried;
    for (size_t place = 0; place < argv.size(); ++place) {
        for (auto [one, end] = byProgram.equal_range(programIn(argv[place])); one != end; ++one) {
            if (std::ranges::count(tried, one->second) == 0)
                findByUsage(*tried.emplace_back(one->second), argv, place, found);
        }
    }
    // As in "npm config set NAME VALUE" and "git config NAME VALUE".
    const auto setsOne = [](const std::string &word) { return word == "config" || word == "configure"; };
    if (const size_t count = argv.size(); count >= 4 && std::any_of(argv.begin(), argv.end() - 2, setsOne)
                                          && !argv[count - 2].starts_with('-') && !contains(argv[count - 2], "=")
                                          && !argv.back().starts_with('-') && isSecretName(argv[count - 2])
                                          && argv[count - 2] != "credential.helper")
        found.push_back({count - 1});
    findInNamedValues(argv, found);
    return found;
}

bool readsSecretFromInput(const std::vector<std::string> &argv)
{
    static const RE2 readers(R"( --(with-token|with-api-key|(password|token|passphrase)-stdin|passphrase-fd[ =]0) )"
                             R"(|[ /](sudo( -\w+)* (-\w*S\w*|--stdin)|chpasswd|smbpasswd|kinit|htpasswd -\w*i\w*)"
                             R"(|vault login|cryptsetup|secret-tool store|secret (set|create|put)|secrets create) )"
                             R"(|^ (sudo )?passwd )",
                             RE2::Latin1);
    return RE2::PartialMatch(" " + joined(argv, " ") + " ", readers);
}

} // namespace sandpiper
