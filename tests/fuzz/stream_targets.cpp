// Protocols that we frame ourselves.

#include "core/backends/engine/api/frames.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/gateway/key_request.h"
#include "core/gateway/proxy_request.h"
#include "core/transport/line_reader.h"
#include "core/transport/ssh/sftp/sftp.h"
#include "core/transport/tar.h"
#include "tests/fuzz/targets.h"

#include <algorithm>
#include <sys/socket.h>

namespace sandpiper::fuzz {
namespace {

/// A few bytes at a time, so that frames are split.
ByteSource inPieces(const std::string &bytes)
{
    return [source = Content::of(bytes).source()](std::span<char> buffer, const Call &call) {
        return source(buffer.first(std::min<size_t>(buffer.size(), 7)), call);
    };
}

bool readEngineFrames(const std::string &input)
{
    std::string output;
    const ByteSink collect = collectInto(output, SIZE_MAX);
    ignoreFailure(engine::FrameSplitter(collect, collect).drain(inPieces(input), {}));
    require(output.size() <= input.size());
    return !output.empty();
}

bool readLines(const std::string &input)
{
    LineReader lines(inPieces(input), input.size());
    std::string again;
    while (const std::optional<std::string> line = lines.next({}).value())
        again += *line + '\n';
    require(input.starts_with(again));
    return !again.empty();
}

bool readTar(const std::string &input)
{
    const Call call;
    TarReader reader(Content::of(input).source(), call);
    int members = 0;
    for (; reader.next().value_or(std::nullopt); ++members) {
        std::string contents;
        ignoreFailure(pump(reader.contents(), collectInto(contents, mebibyte), call));
    }
    return members > 0;
}

std::string smallTar()
{
    std::string bytes;
    const ByteSource source = tarOfOneFile({{.name = "a", .type = FileType::File, .size = 2}}, Content::of("hi"));
    require(pump(source, collectInto(bytes, mebibyte), {}).has_value());
    return bytes;
}

/// Has said all that it will before it is asked anything.
class RecordedProgram final : public ssh::Program
{
public:
    explicit RecordedProgram(const std::string &output)
        : m_pairs(ssh::makeStreamPairs({ssh::ProgramRequest::Kind::Sftp}).value())
    {
        ignoreFailure(writeAll(m_pairs.theirs.output.get(), output, Call().within(100ms)));
        shutdown(m_pairs.theirs.output.get(), SHUT_WR);
    }

    [[nodiscard]] const ssh::ProgramStreams &streams() const override { return m_pairs.ours; }
    void resize(TerminalSize) override {}
    Result<int> exitCode(const Call &) override { return 0; }

private:
    ssh::StreamPairs m_pairs;
};

bool readSftp(const std::string &input)
{
    const Call call = Call().within(1s);
    const auto channel = ssh::SftpChannel::open(std::make_unique<RecordedProgram>(input), call);
    if (!channel)
        return false;
    const std::vector<FileEntry> entries = sftp::list(**channel, "/", call).value_or(Listing()).entries;
    require(std::ranges::all_of(entries, [](const FileEntry &entry) { return path::isPlainName(entry.name); }));
    std::string contents;
    ignoreFailure(sftp::read(**channel, "/a", 5, 0, 100, collectInto(contents, mebibyte), call));
    require(contents.size() <= 100);
    return !entries.empty();
}

std::string sftpAnswers()
{
    using enum ssh::SftpMessage;
    const auto answer = [](ssh::SftpMessage type, std::uint32_t id) {
        return BinaryWriter().byte(static_cast<std::uint8_t>(type)).uint32(id);
    };
    constexpr std::uint32_t sizeAndMode = 5;
    constexpr std::uint32_t idOfClosing = 5;
    std::string all =
        answer(Version, 3).packet() + answer(Handle, 0).string("h").packet()
        + answer(Names, 1).uint32(1).string("a").string("").uint32(sizeAndMode).uint64(5).uint32(0100644).packet();
    for (std::uint32_t id = 2; id < 24; ++id)
        all += answer(Status, id).uint32(id == idOfClosing ? 0 : 1).string("").string("").packet();
    return all;
}

bool readProxyRequest(const std::string &head)
{
    const Result<ProxyRequest> request = ProxyRequest::parse(head);
    if (request)
        require(request->destination.port && Destination::parse(request->destination.text()));
    return request.has_value();
}

bool readKeyRequest(const std::string &head)
{
    const auto request = gateway::KeyRequest::parse(head, {"K", "https://model.test/v1", "\1key"});
    if (!request)
        return false;
    // The key cannot be moved into a body, or to another address.
    require(request->head.find("\r\n\r\n") == request->head.size() - 4);
    require(request->head.substr(request->head.find(' ')).starts_with(" /v1"));
    return true;
}

} // namespace

Targets streamTargets()
{
    using namespace std::string_literals;
    return {
        {"engine-frames", {readEngineFrames, {"\1\0\0\0\0\0\0\3out\2\0\0\0\0\0\0\3err"s}}},
        {"key-request",
         {readKeyRequest, {"POST /keys/K/a?b HTTP/1.1\r\nX-Api-Key: sandpiper-placeholder-not-a-real-key\r\nHost: h"}}},
        {"lines", {readLines, {"one\r\n\ntwo"}}},
        {"proxy-request",
         {readProxyRequest,
          {"CONNECT [::1]:443 HTTP/1.1\r\n\r\n", "GET http://a.example:80/b HTTP/1.1\r\nHost: a.example\r\n\r\n"}}},
        {"sftp", {readSftp, {sftpAnswers()}}},
        {"tar", {readTar, {smallTar()}}},
    };
}

} // namespace sandpiper::fuzz
