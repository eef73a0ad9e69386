#include "core/base/log.h"

#include "core/base/clock.h"
#include "core/base/path.h"
#include "core/base/secrets/masking.h"
#include "core/base/system/disk.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <atomic>
#include <mutex>
#include <sys/stat.h>

namespace sandpiper::log {
namespace {

constexpr size_t maxFileSize = 2 * mebibyte;
constexpr size_t olderFilesKept = 3;

std::atomic<bool> verbose = false;
std::mutex loggerMutex;
std::shared_ptr<spdlog::logger> logger;

void writeLine(spdlog::level::level_enum level, std::string_view message)
{
    trace(message);
    const std::scoped_lock lock(loggerMutex);
    if (logger)
        logger->log(level, printable(maskSecrets(message)));
}

} // namespace

void open(const std::string &file)
{
    const std::scoped_lock lock(loggerMutex);
    logger.reset();
    if (!makePrivateFolder(path::parent(file)))
        return;

    spdlog::file_event_handlers handlers;
    handlers.after_open = [](const spdlog::filename_t &, std::FILE *stream) { fchmod(fileno(stream), 0600); };
    try {
        auto sink =
            std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, maxFileSize, olderFilesKept, false, handlers);
        logger = std::make_shared<spdlog::logger>("sandpiper", std::move(sink));
    } catch (const spdlog::spdlog_ex &) {
        return;
    }
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e [%P] %l: %v");
    logger->flush_on(spdlog::level::info);
}

void setVerbose()
{
    verbose = true;
}

bool isVerbose()
{
    return verbose;
}

void trace(std::string_view message)
{
    if (verbose)
        std::fputs((formatUtc(now()) + " " + printable(maskSecrets(message)) + "\n").c_str(), stderr);
}

void info(std::string_view message)
{
    writeLine(spdlog::level::info, message);
}

void warning(std::string_view message)
{
    writeLine(spdlog::level::warn, message);
}

} // namespace sandpiper::log
