#include "core/backends/local/bubblewrap_options.h"

#include "core/backends/local/protocol.h"

#include <sys/mman.h>
#include <unistd.h>

namespace sandpiper::local {
namespace {

Result<Descriptor> fileInMemory(std::string_view bytes)
{
    Descriptor file(memfd_create("bubblewrap", MFD_CLOEXEC));
    if (pwrite(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        return failSystem("Could not start bubblewrap", errno);
    return file;
}

} // namespace

void BubblewrapOptions::add(std::initializer_list<std::string> words)
{
    for (const std::string &word : words)
        m_bytes.append(word).push_back('\0');
}

void BubblewrapOptions::addCopy(Descriptor file, const std::string &target)
{
    add({"--perms", "0644", "--file", keep(std::move(file)), target});
}

Result<void> BubblewrapOptions::addFile(std::string_view contents, const std::string &target)
{
    addCopy(SP_TRY(fileInMemory(contents)), target);
    return {};
}

Result<std::string> BubblewrapOptions::finish()
{
    return keep(SP_TRY(fileInMemory(m_bytes)));
}

std::string BubblewrapOptions::keep(Descriptor file)
{
    m_files.push_back(std::move(file));
    return std::to_string(init_protocol::socketDescriptor + m_files.size());
}

} // namespace sandpiper::local
