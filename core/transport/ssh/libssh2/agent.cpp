#include "core/transport/ssh/libssh2/agent.h"

#include "core/transport/sockets.h"
#include "core/transport/ssh/packet_stream.h"

namespace sandpiper::ssh {
namespace {

enum AgentMessage : std::uint8_t { AskForKeys = 11, KeysAnswer = 12, AskToSign = 13, SignatureAnswer = 14 };
enum AgentFlag : std::uint8_t { NoFlag = 0, RsaWithSha256 = 2, RsaWithSha512 = 4 };

} // namespace

Result<std::vector<PublicKey>> Agent::keys(const Call &call) const
{
    const std::string answer = SP_TRY(ask(BinaryWriter().byte(AskForKeys).packet(), KeysAnswer, call.within(5s)));
    BinaryReader reader(answer);
    std::vector<PublicKey> all;
    for (std::uint32_t left = reader.uint32(); left > 0 && !reader.rest().empty(); --left) {
        all.push_back({std::string(reader.string())});
        reader.string(); // Its comment.
    }
    return all;
}

Result<std::string> Agent::sign(const PublicKey &key, const std::string &algorithm, std::string_view bytes,
                                const Call &call) const
{
    AgentFlag flag = NoFlag;
    if (algorithm.starts_with("rsa-sha2-"))
        flag = algorithm.ends_with("512") ? RsaWithSha512 : RsaWithSha256;
    const std::string request = BinaryWriter().byte(AskToSign).string(key.blob).string(bytes).uint32(flag).packet();
    const std::string answer = SP_TRY(ask(request, SignatureAnswer, call));
    BinaryReader signature(BinaryReader(answer).string());
    if (signature.string() != algorithm)
        return fail(ErrorKind::Denied, "The agent cannot sign with " + algorithm + ".");
    return std::string(signature.string());
}

Result<std::string> Agent::ask(const std::string &packet, std::uint8_t expected, const Call &call) const
{
    const Descriptor socket = SP_TRY(connectToSocket(m_socket));
    SP_TRY(writeAll(socket.get(), packet, call));
    PacketStream answers(socket.get());
    BinaryReader answer = SP_TRY(answers.next(call));
    if (answer.byte() != expected)
        return fail(ErrorKind::Denied, "The agent refused.");
    return std::string(answer.rest());
}

} // namespace sandpiper::ssh
