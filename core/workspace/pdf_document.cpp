#include "core/workspace/pdf_document.h"

#include "core/base/system/child_process.h"
#include "core/base/text.h"
#include "core/workspace/transfer.h"

#include <fmt/format.h>

namespace sandpiper {
namespace {

constexpr std::string_view pdfCopyName = "document.pdf";
constexpr Milliseconds maxRenderingTime = 15s;
constexpr int renderedPixels = 1600;

// In KiB of address space, and in blocks of 512 bytes written.
constexpr const char *withinLimits = R"sh(ulimit -v 1048576 && ulimit -f 65536 && ulimit -c 0 && exec "$@")sh";

Result<std::string> runPoppler(const std::string &program, std::vector<std::string> argv, const Call &call)
{
    const std::optional<std::string> found = Environment::ofThisProcess().findProgram(program);
    if (!found)
        return fail(ErrorKind::Unsupported, "Showing a PDF needs " + program + ".", {}, "Install poppler-utils.");
    argv.insert(argv.begin(), {"/bin/sh", "-c", withinLimits, "sandpiper", *found});
    const Result<ProgramOutput> ran = runForOutput(argv, {}, Environment(), call.within(maxRenderingTime));
    if (failedWith(ran, ErrorKind::TimedOut))
        return fail(ErrorKind::TooLarge,
                    "This PDF takes more than " + formatAge(maxRenderingTime) + " to draw, so it is not shown.");
    if (SP_TRY(ran).exitCode != 0)
        return fail(ErrorKind::Malformed, "This PDF is damaged, locked or needs too much memory.",
                    ran->errors.substr(0, ran->errors.find('\n')));
    return ran->output;
}

} // namespace

Result<PdfDocument> PdfDocument::fetch(Files &files, const std::string &file, const Call &call)
{
    return take([&](const ByteSink &sink) { return files.read(file, maxSize + 1, sink, call); }, call);
}

Result<PdfDocument> PdfDocument::of(std::string_view bytes, const Call &call)
{
    return take([bytes](const ByteSink &sink) { return sink(bytes); }, call);
}

Result<PdfDocument> PdfDocument::take(const ByteProducer &send, const Call &call)
{
    PdfDocument document;
    document.m_folder = std::make_shared<ScratchFolder>(SP_TRY(ScratchFolder::make()));
    const std::string copy = document.m_folder->file(pdfCopyName);
    std::uint64_t received = 0;
    SP_TRY(saveFile(copy, Overwrite::No, [&](const ByteSink &sink) {
        return send([&](std::string_view bytes) {
            received += bytes.size();
            return sink(bytes);
        });
    }));
    if (received > maxSize)
        return fail(ErrorKind::TooLarge, "This PDF is larger than the " + formatSize(maxSize) + " that can be shown.");

    // The last such line counts, because the title, which comes before it, is the file's own text.
    constexpr std::string_view countLabel = "Pages:";
    for (const std::string &line : split(SP_TRY(runPoppler("pdfinfo", {copy}, call)), '\n')) {
        if (line.starts_with(countLabel))
            document.m_pageCount = parseInteger<int>(trimmed(line.substr(countLabel.size()))).value_or(0);
    }
    if (document.m_pageCount < 1)
        return fail(ErrorKind::Malformed, "This PDF has no pages.");
    return document;
}

Result<std::string> PdfDocument::renderPage(int page, const Call &call) const
{
    const ScratchFolder output = SP_TRY(ScratchFolder::make());
    const std::string number = std::to_string(page);
    SP_TRY(runPoppler("pdftoppm",
                      {"-png", "-singlefile", "-f", number, "-l", number, "-scale-to", std::to_string(renderedPixels),
                       m_folder->file(pdfCopyName), output.file("page")},
                      call));
    return readFile(output.file("page.png"), 32 * mebibyte);
}

Result<std::string> PdfDocument::text(const Call &call) const
{
    const ScratchFolder output = SP_TRY(ScratchFolder::make());
    SP_TRY(runPoppler("pdftotext", {"-enc", "UTF-8", m_folder->file(pdfCopyName), output.file("text")}, call));
    const std::string pages = SP_TRY(readFile(output.file("text"), 32 * mebibyte));
    std::string all;
    for (size_t start = 0, number = 1; start < pages.size(); ++number) {
        const size_t end = std::min(pages.find('\f', start), pages.size());
        if (const std::string_view page = trimmed(std::string_view(pages).substr(start, end - start)); !page.empty())
            all += fmt::format("{}--- Page {} ---\n{}", all.empty() ? "" : "\n\n", number, page);
        start = end + 1;
    }
    if (all.empty())
        return fail(ErrorKind::Invalid, "This PDF has no text; its pages may be pictures.");
    return all;
}

} // namespace sandpiper
