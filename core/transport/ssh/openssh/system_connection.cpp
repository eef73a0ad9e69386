#include "core/transport/ssh/openssh/system_connection.h"

#include "core/base/text.h"
#include "core/transport/ssh/packet_stream.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

namespace sandpiper::ssh {
namespace {

enum ControlMessage : std::uint32_t {
    Hello = 0x00000001,
    NewSession = 0x10000002,
    AreYouAlive = 0x10000004,
    OpenForward = 0x10000006,
    Agreed = 0x80000001,
    SessionExited = 0x80000004,
    Alive = 0x80000005,
    SessionOpened = 0x80000006,
};

constexpr std::uint32_t controlVersion = 4;
constexpr std::uint32_t onlyRequest = 1;
constexpr std::uint32_t localForward = 1;
constexpr std::uint32_t noEscapeCharacter = 0xffffffff;
constexpr std::uint32_t socketInsteadOfPort = 0xfffffffe;

/// The master stops reading only when its connection has ended.
Result<void> sentToMaster(const Result<void> &sent, const Call &call)
{
    if (sent)
        return {};
    SP_TRY(call.check());
    return connectionLost();
}

/// One request to the master. A session lasts as long as the conversation that asked for it.
class Conversation
{
public:
    static Result<std::unique_ptr<Conversation>> begin(const Master &master, const BinaryWriter &request,
                                                       const Call &call)
    {
        Result<Descriptor> socket = connectToSocket(master.controlSocket());
        if (!socket)
            return connectionLost();
        auto conversation = std::make_unique<Conversation>(std::move(*socket));
        const std::string hello = BinaryWriter().uint32(Hello).uint32(controlVersion).packet();
        SP_TRY(sentToMaster(writeAll(conversation->socket(), hello + request.packet(), call), call));
        SP_TRY(conversation->next(call));
        return conversation;
    }

    explicit Conversation(Descriptor socket)
        : m_socket(std::move(socket))
        , m_answers(m_socket.get())
    {}

    int socket() const { return m_socket.get(); }
    Result<BinaryReader> next(const Call &call) { return m_answers.next(call); }

private:
    Descriptor m_socket;
    PacketStream m_answers;
};

void setTerminalSize(const Descriptor &terminal, TerminalSize size)
{
    const winsize window{static_cast<unsigned short>(size.rows), static_cast<unsigned short>(size.columns), 0, 0};
    ioctl(terminal.get(), TIOCSWINSZ, &window);
}

void changeModes(const Descriptor &terminal, void (*change)(termios *))
{
    termios modes{};
    tcgetattr(terminal.get(), &modes);
    change(&modes);
    tcsetattr(terminal.get(), TCSANOW, &modes);
}

/// ssh learns a shell's size and modes from the terminal that it reads.
Result<SocketPair> makeKeyboard(TerminalSize size)
{
    SocketPair pair{Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK))};
    if (pair.ours && unlockpt(pair.ours.get()) == 0)
        pair.theirs = Descriptor(ioctl(pair.ours.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!pair.theirs)
        return failSystem("Could not make a terminal", errno);
    setTerminalSize(pair.ours, size);
    changeModes(pair.theirs, [](termios *modes) { modes->c_iflag |= IUTF8; });
    return pair;
}

class SystemConnection final : public Connection, public std::enable_shared_from_this<SystemConnection>
{
public:
    explicit SystemConnection(Master master)
        : m_master(std::move(master))
    {}

    Result<void> check() const override
    {
        if (!m_master.process.exitCode())
            return {};
        const std::vector<std::string> said = split(m_master.process.errors(), '\n');
        return connectionLost(said.empty() ? "" : printable(said.back()));
    }

    Result<std::unique_ptr<Program>> start(const ProgramRequest &request, const Call &call) override;

    /// ssh 9.2 reaches a remote socket only from a socket of its own. That one is in the master's private folder.
    Result<Descriptor> tunnel(const TunnelEnd &end, const Call &call) override
    {
        const std::string placement = m_master.folder.file(fingerprint(end.text()));
        BinaryWriter request;
        request.uint32(OpenForward).uint32(onlyRequest).uint32(localForward);
        request.string(placement).uint32(socketInsteadOfPort);
        request.string(end.place).uint32(end.port == 0 ? socketInsteadOfPort : end.port);
        // Asking for a forwarding that exists changes nothing.
        const auto conversation = SP_TRY(Conversation::begin(m_master, request, call));
        if (SP_TRY(conversation->next(call)).uint32() != Agreed)
            return fail(ErrorKind::Failed, "ssh could not forward " + printable(end.text()) + ".");
        return connectToSocket(placement);
    }

    bool answers(const Call &call) const
    {
        const auto asked = Conversation::begin(m_master, BinaryWriter().uint32(AreYouAlive).uint32(onlyRequest), call);
        return asked && (*asked)->next(call).map([](BinaryReader answer) { return answer.uint32(); }) == Alive;
    }

    void announceResize() const { m_master.process.signal(SIGWINCH); }

private:
    Master m_master;
};

class SystemProgram final : public Program
{
public:
    SystemProgram(std::shared_ptr<SystemConnection> connection, ProgramStreams streams,
                  std::unique_ptr<Conversation> conversation)
        : m_connection(std::move(connection))
        , m_streams(std::move(streams))
        , m_conversation(std::move(conversation))
    {}

    const ProgramStreams &streams() const override { return m_streams; }

    void resize(TerminalSize size) override
    {
        setTerminalSize(m_streams.input, size);
        m_connection->announceResize();
    }

    Result<int> exitCode(const Call &call) override
    {
        // ssh passes on no signal's name, and gives this code itself for a program that a signal ended.
        constexpr int endedBySignal = 255;
        while (!m_exitCode) {
            Result<BinaryReader> message = m_conversation->next(call);
            if (failedWith(message, ErrorKind::Unreachable)) {
                if (!m_connection->answers(Call().within(2s)))
                    return connectionLost();
                m_exitCode = endedBySignal;
            } else if (!message) {
                return Failure(message.error());
            } else if (message->uint32() == SessionExited) {
                message->uint32(); // Which session.
                m_exitCode = static_cast<int>(message->uint32());
            }
        }
        return *m_exitCode;
    }

private:
    std::shared_ptr<SystemConnection> m_connection;
    ProgramStreams m_streams;
    std::unique_ptr<Conversation> m_conversation;
    std::optional<int> m_exitCode;
};

Result<std::unique_ptr<Program>> SystemConnection::start(const ProgramRequest &request, const Call &call)
{
    const bool isShell = request.kind == ProgramRequest::Kind::Shell;
    const bool isSftp = request.kind == ProgramRequest::Kind::Sftp;
    StreamPairs pairs = SP_TRY(makeStreamPairs(request));
    if (!pairs.theirs.errors)
        pairs.theirs.errors = Descriptor(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    if (isShell) {
        SocketPair keyboard = SP_TRY(makeKeyboard(request.size));
        pairs.ours.input = std::move(keyboard.ours);
        pairs.theirs.input = std::move(keyboard.theirs);
    }

    BinaryWriter message;
    message.uint32(NewSession).uint32(onlyRequest).string("");
    // Neither X11 nor the agent is forwarded.
    message.uint32(isShell).uint32(0).uint32(0).uint32(isSftp).uint32(noEscapeCharacter);
    message.string(terminalType).string(isSftp ? "sftp" : request.command);
    for (const auto &[name, value] : m_master.variables)
        message.string(name + "=" + value);
    std::unique_ptr<Conversation> conversation = SP_TRY(Conversation::begin(m_master, message, call));
    for (const Descriptor *stream : {&pairs.theirs.input, &pairs.theirs.output, &pairs.theirs.errors})
        SP_TRY(sentToMaster(sendDescriptor(conversation->socket(), stream->get(), call), call));
    if (SP_TRY(conversation->next(call)).uint32() != SessionOpened)
        return noRoomForPrograms();
    if (isShell)
        changeModes(pairs.theirs.input, cfmakeraw);
    return std::make_unique<SystemProgram>(shared_from_this(), std::move(pairs.ours), std::move(conversation));
}

} // namespace

std::shared_ptr<Connection> useMaster(Master master)
{
    return std::make_shared<SystemConnection>(std::move(master));
}

} // namespace sandpiper::ssh
