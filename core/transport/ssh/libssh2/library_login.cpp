#include "core/transport/ssh/libssh2/library_login.h"

#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/transport/ssh/packet_stream.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace sandpiper::ssh {
namespace {

const std::string keyMethod = "publickey";
const std::string challengeMethod = "keyboard-interactive";
const std::string passwordMethod = "password";

struct Identity
{
    std::optional<PublicKey> key; ///< Unknown for a PEM file with no .pub beside it.
    std::string file;             ///< Empty for a key that only the agent has.
    bool isInAgent = false;
};

/// Copies bytes into memory that libssh2 will free.
char *copyForLibrary(std::string_view bytes)
{
    auto *copy = static_cast<char *>(std::calloc(bytes.size() + 1, 1));
    bytes.copy(copy, bytes.size());
    return copy;
}

LIBSSH2_USERAUTH_KBDINT_RESPONSE_FUNC(answerChallenge)
{
    const auto text = [](const auto *start, size_t length) {
        return start ? std::string(reinterpret_cast<const char *>(start), length) : std::string();
    };
    const LibrarySession &session = *static_cast<LibrarySession *>(*abstract);
    const std::string preamble = text(name, name_len) + "\n" + text(instruction, instruction_len);
    for (int place = 0; place < num_prompts; ++place) {
        const auto &prompt = prompts[place];
        const std::string answer = session.onChallenge(preamble, text(prompt.text, prompt.length), prompt.echo != 0);
        responses[place].text = copyForLibrary(answer);
        responses[place].length = answer.size();
    }
}

class Login
{
public:
    Login(LibrarySession &session, const Settings &settings, const DialContext &context, const Call &call)
        : m_session(session)
        , m_settings(settings)
        , m_context(context)
        , m_call(call)
        , m_user(settings.user())
        , m_agent(settings.agentSocket(context.environment))
    {}

    Result<std::string> run()
    {
        SP_TRY(askForMethods());
        for (std::string method; !isIn() && !(method = nextMethod()).empty();) {
            m_spent.insert(method);
            SP_TRY(method == keyMethod ? tryKeys() : tryTyping(method));
        }
        if (isIn())
            return m_user + (m_used.empty() ? ", with no credential" : ", with " + joined(m_used, " and "));
        m_notes.insert(m_notes.begin(), "It accepts " + printable(joined(m_offered, ", ")) + ".");
        const bool takesTyping = isOffered(passwordMethod) || isOffered(challengeMethod);
        return loginRefused(m_settings, joined(m_notes, " "), !m_context.ask && (takesTyping || m_hasLockedKey));
    }

private:
    bool isIn() const { return libssh2_userauth_authenticated(m_session.handle()) != 0; }
    bool isOffered(const std::string &method) const { return std::ranges::count(m_offered, method) > 0; }

    /// This is also the only way to learn that a method has worked but that the server wants another as well.
    Result<void> askForMethods()
    {
        const char *methods = nullptr;
        m_session.finish([&] {
            methods = libssh2_userauth_list(m_session.handle(), m_user.c_str(), m_user.size());
            return methods || isIn() ? 0 : libssh2_session_last_errno(m_session.handle());
        });
        if (!methods && !isIn())
            return m_session.broken();
        m_offered = split(methods ? methods : "", ',');
        return {};
    }

    std::string nextMethod() const
    {
        const std::map<std::string, std::string> switches = {{keyMethod, "pubkeyauthentication"},
                                                             {challengeMethod, "kbdinteractiveauthentication"},
                                                             {passwordMethod, "passwordauthentication"}};
        std::vector<std::string> order = split(m_settings.value("preferredauthentications"), ',');
        if (order.empty())
            order = {keyMethod, challengeMethod, passwordMethod};
        const auto next = std::ranges::find_if(order, [&](const std::string &method) {
            return switches.contains(method) && m_settings.isOn(switches.at(method)) && isOffered(method)
                   && !m_spent.contains(method);
        });
        return next == order.end() ? std::string() : *next;
    }

    /// Returns the identities in ssh's order: configured keys that the agent has, its other keys, and then the
    /// remaining files.
    Result<std::vector<Identity>> identities()
    {
        std::vector<PublicKey> inAgent = m_agent.keys(m_call).value_or(std::vector<PublicKey>());
        std::vector<Identity> all;
        for (const std::string &setting : m_settings.values("identityfile")) {
            const std::string file = SP_TRY(m_settings.asPath(setting));
            const std::optional<PublicKey> key = publicKeyOf(file);
            if (key || fileExists(file))
                all.push_back({key, file, key && std::erase(inAgent, *key) > 0});
        }
        auto place = std::ranges::stable_partition(all, &Identity::isInAgent).begin();
        for (const PublicKey &key : inAgent) {
            if (!m_settings.isOn("identitiesonly"))
                place = std::next(all.insert(place, {key, {}, true}));
        }
        return all;
    }

    Result<void> tryKeys()
    {
        std::vector<Identity> all = SP_TRY(identities());
        size_t offered = 0;
        for (; offered < all.size() && !isIn() && isOffered(keyMethod); ++offered)
            SP_TRY(tryKey(all[offered]));
        if (isIn() || !isOffered(keyMethod))
            return {};

        if (isOffered("gssapi-with-mic") && m_settings.isOn("gssapiauthentication"))
            m_beyondLibrary = "The log-in may use Kerberos.";
        if (!m_beyondLibrary.empty())
            return fail(ErrorKind::Unsupported, m_beyondLibrary);
        m_notes.push_back(offered == 0 ? "There is no key to offer." : counted(offered, "key") + " did not work.");
        return {};
    }

    Result<void> tryKey(Identity &identity)
    {
        if (!identity.key)
            identity.key = keepingGoing(unlock(identity)).value_or(Keyring::Unlocked{m_agent}).key;
        SP_TRY(m_session.check());
        if (identity.key->blob.empty())
            return {};
        if (identity.key->family().empty()) {
            m_beyondLibrary = "The log-in uses a key of the type " + printable(identity.key->type()) + ".";
            return {};
        }
        // Before 1.11, libssh2 cannot name a signature algorithm other than the key's type, as RFC 8332 requires.
        if (identity.key->family() == "RSA" && !libssh2_version(0x010b00)) {
            m_beyondLibrary = "The log-in may use an RSA key, which needs libssh2 1.11.";
            return {};
        }
        if (std::ranges::none_of(acceptedAlgorithms(),
                                 [&](const std::string &name) { return familyOf(name) == identity.key->family(); }))
            return {};

        const std::string &blob = identity.key->blob;
        bool hasSigned = false;
        m_sign = [&](std::string_view bytes) -> Result<std::string> {
            const std::string algorithm = algorithmOfRequest(bytes);
            if (std::ranges::count(acceptedAlgorithms(), algorithm) == 0)
                return fail(ErrorKind::Conflict,
                            "Your configuration does not allow signing with " + printable(algorithm) + ".");
            const Agent agent = identity.isInAgent ? m_agent : SP_TRY(unlock(identity)).agent;
            Result<std::string> signature = agent.sign(*identity.key, algorithm, bytes, m_call);
            hasSigned = signature.has_value();
            return signature;
        };
        void *self = this;
        m_session.finish([&] {
            return libssh2_userauth_publickey(m_session.handle(), m_user.c_str(),
                                              reinterpret_cast<const unsigned char *>(blob.data()), blob.size(), &sign,
                                              &self);
        });
        SP_TRY(m_session.check());
        if (!hasSigned)
            return {};
        m_used.push_back(identity.isInAgent ? "the agent's " + identity.key->family() + " key"
                                            : "the key " + printable(identity.file));
        return isIn() ? Result<void>() : askForMethods();
    }

    std::vector<std::string> acceptedAlgorithms() const
    {
        // The keyword had another name before OpenSSH 8.5.
        return split(m_settings.value("pubkeyacceptedalgorithms") + m_settings.value("pubkeyacceptedkeytypes"), ',');
    }

    /// Reads the algorithm that libssh2 has chosen from the request that is to be signed (RFC 4252, section 7).
    static std::string algorithmOfRequest(std::string_view bytes)
    {
        BinaryReader request(bytes);
        request.string();
        request.byte();
        for (int field = 0; field < 3; ++field)
            request.string();
        request.byte();
        return std::string(request.string());
    }

    static int sign(LIBSSH2_SESSION *, unsigned char **signature, size_t *length, const unsigned char *bytes,
                    size_t count, void **self)
    {
        Login &login = *static_cast<Login *>(*self);
        const Result<std::string> made =
            login.keepingGoing(login.m_sign({reinterpret_cast<const char *>(bytes), count}));
        if (!made)
            return -1;
        *signature = reinterpret_cast<unsigned char *>(copyForLibrary(*made));
        *length = made->size();
        return 0;
    }

    Result<Keyring::Unlocked> unlock(const Identity &identity)
    {
        Result<Keyring::Unlocked> unlocked =
            m_context.keyring.unlock(identity.file, m_settings.address().host, m_context.ask, m_call);
        m_hasLockedKey = m_hasLockedKey || failedWith(unlocked, ErrorKind::Conflict);
        return unlocked;
    }

    /// A key that cannot be used is only noted, but the operator's "Cancel" ends it all.
    template <typename T>
    Result<T> keepingGoing(Result<T> outcome)
    {
        if (failedWith(outcome, ErrorKind::Cancelled))
            m_session.abandon(loginCancelled(m_settings).value());
        else if (!outcome)
            m_notes.push_back(outcome.error().message);
        return outcome;
    }

    Result<void> tryTyping(const std::string &method)
    {
        // Behind different jump hosts, one address is different machines.
        const std::string account = m_settings.destination() + m_session.hostKey().fingerprint();
        std::optional<std::string> kept = m_context.keyring.password(account);
        const int tries = m_settings.number("numberofpasswordprompts", 3);
        for (int typed = 0; (kept || (m_context.ask && typed < tries)) && isOffered(method);) {
            std::optional<std::string> password;
            bool wasChallenged = false;
            bool wasTyped = false;
            m_session.onChallenge = [&](std::string_view preamble, std::string_view prompt, bool isShown) {
                // One-time codes are no use twice, so only what is plainly the password is kept.
                const bool isPassword = trimmed(prompt) == "Password:";
                wasChallenged = true;
                wasTyped = wasTyped || !(isPassword && kept);
                std::string answer = isPassword && kept ? *kept : ask(preamble, prompt, isShown, typed > 0);
                if (isPassword)
                    password = answer;
                return answer;
            };
            attempt(method);
            m_session.onChallenge = {};
            SP_TRY(m_session.check());
            if (!wasChallenged)
                return {};

            // Asking counts against the server's MaxAuthTries, so it is done only if no key has used any of those.
            if (!isIn() && typed == 0 && !isOffered(keyMethod))
                SP_TRY(askForMethods());
            const bool hasWorked = isIn() || !isOffered(method);
            if (password)
                m_context.keyring.keepPassword(account, hasWorked ? password : std::nullopt);
            if (hasWorked) {
                m_used.emplace_back(method == passwordMethod ? "a password" : "answers to its questions");
                return {};
            }
            kept.reset();
            typed += wasTyped ? 1 : 0;
        }
        return {};
    }

    void attempt(const std::string &method)
    {
        if (method == challengeMethod) {
            m_session.finish([this] {
                return libssh2_userauth_keyboard_interactive_ex(m_session.handle(), m_user.c_str(), m_user.size(),
                                                                &answerChallenge);
            });
            return;
        }
        const std::string password = m_session.onChallenge({}, "Password:", false);
        m_session.finish([&] {
            return libssh2_userauth_password_ex(m_session.handle(), m_user.c_str(), m_user.size(), password.c_str(),
                                                password.size(), nullptr);
        });
    }

    /// If there is no answer the session is abandoned, so that the empty one is never sent.
    std::string ask(std::string_view preamble, std::string_view prompt, bool isShown, bool isRetry)
    {
        if (!m_context.ask)
            m_session.abandon(loginRefused(m_settings, printable(trimmed(prompt)), true).value());
        if (!m_session.check())
            return {};
        const std::string text =
            std::string(isRetry ? "That was not accepted.\n" : "") + std::string(trimmed(preamble));
        const Question question{isShown ? Question::Kind::Text : Question::Kind::Secret,
                                "Log in to " + m_settings.destination(),
                                std::string(trimmed(std::string(trimmed(text)) + "\n" + std::string(prompt)))};
        return keepingGoing(m_context.ask(question, m_call)).value_or("");
    }

    LibrarySession &m_session;
    const Settings &m_settings;
    const DialContext &m_context;
    const Call &m_call;
    std::string m_user;
    Agent m_agent;
    std::function<Result<std::string>(std::string_view bytes)> m_sign;
    std::vector<std::string> m_offered;
    std::set<std::string> m_spent;
    std::vector<std::string> m_used;
    std::vector<std::string> m_notes;
    std::string m_beyondLibrary;
    bool m_hasLockedKey = false;
};

} // namespace

Result<std::string> logIn(LibrarySession &session, const Settings &settings, const DialContext &context,
                          const Call &call)
{
    Result<std::string> outcome = Login(session, settings, context, call).run();
    // Trying again by itself would only add to the failures that get an address banned.
    if (failedWith(outcome, ErrorKind::Unreachable) && contains(outcome.error().detail, "Too many authentication"))
        return fail(ErrorKind::Denied, settings.destination() + " ended the log-in after too many tries.", {},
                    "If your agent has many keys, name the right one with IdentityFile and IdentitiesOnly.");
    return outcome;
}

Failure loginRefused(const Settings &settings, const std::string &detail, bool lacksSomeoneToAsk)
{
    return fail(ErrorKind::Denied, "Logging in to " + settings.destination() + " was refused.", detail,
                lacksSomeoneToAsk
                    ? "Sandpiper cannot prompt you here: use a terminal, or add the key to your agent."
                    : "Check the user name, and the password or that your key is among its authorized_keys.");
}

Failure loginCancelled(const Settings &settings)
{
    return fail(ErrorKind::Denied, "Logging in to " + settings.destination() + " was cancelled.", {},
                "Reconnect to see the question again.");
}

} // namespace sandpiper::ssh
